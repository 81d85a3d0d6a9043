"""Which engine option wins, when it is set in several places."""

from collections.abc import Callable, Mapping
from typing import Any

from engine_ext import EngineOptions


class OptionLayers:
    """The command line's flags go over a model's own options, and those over the settings."""

    def __init__(
        self, flags: Mapping[str, Any], settings: Callable[[], Mapping[str, Any]] = dict
    ) -> None:
        self._flags, self._settings = dict(flags), settings

    def values(self, own: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Those that are set anywhere."""
        return {**self._settings(), **(own or {}), **self._flags}

    def resolve(self, own: Mapping[str, Any] | None = None) -> EngineOptions:
        return EngineOptions(**self.values(own))

    def drop_flag(self, name: str) -> None:
        """For when the user sets an option anew, which a flag would otherwise hide."""
        self._flags.pop(name, None)


def with_option(options: Mapping[str, Any], name: str, value: object) -> dict[str, Any]:
    """None leaves the option to the layer below."""
    others = {key: each for key, each in options.items() if key != name}
    return others if value is None else others | {name: value}
