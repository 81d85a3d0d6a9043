"""The child of `sandbox.Sandbox`: transformers' Jinja environment, with limits."""

import faulthandler
import functools
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

MEMORY_BYTES = 512 << 20
# The output may be this much longer than a few copies of the input.
SPARE_CHARACTERS = 1 << 20


class _RefusedError(Exception):
    """The template called `raise_exception`."""


class _GenerationTag(Extension):
    """`{% generation %}` marks the assistant's text for training. Here it is only a scope."""

    tags = {"generation"}  # noqa: RUF012 - Jinja declares it so

    def parse(self, parser: Parser) -> jinja2.nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return jinja2.nodes.Scope(body, lineno=line)


def _refuse(message: object) -> NoReturn:
    raise _RefusedError(message)


@jinja2.pass_context
def _to_json(
    context: jinja2.runtime.Context,
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter sorts keys and escapes HTML, which models were not trained on."""
    text = json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
    for character in context["_verbatim"] if ensure_ascii else "":
        text = text.replace(json.dumps(character).strip('"'), character)
    return text


@functools.lru_cache(maxsize=2)
def _compile(source: str) -> jinja2.Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_GenerationTag, loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    environment.globals["raise_exception"] = _refuse
    environment.globals["strftime_now"] = lambda form: datetime.now().astimezone().strftime(form)
    return environment.from_string(source.removeprefix("\ufeff"))


def _answer(request: dict[str, Any]) -> dict[str, str]:
    try:
        template = _compile(request["source"])
        text = template.render(request["variables"], _verbatim=request["verbatim"])
    except _RefusedError as error:
        return {"fault": "refused", "detail": str(error)[:300]}
    except jinja2.TemplateSyntaxError as error:
        return {"fault": "invalid", "detail": f"line {error.lineno}: {error.message}"[:300]}
    except (MemoryError, OverflowError, RecursionError):
        return {"fault": "endless"}
    except Exception as error:  # a template can raise whatever Python's operators do
        return {"fault": "failed", "detail": str(error)[:300]}
    excess = len(text) - SPARE_CHARACTERS
    if excess > 0 and excess > 4 * len(json.dumps(request)):
        return {"fault": "endless"}
    return {"text": text}


if sys.platform == "win32":

    def _limit_memory(limit: int) -> None:
        import ctypes

        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION is 18 words of 64 bits on 64-bit Windows.
        information = (ctypes.c_uint64 * 18)()
        information[2] = 0x100  # LimitFlags: JOB_OBJECT_LIMIT_PROCESS_MEMORY
        information[14] = limit  # ProcessMemoryLimit
        extended_limit_information, this_process = 9, ctypes.c_void_p(-1)
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        size = ctypes.sizeof(information)
        kernel.SetInformationJobObject(job, extended_limit_information, information, size)
        kernel.AssignProcessToJobObject(job, this_process)

else:

    def _limit_memory(limit: int) -> None:
        import resource

        _, highest = resource.getrlimit(resource.RLIMIT_DATA)
        if highest == resource.RLIM_INFINITY or highest > limit:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


@functools.cache
def _limit_memory_once() -> None:
    _limit_memory(MEMORY_BYTES)


def serve(request: dict[str, Any]) -> Iterator[dict[str, str]]:
    _limit_memory_once()
    # This watchdog is a C thread: it ends the process even while the GIL is held.
    faulthandler.dump_traceback_later(request["seconds"], exit=True)
    answer = _answer(request)
    faulthandler.cancel_dump_traceback_later()
    yield answer
