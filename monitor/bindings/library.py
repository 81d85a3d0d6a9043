"""What the two libraries have in common: result codes, lists of handles, and filled structs."""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import Structure, byref, c_double, c_uint32, c_void_p
from typing import Any, ClassVar, TypeVar

from monitor.readings import Raw

Handle = c_void_p  # always passed as one, since ctypes would cut a plain int to 32 bits
T = TypeVar("T")
Struct = TypeVar("Struct", bound=Structure)


class DriverError(Exception):
    """A call's result was not success. Each known result has a subclass of its own."""

    result: ClassVar[str] = "UNKNOWN_RESULT"

    def __init__(self, function: str, code: int) -> None:
        super().__init__(f"{function} gave {self.result} ({code:#010x})")
        self.code = code


class DeviceLostError(DriverError):
    """The card hung, was reset or was removed, and its handles are void."""

    result = "DEVICE_LOST"


def error_classes(results: Mapping[int, str]) -> dict[int, type[DriverError]]:
    """NOT_AVAILABLE becomes `NotAvailableError`."""

    def named(result: str) -> type[DriverError]:
        if result == DeviceLostError.result:
            return DeviceLostError
        return type(result.title().replace("_", "") + "Error", (DriverError,), {"result": result})

    return {code: named(result) for code, result in results.items()}


def each(kind: Any, names: str) -> list[tuple[str, Any]]:
    """A struct's fields of one type, in a row."""
    return [(name, kind) for name in names.split()]


def optional(getter: Callable[..., T], *arguments: object) -> T | None:
    """Let one call fail alone. Only a lost device ends the reading of a card."""
    try:
        return getter(*arguments)
    except DeviceLostError:
        raise
    except DriverError:
        return None


def answers(
    lister: Callable[[Handle], list[Handle]], device: Handle, *getters: Callable[[Handle], Any]
) -> list[tuple[Any, ...]]:
    """What the getters say of each of a device's parts. A part that fails one is left out."""
    parts = optional(lister, device) or []
    rows = (tuple(optional(getter, part) for getter in getters) for part in parts)
    return [row for row in rows if None not in row]


class DriverLibrary:
    """While `raw` is set, every call's answer is noted in it."""

    errors: ClassVar[Mapping[int, type[DriverError]]]
    successes: ClassVar[tuple[int, ...]] = (0,)
    unsupported: ClassVar[int]  # stands for a function that an old library lacks

    def __init__(self, library: ctypes.CDLL) -> None:
        self.raw: Raw | None = None
        self._library = library

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(self._library, name, None)
        code = function(*arguments) & 0xFFFFFFFF if function else self.unsupported
        if code not in self.successes:
            error = self.errors.get(code, DriverError)(name, code)
            self._note(name, f"{error.result} ({code:#010x})")
            raise error

    def _handles(self, name: str, *parent: Handle) -> list[Handle]:
        count = c_uint32()
        self._call(name, *parent, byref(count), None)
        handles = (c_void_p * count.value)()
        if count.value:
            self._call(name, *parent, byref(count), handles)
        self._note(name, count.value)
        return [Handle(value) for value in handles[: count.value]]

    def _get(self, name: str, handle: Handle, answer: Struct) -> Struct:
        self._call(name, handle, byref(answer))
        self._note(name, answer)
        return answer

    def _get_double(self, name: str, handle: Handle) -> float:
        answer = c_double()
        self._call(name, handle, byref(answer))
        self._note(name, answer.value)
        return answer.value

    def _note(self, name: str, answer: object) -> None:
        if self.raw is not None:
            earlier = sum(key.partition(" ")[0] == name for key in self.raw)
            self.raw[f"{name} {earlier + 1}" if earlier else name] = _plain(answer)


def _plain(value: object) -> object:
    """As JSON can hold it. Fields with a leading underscore are padding, or of no interest."""
    if hasattr(value, "plain"):
        return value.plain()
    if isinstance(value, Structure):
        names = (name for name, *_ in value._fields_ if not name.startswith("_"))
        return {name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, ctypes.Array):
        return [_plain(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value
