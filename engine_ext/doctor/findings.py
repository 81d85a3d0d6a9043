"""What the trials of a device have shown, kept for that card, driver and build of the kernels."""

import hashlib
import itertools
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from engine_ext.devices import DeviceInfo, FastPaths
from engine_ext.devices.libraries import plugin_path

VERSION = 1
OPENING, MEMORY, TIMING = "opening", "memory", "timing"  # the tasks besides the kernel checks


@dataclass(frozen=True)
class Outcome:
    fault: str | None = None  # completes "it ...": "crashed (SIGSEGV)"
    figures: dict[str, float] = field(default_factory=dict)
    refused: bool = False  # the back end said no, in good order


class Findings:
    """With no folder, nothing is read or stored."""

    def __init__(self, device: DeviceInfo, folder: Path | None) -> None:
        self._subject = _subject(device)
        digest = hashlib.sha256(json.dumps(self._subject).encode()).hexdigest()[:16]
        # With the version in its name, a newer Arclight's file is never met.
        self._path = folder / f"findings-{VERSION}-{digest}.json" if folder else None
        self._outcomes: dict[str, dict[str, Outcome]] = {}
        self.storage_fault: OSError | None = None

    def of(self, paths: FastPaths) -> dict[str, Outcome]:
        """By task. Add to it, then `store`."""
        return self._outcomes.setdefault(paths.selector().strip(), {})

    def load(self) -> None:
        with suppress(OSError, ValueError):
            self._outcomes = self._read()

    def store(self) -> None:
        if self._path is None:
            return
        outcomes = {
            paths: {task: asdict(outcome) for task, outcome in tasks.items()}
            for paths, tasks in self._outcomes.items()
        }
        document = {"version": VERSION, "subject": self._subject, "outcomes": outcomes}
        staged = self._path.with_suffix(f".{os.getpid()}.part")
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._set_aside_if_damaged(self._path)
            staged.touch(0o600)
            staged.write_text(json.dumps(document, indent=1), encoding="utf-8")
            staged.replace(self._path)
        except OSError as error:
            self.storage_fault = error
            with suppress(OSError):
                staged.unlink()

    def _read(self) -> dict[str, dict[str, Outcome]]:
        if self._path is None or not self._path.exists():
            return {}
        try:
            document = json.loads(self._path.read_bytes())
            if document["version"] != VERSION:
                raise ValueError("another version")
            return {
                paths: {task: _outcome(task, **fields) for task, fields in tasks.items()}
                for paths, tasks in document["outcomes"].items()
            }
        except (KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("damaged") from error

    def _set_aside_if_damaged(self, path: Path) -> None:
        try:
            self._read()
        except ValueError:
            names = (path.with_suffix(f".old-{number}") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))


def _outcome(task: str, fault: str | None, figures: dict[str, float], refused: bool) -> Outcome:
    if task == TIMING and not fault and figures.keys() != {"decode_ms", "prefill_ms"}:
        raise ValueError("a timing with no times")
    return Outcome(fault and str(fault), {k: float(v) for k, v in figures.items()}, bool(refused))


def _subject(device: DeviceInfo) -> dict[str, object]:
    plugin = plugin_path(device.family)
    build = plugin.stat() if plugin else None
    return {
        "name": device.name,
        "pci_address": device.pci_address,
        "backend": device.backend,
        "driver": device.driver,
        "environment": dict(sorted(device.environment.items())),
        "kernels": [build.st_size, int(build.st_mtime)] if build else None,
    }
