"""Finds the models that are on this PC already: in a folder, or in another program's store."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from app.library import names

_DEEPEST = 8
_OLLAMA_SERVICE = Path("/usr/share/ollama/.ollama/models")
_OLLAMA_DIGEST = re.compile(r"sha256:([0-9a-f]{64})")


@dataclass(frozen=True)
class Candidate:
    """A file that may be a model. Nothing of it has been read."""

    name: str
    path: Path
    source: str = ""  # the program that keeps it
    projector: Path | None = None  # where that does not lie beside it under a telling name
    adapter: Path | None = None  # a LoRA adapter that the program applies to it


def stores() -> dict[str, list[Path]]:
    """Where each program may keep its models."""
    return {"LM Studio": _lm_studio(), "Ollama": _ollama(), "Hugging Face cache": _hub_cache()}


def in_stores(tick: Callable[[], None]) -> Iterator[Candidate]:
    """`tick` is called for each folder, and may raise."""
    for source, folders in stores().items():
        for folder in dict.fromkeys(folders):
            yield from in_folder(folder, tick, source)


def in_folder(folder: Path, tick: Callable[[], None], source: str = "") -> Iterator[Candidate]:
    """Also in its sub-folders, but not in hidden ones. Shards count once."""
    seen = set()
    for place, subfolders, files in os.walk(folder, followlinks=True):
        tick()
        here = Path(place)
        too_deep = len(here.parts) - len(folder.parts) > _DEEPEST
        if too_deep or (real := os.path.realpath(place)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        if {"manifests", "blobs"} <= {*subfolders}:
            yield from _in_ollama(here)
        subfolders[:] = sorted(each for each in subfolders if not each.startswith("."))
        for name in sorted(files):
            if names.is_gguf(name) and not names.is_later_shard(name) and name[0] != ".":
                yield Candidate(names.model_name(name), here / name, source)


def in_place_of(name: str, blob: Path) -> Candidate | None:
    """What Ollama now has under the name, if that is no longer this blob."""
    tagged = list(_in_ollama(blob.parent.parent))
    # The library numbers a name that it has already.
    for wanted in (name, re.sub(r"-\d+$", "", name)):
        if named := [each for each in tagged if each.name == wanted]:
            return None if any(each.path == blob for each in named) else named[0]
    return None


def _lm_studio() -> list[Path]:
    homes = [Path.home() / ".lmstudio", Path.home() / ".cache" / "lm-studio"]
    with suppress(OSError, ValueError):
        pointer = (Path.home() / ".lmstudio-home-pointer").read_text("utf-8-sig").strip()
        homes.append(Path(json.loads(pointer) if pointer.startswith('"') else pointer))
    folders = [home / "models" for home in homes]
    for home in homes:
        with suppress(OSError, ValueError, KeyError, TypeError):
            settings = json.loads((home / "settings.json").read_bytes())
            folders.append(Path(settings["downloadsFolder"]))
    return [each for each in folders if each.is_absolute()]


def _ollama() -> list[Path]:
    chosen = _from_environment("OLLAMA_MODELS")
    folders = [chosen] if chosen else [Path.home() / ".ollama" / "models", _OLLAMA_SERVICE]
    local = _from_environment("LOCALAPPDATA")
    settings = (local / "Ollama" if local else Path.home() / ".ollama") / "db.sqlite"  # its app's
    with (
        suppress(sqlite3.Error, ValueError, TypeError),
        closing(sqlite3.connect(f"{settings.as_uri()}?mode=ro", uri=True)) as database,
    ):
        folders += [Path(each) for (each,) in database.execute("SELECT models FROM settings")]
    return [each for each in folders if each.parts]


def _hub_cache() -> list[Path]:
    cache = _from_environment("XDG_CACHE_HOME") or Path.home() / ".cache"
    home = _from_environment("HF_HOME") or cache / "huggingface"
    chosen = _from_environment("HF_HUB_CACHE") or _from_environment("HUGGINGFACE_HUB_CACHE")
    return [chosen or home / "hub"]


def _from_environment(name: str) -> Path | None:
    return Path(os.environ[name]).expanduser() if os.environ.get(name) else None


def _in_ollama(store: Path) -> Iterator[Candidate]:
    """Its files are named by their hashes; `manifests/HOST/OWNER/NAME/TAG` says which is what."""
    for manifest in sorted(store.glob("manifests/*/*/*/*")):
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            blobs = {
                layer["mediaType"].rpartition(".")[2]: store / "blobs" / f"sha256-{digest[1]}"
                for layer in json.loads(manifest.read_bytes())["layers"]
                if (digest := _OLLAMA_DIGEST.fullmatch(layer["digest"]))
            }
            name = f"{manifest.parent.name}:{manifest.name}".removesuffix(":latest")
            projector = blobs.get("projector")
            yield Candidate(name, blobs["model"], "Ollama", projector, blobs.get("adapter"))
