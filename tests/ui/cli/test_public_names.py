"""Flags, JSON keys and metrics are named after dataclass fields, which are free to change.

public_names.toml lists those that have been released. More may come, but none may go.
"""

import argparse
import dataclasses
import json
import tomllib
import typing
from pathlib import Path
from unittest import mock

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.conversations.tree import Conversation
from app.library import ModelEntry
from app.library.downloads import Download
from app.settings import Settings
from monitor.readings import Gpu
from tests.support.api import CHAT, Api
from tests.support.scripted_engine import Script
from tests.support.window_user import TINY_MODELS
from ui.cli import arguments, doctor

RELEASED = tomllib.loads(Path(__file__).with_name("public_names.toml").read_text("utf-8"))
MODEL = TINY_MODELS / "granitemoe.gguf"  # it has experts
COMMANDS = {
    "models list": [],
    "models catalogue": ["--device", "cpu"],
    "plan": [MODEL, "--device", "cpu"],
    "bench": [MODEL, "--device", "cpu", "--prompt-tokens", 16, "--gen-tokens", 2, "--repeats", 1],
    "devices": [],
    "monitor": ["--samples", 1, "--interval", 0.2],
}
WRITTEN_WHOLE = {
    "doctor": typing.get_type_hints(doctor.examine)["return"],
    "a GPU of monitor": Gpu,
    "settings.json": Settings,
    "a model of library.json": ModelEntry,
    "a download of downloads.json": Download,
    "a conversation": Conversation,
}


def lost(kind, name, present):
    return set(RELEASED[kind][name].split()) - set(present)


def keys(value, prefix=""):
    for each in value if isinstance(value, list) else ():
        yield from keys(each, prefix)
    for key, each in value.items() if isinstance(value, dict) else ():
        yield prefix + key
        yield from keys(each, f"{prefix}{key}.")


def field_names(kind, prefix=""):
    for each in typing.get_args(kind):
        yield from field_names(each, prefix)
    for name, each in typing.get_type_hints(kind).items() if dataclasses.is_dataclass(kind) else ():
        yield prefix + name
        yield from field_names(each, f"{prefix}{name}.")


def flags(parser):
    """Of this command and of those under it, with each flag's choices."""
    names = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                yield from flags(each)
        for flag in action.option_strings:
            choices = action.metavar.split("|") if "|" in (action.metavar or "") else ()
            names += [flag, *(f"{flag}={each}" for each in choices)]
    yield parser.prog, names


def all_flags():
    with mock.patch.object(argparse.ArgumentParser, "parse_args", lambda parser, _: parser):
        return dict(flags(arguments.parse([])))


def api_names():
    with Api(Script()) as api:
        timings = api.post(CHAT).json()["timings"]
        families = text_string_to_metric_families(api.http.get("/metrics").text)
        samples = [x for family in families for x in family.samples]
        return {
            "timings": timings,
            "models": keys(api.http.get("/v1/models").json()),
            "metrics": [f"{x.name}.{y}".rstrip(".") for x in samples for y in ["", *x.labels]],
        }


def test_flags():
    present = all_flags()
    engine = set(RELEASED["engine"]["flags"].split())
    for command in RELEASED["flags"]:
        assert not lost("flags", command, present[command])
    for command in RELEASED["engine"]["commands"]:
        assert engine <= set(present[command])


@pytest.mark.parametrize("command", COMMANDS)
def test_json_keys(arclight, command):
    arclight("models", "add", MODEL).result()
    printed = arclight(*command.split(), *COMMANDS[command], "--json").result()
    assert not lost("json", command, keys(json.loads(printed)))


@pytest.mark.parametrize("name", WRITTEN_WHOLE)
def test_fields_that_are_written_whole(name):
    assert not lost("fields", name, field_names(WRITTEN_WHOLE[name]))


def test_the_apis_own_names():
    for name, present in api_names().items():
        assert not lost("api", name, present)
