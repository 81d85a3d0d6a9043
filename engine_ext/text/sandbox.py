"""Renders a model's chat template, which is untrusted code, in a child process.

Jinja's own sandbox keeps a template from files and Python's internals, but not from running or
growing for ever, and one such step (a huge power, say) can neither be interrupted nor undone
in-process. A child with limits on its time and memory stops them all alike.
"""

import threading
from collections.abc import Mapping
from typing import Any

from engine_ext.children import Child, ChildError
from engine_ext.errors import EngineError

SECONDS = 5.0  # real templates take milliseconds

_FAULTS = {
    "refused": "The model's chat template refused the conversation: {detail}.",
    "invalid": "The model's chat template is not valid ({detail}): get another copy of the model.",
    "failed": "The model's chat template failed on this conversation ({detail}): "
    "check the messages, or get another copy of the model.",
    "endless": "The model's chat template was stopped because it loops or grows without end: "
    "get another copy of the model.",
}


class Sandbox:
    """One child serves every rendering, and ends with this object or with this process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child = _start()

    def render(self, source: str, variables: Mapping[str, Any], verbatim: str = "") -> str:
        """The template's output. `tojson` never escapes the characters in `verbatim`."""
        request = {
            "source": source,
            "variables": variables,
            "verbatim": verbatim,
            "seconds": SECONDS,
        }
        with self._lock:
            reply = self._ask(request)
        if "text" in reply:
            return str(reply["text"])
        detail = " ".join(reply.get("detail", "").split()).rstrip(".")
        shown = "".join(filter(str.isprintable, detail))
        raise EngineError(_FAULTS[reply["fault"]].format(detail=shown))

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        if not self._child.is_running:
            self._child = _start()
        try:
            self._child.wait_until_ready()
        except ChildError as error:
            raise _cannot_start() from error
        try:
            return self._child.ask(request, 2 * SECONDS)  # it ends itself when its time is up
        except ChildError:
            return {"fault": "endless"}


def _start() -> Child:
    try:
        return Child("engine_ext.text.sandbox_child")
    except ChildError as error:
        raise _cannot_start() from error


def _cannot_start() -> EngineError:
    return EngineError(
        "The process that renders chat templates could not start: "
        "free some memory, or install Arclight again."
    )
