"""What the user has chosen, in one versioned JSON file."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from app.api.settings import ApiSettings
from app.conversations.tree import Setup
from app.errors import AppError
from app.files import set_aside, write_whole
from app.records import from_json
from engine_ext import EngineError, EngineOptions, Option, SamplingParams

_VERSION = 1
_MAX_IDLE_MINUTES = 7 * 24 * 60

APPEARANCE = [
    Option(
        "theme",
        str,
        "system",
        "Theme",
        "Light, dark, or whichever your system uses.",
        choices=("system", "light", "dark"),
    ),
    Option(
        "text_size",
        int,
        15,
        "Text size",
        "The size of messages, in pixels.",
        lowest=11,
        highest=24,
    ),
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    theme: str = "system"
    text_size: int = 15
    engine: dict[str, Any] = field(default_factory=dict)  # the `EngineOptions` that were changed
    presets: dict[str, Setup] = field(default_factory=dict)
    last_model: str = ""  # its name in the library
    idle_minutes: int = 0  # without work, until the model is unloaded; 0 is never
    last_conversation: str = ""
    geometry: str = ""
    strip_shown: bool = True
    api: ApiSettings = field(default_factory=ApiSettings)
    picture_detail: Literal["low", "standard", "full"] = "standard"

    def __post_init__(self) -> None:
        for option in APPEARANCE:
            option.check(getattr(self, option.name))
        if not 0 <= self.idle_minutes <= _MAX_IDLE_MINUTES:
            raise ValueError(self.idle_minutes)
        EngineOptions(**self.engine)
        for preset in self.presets.values():
            SamplingParams(**preset.sampling)


class SettingsFile:
    """The settings and their file.

    A damaged or newer file is never written to: `problem` says why, and changes last until the
    app closes, unless `reset` sets the file aside.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values = Settings()
        self.problem: str | None = None
        try:
            self.values = _read(path)
        except FileNotFoundError:
            pass
        except AppError as error:
            self.problem = str(error)
        except (OSError, ValueError, RecursionError, EngineError):
            self.problem = (
                f"The settings file is damaged, so the defaults are in use: mend {path}, "
                "or reset it."
            )

    def change(self, **values: Any) -> None:
        """Raises `AppError` if the file cannot be written; the change then holds for this run."""
        changed = replace(self.values, **values)
        if changed != self.values:
            self.values = changed
            if not self.problem:
                self._write()

    def reset(self) -> None:
        """Keep the unreadable file under another name, and save from now on."""
        self._write(keep_old=True)
        self.problem = None

    def _write(self, keep_old: bool = False) -> None:
        document = {"version": _VERSION, **asdict(self.values)}
        try:
            if keep_old and self.path.exists():
                set_aside(self.path)
            write_whole(self.path, json.dumps(document, indent=2) + "\n")
        except OSError as error:
            raise AppError(
                f"The settings cannot be saved ({error.strerror}): check the disk that holds "
                f"{self.path.parent}."
            ) from error


def _read(path: Path) -> Settings:
    document = from_json(dict[str, Any], json.loads(path.read_bytes()))
    if from_json(int, document.pop("version", None)) > _VERSION:
        raise AppError(
            "The settings were saved by a newer Arclight, so the defaults are in use: "
            "update the app, or reset them."
        )
    return from_json(Settings, document)
