"""Brings each translation's .ts file up to date with the code, and compiles it.

lupdate takes the context of a call from the class around it. Ours is one for all, so lupdate is
given a list of the texts in place of the code.
"""

import ast
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import get_args

import PySide6

from app.api import settings as api
from app.dictation.model import SPEECH_MODEL
from app.documents import limits
from app.library import catalogue
from app.library.recognition import WHAT_IT_IS
from app.library.wording import FitWords
from app.monitoring.quiet import CEILINGS
from app.monitoring.verdict import Limit
from app.settings import APPEARANCE
from app.tools import options as tools
from engine_ext import EngineOptions, Option, SamplingParams
from installers.shell import ROOT
from ui.window.sentences import sentences_of
from ui.window.translation import CONTEXT, FOLDER, LANGUAGES, SENTENCES

# The modules whose messages a user of the window is likely to meet.
_WORDED = [
    *("app/chat/*.py", "app/conversations/errors.py", "app/dictation/*.py", "app/logs.py"),
    *("app/documents/reading.py", "app/library/*.py", "app/remote/client.py", "app/updates.py"),
    *("app/monitoring/verdict.py", "app/monitoring/trial.py", "app/service/*.py"),
    *("app/api/server.py", "engine_ext/errors.py", "engine_ext/placement/wording.py"),
    *("engine_ext/vision/image.py", "engine_ext/vision/projector.py", "monitor/words.py"),
]
_FOR_THE_MODEL = ("app/chat/prompt.py", "app/chat/summary.py")
# What those put together from pieces. A pattern's values are translated too.
_PIECED = [
    "Loading the model…",
    "{0} reads only text, so the picture was left out.",
    "{0} reads only text, so the pictures were left out.",
    "{0} has no text on page {1}.",
    "{0} has no text on pages {1}.",
    *(f"{{0}} {each}" for each in (limits.ENCRYPTED, limits.DAMAGED)),
    *(f"{{0}} {each}." for each in WHAT_IT_IS.values()),
    "the processor",
    "{0} of the experts",
    "{0} of the experts in VRAM",
    "{0} of the experts in VRAM and {1}",
    "libze1 and libze-intel-gpu1",
    "the Arc graphics driver",
    "{0} of {1} layers on the processor",
    "{0} of {1} layers on the processor and {2} of the experts in VRAM",
    "of RAM",
    "choose a context of {0} tokens, which fits",
    "free {0} by closing other programs, or choose a model that much smaller",
    "it stopped answering",
    "it could not be reached ({0})",
    "the connection broke",
    "it answered with error {0}",
    *("projector", "draft head", "the composer", "the composer of “{0}”"),
    *("the message", "{0} messages", "the oldest message", "the {0} oldest messages", "{0} steps"),
]
_READINGS = [  # the labels of `monitor.words`
    *("Power", "Temperature", "Memory temperature", "VRAM traffic", "Activity", "Clock", "Fan"),
    *("Memory clock", "Throttling", "PCIe link", "Swap", "Disk reading", "Disk writing"),
]
_VALUE = "\0"


def source_texts() -> list[str]:
    """Those of each call of `tr`, and those that reach it from options and the catalogue."""
    texts = [*get_args(Limit), *get_args(FitWords), api.SWITCHING_HELP, api.OLLAMA_PORT_HELP]
    texts += _READINGS
    for path in sorted((ROOT / "ui" / "window").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(func=ast.Name(id="tr"), args=[ast.Constant(value=str(text)), *_]):
                    texts.append(text)
    options = [*APPEARANCE, SPEECH_MODEL, *CEILINGS, *EngineOptions.options()]
    options += SamplingParams.options()
    options += [
        x for module in (api, tools) for x in vars(module).values() if isinstance(x, Option)
    ]
    texts += (x for each in options for x in (each.label, each.help))
    texts += (each.description for each in catalogue.families())
    texts += (each.about for each in catalogue.suggestions())
    return list(dict.fromkeys(texts))


def source_sentences() -> list[str]:
    """The patterns for `reworded`: each whole sentence in the strings of those modules."""
    paths = {path for each in _WORDED for path in ROOT.glob(each)}
    found = (
        _numbered(sentence)
        for path in sorted(paths.difference(map(ROOT.joinpath, _FOR_THE_MODEL)))
        for text in _strings(ast.parse(path.read_bytes()))
        # A value before a capital, or after a full stop, is a sentence of its own.
        for sentence in sentences_of(re.sub(f"^{_VALUE} (?=[A-Z])|(?<=\\.){_VALUE}$", "", text))
        if re.fullmatch(f"[A-Z{_VALUE}].*[a-z]{{2}}.* .*[.…]|[A-Z][a-z]* .*[.…]", sentence.strip())
    )
    return list(dict.fromkeys([*found, *_PIECED]))


def _strings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Call(func=ast.Attribute(value=ast.Name("_log"))):
            pass
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            yield "".join(str(x.value) if isinstance(x, ast.Constant) else _VALUE for x in parts)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _strings(child)


def _numbered(sentence: str) -> str:
    numbers = count()
    return re.sub(f"{_VALUE}+", lambda _: f"{{{next(numbers)}}}", sentence.strip())


def main() -> None:
    qt_tools = Path(PySide6.__file__).parent
    calls = (
        f'translate("{context}", {json.dumps(text, ensure_ascii=False)})\n'
        for context, texts in ((CONTEXT, source_texts()), (SENTENCES, source_sentences()))
        for text in texts
    )
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "texts.py")
        listed.write_text("".join(calls), "utf-8")
        for code in sorted(LANGUAGES.keys() - {"en"}):
            file = FOLDER / f"{code}.ts"
            flags = "-locations", "none", "-no-obsolete", "-target-language", code
            subprocess.run([qt_tools / "lupdate", *flags, listed, "-ts", file], check=True)
            subprocess.run([qt_tools / "lrelease", "-nounfinished", file], check=True)


if __name__ == "__main__":
    main()
