"""The library's operations. They block, and any thread or process may call them."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app import paths
from app.errors import AppError
from app.library import discovery, names, ownership, staging
from app.library.address import Address, parse_address
from app.library.entry import ModelEntry, OnPullProgress, PullProgress
from app.library.index import Index
from app.library.ownership import is_there
from engine_ext import EngineError, EngineOptions

if TYPE_CHECKING:
    from app.library.local import Findings
    from app.library.preview import Preview

# Listing needs neither the engine nor a hub client, so the methods that do import them.

_UNFINISHED = ".unfinished"
# An absent drive leaves an empty folder where it was mounted, and that must not be filled.
_MARKER = ".arclight-library"


class Library:
    """Methods raise `AppError` or `EngineError`, and let through what `progress` raises."""

    def __init__(self) -> None:
        self._usual_folder = paths.models_folder()
        self._index = Index(paths.data_folder() / "library.json", self._usual_folder)

    def entries(self) -> list[ModelEntry]:
        """Oldest first, and also those whose drive is absent."""
        with _disk_faults_explained():
            entries = self._index.read().entries
            if followed := {x.path: new for x in entries if (new := _as_ollama_has_it(x))}:
                with self._index.edit() as index:
                    entries = index.entries = [followed.get(x.path, x) for x in index.entries]
            return [replace(x, online=is_there(x.path)) for x in entries]

    def folder(self) -> Path:
        """Where downloads go."""
        with _disk_faults_explained():
            return self._index.read().folder or self._usual_folder

    def free_bytes(self) -> int | None:
        """None while the folder's drive is absent."""
        try:
            folder = self._present_folder()
            return shutil.disk_usage(next(filter(is_there, (folder, *folder.parents)))).free
        except (AppError, OSError):
            return None

    def set_folder(self, folder: Path | None) -> None:
        """None is the usual folder. No model is moved, but those that the user moved are found."""
        chosen = Path(os.path.abspath(folder or self._usual_folder))  # noqa: PTH100
        with _disk_faults_explained(), self._index.edit() as index:
            chosen.mkdir(parents=True, exist_ok=True)
            (chosen / _MARKER).write_text("Arclight keeps its downloads here.\n", "utf-8")
            if index.folder and index.folder not in index.earlier_folders:
                index.earlier_folders.append(index.folder)
            index.folder = None if chosen == self._usual_folder else chosen
            index.entries = [ownership.found_again(each, chosen) for each in index.entries]

    def pull(
        self,
        model: str | Address,
        quant: str | None = None,
        progress: OnPullProgress | None = None,
        check: Callable[[Preview], None] | None = None,
    ) -> ModelEntry:
        """Fetch a model, or go on fetching it. One that is already here is returned as it is.

        `check` sees the model's headers before its weights are fetched, and may raise.
        """
        address = parse_address(model) if isinstance(model, str) else model
        if address is None:
            raise AppError(f"{model!r} is not a hub repository: give owner/name, or its link.")
        address = replace(address, choice=quant or address.choice)
        if entry := self._pulled(replace(address, choice=address.choice or names.DEFAULT_QUANT)):
            return entry

        from app.library.pull import Pull

        folder = self._present_folder()
        with (
            _disk_faults_explained(folder),
            Pull(address, folder / _UNFINISHED, progress or _ignore, check) as pull,
        ):
            chosen, revision = pull.selection, pull.selection.files[0].revision
            # Another process may have fetched it while this one waited for its turn.
            exact = Address(address.repository, address.revision and revision, chosen.name)
            if entry := self._pulled(exact):
                return entry
            with pull.fetched(self._files_by_hash()) as files:
                entry = _examine(files[0], chosen.name)
                facts: dict[str, Any] = {
                    "quant": entry.quant if chosen.quant == chosen.name else chosen.quant,
                    "note": f"{entry.note} {chosen.note}".strip(),
                    "repository": address.repository,
                    "revision": revision,
                    "hashes": pull.hashes,
                }
                entry = self._adopt(files, replace(entry, **facts), folder)
            # It may have been begun in another folder, on a disk that then proved too small.
            with suppress(AppError):
                self.discard(replace(address, choice=chosen.name), but_in=folder)
            return entry

    def discard(self, address: Address, *, but_in: Path | None = None) -> bool:
        """Delete an unfinished download, in any folder that the library has had. False if none."""
        with _disk_faults_explained():
            index = self._index.read()
            folders = {self._usual_folder, index.folder, *index.earlier_folders} - {but_in}
            return sum(staging.discard(x / _UNFINISHED, address) for x in folders if x) > 0

    def add(
        self, path: Path, progress: OnPullProgress | None = None, quant: str | None = None
    ) -> ModelEntry:
        """Use a GGUF file where it is, or import a folder of safetensors as `quant`."""
        path = Path(os.path.abspath(path))  # noqa: PTH100 (a link's own name finds its shards)
        with _disk_faults_explained():
            if path.suffix == ".safetensors" and path.is_file():
                path = path.parent
            if path.is_dir():
                return self._import(path, quant, progress or _ignore)
            if quant:
                raise AppError("A GGUF file is used as it is: leave out the quant.")
            if names.is_companion(path.name):
                from app.library.recognition import require_model_at

                require_model_at(path)
            return self.keep([_examine(path, names.model_name(path.name))])[0]

    def add_all(
        self, path: Path, progress: OnPullProgress | None = None, quant: str | None = None
    ) -> Findings:
        """As `add`, or for any other folder, all the models in it and in its sub-folders."""
        from app.library.importing import is_checkpoint
        from app.library.local import Findings, sort_out

        with _disk_faults_explained():
            if quant or not path.is_dir() or is_checkpoint(path):
                return Findings([self.add(path, progress, quant)])
            tick = _ticker(progress)
            folder = Path(os.path.abspath(path))  # noqa: PTH100
            findings = sort_out(discovery.in_folder(folder, tick), (), tick)
        if not findings.models:
            reason = next(iter(findings.passed_over), "Choose a folder with GGUF files.")
            raise AppError(f"{folder} holds no model that Arclight can run. {reason}")
        return replace(findings, models=self.keep(findings.models))

    def find(self, progress: OnPullProgress | None = None) -> Findings:
        """What other programs have on this PC, and the library lacks. `keep` lists them."""
        from app.library.local import sort_out

        tick = _ticker(progress)
        return sort_out(discovery.in_stores(tick), (each.path for each in self.entries()), tick)

    def keep(self, found: list[ModelEntry]) -> list[ModelEntry]:
        """List models where they are. One that is listed already keeps its name and options."""
        from app.library.local import identity

        kept = []
        with _disk_faults_explained(), self._index.edit() as index:
            places = {identity(each.path): n for n, each in enumerate(index.entries)}
            for entry in found:
                if (place := places.get(identity(entry.path))) is None:
                    kept.append(ownership.append(index.entries, entry))
                    continue
                known = index.entries[place]
                if not known.own_files:
                    known = replace(known, bytes=entry.bytes, abilities=entry.abilities)
                index.entries[place] = known
                kept.append(known)
        return kept

    def set_option(self, model: str, name: str, value: Any) -> None:
        """A field of `EngineOptions`, for this model alone. None forgets it."""
        with _disk_faults_explained(), self._index.edit() as index:
            entry = _required(index.entries, model)
            options = entry.options | {name: value}
            options = {key: each for key, each in options.items() if each is not None}
            EngineOptions(**options)
            index.entries[index.entries.index(entry)] = replace(entry, options=options)

    def remove(self, name: str) -> ModelEntry:
        """Forget a model, and delete those of its files that the library wrote."""
        with _disk_faults_explained(), self._index.edit() as index:
            entry = _required(index.entries, name)
            ownership.drop(index.entries, entry)
            return entry

    def resolve(self, model: str, progress: OnPullProgress | None = None) -> Path:
        """The file for a GGUF path, a name in the library or a repository, pulled if need be."""
        with _disk_faults_explained():
            if Path(model).is_file():
                return Path(model)
            if entry := ownership.named(self.entries(), model):
                if not entry.online:
                    raise AppError(offline_sentence(entry))
                return entry.path
            if Path(model).is_dir():
                raise AppError(f"{model!r} is a folder: name a GGUF file, or use `models add`.")
            address = parse_address(model)
            if names.is_gguf(model) and not (address and address.choice):
                raise AppError(f"{model} does not exist: check the path.")
            if address is None:
                raise AppError(
                    f"{model!r} is no file, name in the library or hub repository: "
                    "see `models list`."
                )
            usual = replace(address, choice=address.choice or names.DEFAULT_QUANT)
            entry = self._pulled(usual) or self._pulled(address)
            return (entry or self.pull(address, progress=progress)).path

    def _present_folder(self) -> Path:
        folder = self.folder()
        if folder != self._usual_folder and not is_there(folder / _MARKER):
            raise AppError(
                f"The library's folder, {folder}, is not there: connect its drive, or choose the "
                "folder again."
            )
        return folder

    def _pulled(self, address: Address) -> ModelEntry | None:
        matches = (each for each in self.entries() if each.is_from(address))
        return next((each for each in matches if all(map(is_there, each.own_files))), None)

    def _files_by_hash(self) -> dict[str, Path]:
        entries = [each for each in self.entries() if each.online]
        return {
            sha256: each.path.with_name(name)
            for each in entries
            for name, sha256 in each.hashes.items()
        }

    def _import(self, checkpoint: Path, quant: str | None, progress: OnPullProgress) -> ModelEntry:
        from app.library.importing import convert, import_quant

        quant = import_quant(quant)
        name, folder = f"{names.checkpoint_name(checkpoint)}-{quant}", self._present_folder()
        (folder / _UNFINISHED).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder / _UNFINISHED) as scratch:
            files = convert(checkpoint, Path(scratch, f"{name}.gguf"), quant, progress)
            return self._adopt(files, _examine(files[0], name), folder)

    def _adopt(self, files: list[Path], entry: ModelEntry, folder: Path) -> ModelEntry:
        """Move a finished model into a new folder of its own, and list it."""
        with ExitStack() as moves, self._index.edit() as index:
            address = Address(entry.repository or "?", choice=entry.name)
            for old in [each for each in index.entries if each.is_from(address)]:
                if not all(map(is_there, old.own_files)):  # this pull is its repair
                    ownership.drop(index.entries, old)
                    entry = replace(entry, options=old.options)
            place = ownership.new_folder(folder, entry.name)
            own = moves.enter_context(ownership.moved(files, place))
            size = sum(each.stat().st_size for each in own)
            entry = replace(entry, path=own[0], own_files=own, bytes=size)
            return ownership.append(index.entries, entry)


