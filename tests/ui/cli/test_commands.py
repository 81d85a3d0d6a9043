import json
import os
import re
from pathlib import Path

import pytest

from app import paths
from engine_ext import Adapter
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.load import load_engine
from tests.support.real_models import checkpoint
from ui.cli import bench
from ui.cli.arguments import UsageError, engine_options, parse, sampling_options

SHORT = ("--prompt-tokens", 24, "--gen-tokens", 8, "--repeats", 1)


def test_every_declared_option_is_a_flag():
    values = {}
    for option in [*EngineOptions.options(), *SamplingParams.options()]:
        text = option.default or "file"
        values[option.name] = text if option.kind is str else option.kind(option.highest)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
    arguments = parse(["chat", "model", *flags, "--stop", "a", "--stop", "b"])
    assert engine_options(arguments) | sampling_options(arguments) == values | {"stop": ("a", "b")}


def test_only_given_options_are_passed_on_from_either_side_of_the_command():
    arguments = parse(["--threads", "1", "chat", "model", "--kv", "f32"])
    assert engine_options(arguments) == {"threads": 1, "kv": "f32"}
    assert sampling_options(arguments) == {}


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ("frobnicate", "invalid choice"),
        ("models", "required: ACTION; see `arclight models --help`."),
        ("--threads 0", "from 1 to 256, not 0"),
        ("--threads two", "not 'two'"),
        ("chat m --temperature nan", "not nan"),
        ("bench m --window 9", "from 1 to 8"),
        ("logits m --tokens t --out o --chunk 0", "--chunk"),
    ],
)
def test_a_wrong_command_line(arclight, line, sentence):
    assert sentence in arclight(*line.split()).refusal(2)


def test_no_command_opens_the_window_with_the_options(arclight, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "ui.window.main.run_window", lambda options, _in_tray: opened.append(options) or 7
    )
    assert arclight("--device", "cpu").status == 7
    assert opened == [{"device": "cpu"}]


@pytest.mark.parametrize(("program", "dialogs"), [("arclight-window.exe", 1), ("arclight.exe", 0)])
def test_a_failure_with_no_console_is_shown_before_the_app_leaves(
    arclight, monkeypatch, program, dialogs
):
    seen = []
    monkeypatch.setattr("sys.executable", rf"C:\Programs\{program}")
    monkeypatch.setattr("ui.cli.streams.show_in_dialog", seen.append)
    monkeypatch.setattr("app.supervisor.leaving", lambda: seen.append("leaving"))
    sentence = arclight("--threads", "0").refusal(2).strip()
    assert seen == [sentence] * dialogs + ["leaving"]


def test_devices(arclight):
    devices = {each["id"]: each for each in json.loads(arclight("devices", "--json").result())}
    assert devices["cpu"]["backend"] == "CPU"
    assert devices["cpu"]["name"] in arclight("devices").result()


def test_models(arclight, tiny):
    assert arclight("models", "list", "--json").result() == "[]\n"
    assert "models add" in arclight("models", "pull", tiny).refusal()
    assert arclight("models", "add", tiny).result() == "llama3\n"
    (listed,) = json.loads(arclight("models", "list", "--json").result())
    assert (listed["path"], listed["bytes"]) == (str(tiny), tiny.stat().st_size)
    assert str(tiny) in arclight("models", "list").result()
    assert "Decode" in arclight("bench", listed["name"], *SHORT).result()
    assert "left" in arclight("models", "remove", "llama3").err
    assert "models list" in arclight("bench", "llama3").refusal()


@pytest.mark.parametrize(("more", "context"), [([], 124), (["--context", 200], 200)])
def test_bench_takes_the_context_that_it_needs(arclight, tiny, monkeypatch, more, context):
    contexts = []

    def engine(path, options):
        contexts.append(options.context)
        return load_engine(path, options)

    monkeypatch.setattr(bench, "load_engine", engine)
    result = json.loads(arclight("bench", tiny, *SHORT, "--depth", 100, "--json", *more).result())
    assert contexts == [context]
    assert (
        min(result["prefill_tps"], result["decode_tps"], *result["stages"]["decode"].values()) >= 0
    )
    assert (result["prompt_tokens"], result["gen_tokens"], result["depth"]) == (24, 8, 100)


def test_bench_prints_only_what_it_measured(arclight, tiny):
    table = arclight("bench", tiny, *SHORT, "--gen-tokens", 0).result()
    assert re.search(r"Prefill +[\d,.]+ tok/s", table)
    assert "decode" not in table.lower()


@pytest.mark.parametrize(
    ("flags", "sentence"),
    [
        ("--context 16", "needs a context of 512"),
        ("--prompt-tokens 0 --gen-tokens 0", "nothing to measure"),
        ("--gen-tokens 3 --window 4", "--gen-tokens"),
        ("--device abacus", "abacus"),
    ],
)
def test_a_bench_that_cannot_be_run(arclight, tiny, flags, sentence):
    assert sentence in arclight("bench", tiny, *flags.split()).refusal()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_tokenize_matches_the_models_own_tokenizer(arclight, smollm2, encoding):
    from tokenizers import Tokenizer

    text = " Grüße,\r\nмир\r日本\n\n"
    own = Tokenizer.from_file(str(checkpoint("smollm2") / "tokenizer.json"))
    ids = json.loads(arclight("tokenize", smollm2, stdin=text.encode(encoding)).result())
    assert ids == own.encode(text, add_special_tokens=False).ids


def test_tokenize_of_nothing_and_of_no_text(arclight, smollm2):
    assert arclight("tokenize", smollm2).result() == "[]\n"
    assert "save it as UTF-8" in arclight("tokenize", smollm2, stdin=b"caf\xe9").refusal()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_command_closes_an_existing_data_folder_to_others(arclight):
    paths.data_folder().mkdir(0o755, parents=True)
    arclight("models", "list").result()
    assert paths.data_folder().stat().st_mode & 0o777 == 0o700


def test_adapters_are_given_with_their_scales():
    flags = "--lora", "C:\\a.gguf", "--lora", "b:c.gguf:-0.5"
    adapters = Adapter(Path("C:\\a.gguf")), Adapter(Path("b:c.gguf"), -0.5)
    assert EngineOptions(**engine_options(parse(["chat", "model", *flags]))).lora == adapters
    with pytest.raises(UsageError, match="scale must be a number"):
        parse(["chat", "model", "--lora", "a.gguf:nan"])