def offline_sentence(entry: ModelEntry) -> str:
    return f"{entry.name} is offline: connect the drive that holds {entry.path.parent}."


def _examine(path: Path, name: str) -> ModelEntry:
    from app.library.local import examine

    return examine(discovery.Candidate(name, path))


def _as_ollama_has_it(entry: ModelEntry) -> ModelEntry | None:
    """The entry for the model's new file, after `ollama pull` has replaced the old one."""
    if entry.source != "Ollama" or not (new := discovery.in_place_of(entry.name, entry.path)):
        return None
    from app.library.local import examine

    options = {key: each for key, each in entry.options.items() if not _is_blob(each, entry)}
    try:
        found = examine(new)
    except EngineError:  # loading it will say why
        return replace(entry, path=new.path, options=options)
    return replace(found, name=entry.name, options=found.options | options)


def _is_blob(option: object, entry: ModelEntry) -> bool:
    return isinstance(option, str) and Path(option).parent == entry.path.parent


def _ignore(_progress: object) -> None:
    pass


def _ticker(progress: OnPullProgress | None) -> Callable[[], None]:
    return lambda: (progress or _ignore)(PullProgress("listing", 0, None))


def _required(entries: list[ModelEntry], name: str) -> ModelEntry:
    entry = ownership.named(entries, name)
    if entry is None:
        raise AppError(f"The library has no model named {name!r}: check the name.")
    return entry


@contextmanager
def _disk_faults_explained(folder: Path | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or folder or paths.home()
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise AppError(
                f"The disk that holds {place} is full: make room and try again, and what has been "
                "fetched is kept."
            ) from error
        if error.errno == errno.EFBIG:
            raise AppError(
                f"The drive that holds {place} takes no file this large (FAT32 stops at 4 GiB): "
                "choose a library folder on another drive."
            ) from error
        raise AppError(
            f"The library cannot use {place} ({error.strerror or error}): "
            "check the free space and the permissions, and that no other program has it open."
        ) from error
