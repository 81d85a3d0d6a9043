"""Turns an address on the hub into checked GGUF files in a staging folder."""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from app.library import importing
from app.library.address import Address
from app.library.awake import kept_awake
from app.library.entry import OnPullProgress, PullProgress, PullStep
from app.library.hub import Hub, RemoteFile
from app.library.preview import Preview, preview
from app.library.selection import select
from app.library.staging import Staging, require_space
from app.library.transfer import bytes_present, digest_of, download, partial_of
from engine_ext import QUANTS, ModelFileError, check_vocabulary

_REPORT_SECONDS = 0.05
_COPY_BYTES = 1 << 24


class Pull:
    """Entering chooses the files, judges them by their headers, and waits for other pulls of them.

    `check` may refuse the model by raising.
    """

    def __init__(
        self,
        address: Address,
        root: Path,
        report: OnPullProgress,
        check: Callable[[Preview], None] | None,
    ) -> None:
        self._address, self._root, self._report, self._check = address, root, report, check
        self._progress = PullProgress("listing", 0, None)
        self._next_report = 0.0
        self._hub = Hub(self._repeat_progress)

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            resources.enter_context(self._hub)
            self._repeat_progress()
            seen = preview(self._hub, select(self._hub, self._address))
            if self._check:
                self._check(seen)
            chosen = self.selection = seen.selection
            # The quants that are made from one checkpoint share its download.
            part = "safetensors" if chosen.converts else chosen.name
            choices = [chosen.name, *(QUANTS if chosen.converts else [chosen.quant])]
            self._staging = Staging(self._root, self._address.repository, part, choices)
            self._repeat_progress()
            resources.enter_context(kept_awake())
            hashes = [each.sha256 for each in chosen.all_files if each.sha256]
            waiting = partial(self._tell, PullProgress("waiting", 0, None))
            resources.enter_context(self._staging.held(hashes, waiting))
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def hashes(self) -> dict[str, str]:
        """Of the files that `fetched` lends, by their names."""
        files = () if self.selection.converts else self.selection.all_files
        return {self._staging.path(each.name).name: each.sha256 for each in files if each.sha256}

    @contextmanager
    def fetched(self, twins: Mapping[str, Path]) -> Iterator[list[Path]]:
        """Lend the files, the first shard first, to be moved away. What is left is then deleted.

        `twins` are files that are here already, by their hashes. After a failure that another try
        may not meet, the download is kept for that try.
        """
        files = self.selection.all_files
        self._staging.keep_only({each.name: each.sha256 or each.revision for each in files})
        try:
            yield self._fetch_checkpoint() if self.selection.converts else self._fetch_gguf(twins)
        except ModelFileError as error:
            if not isinstance(error.__cause__, OSError):
                self._staging.delete()
            raise
        self._staging.delete()

    def _fetch_gguf(self, twins: Mapping[str, Path]) -> list[Path]:
        files = self.selection.all_files
        for file in files:
            target = self._staging.path(file.name)
            if (twin := twins.get(file.sha256 or "")) and not target.exists():
                self._share(twin, file, target)
        self._download(files, afterwards=0)
        return [self._staging.path(each.name) for each in files]

    def _fetch_checkpoint(self) -> list[Path]:
        chosen, folder = self.selection, self._staging.folder
        for file in chosen.files:
            if not file.name.endswith(".safetensors"):
                target = self._staging.path(file.name)
                target.parent.mkdir(exist_ok=True)
                download(self._hub, file, target, lambda *_: self._repeat_progress())
        check_vocabulary(folder)
        known_bytes = sum(each.size or 0 for each in chosen.files)
        self._download(chosen.all_files, importing.converted_bytes(known_bytes, chosen.quant))
        out = folder / "converted" / f"{chosen.name}.gguf"
        return importing.convert(folder, out, chosen.quant, self._report)

    def _share(self, twin: Path, file: RemoteFile, target: Path) -> None:
        """Give `twin` a second name, if it is still the file that was downloaded."""

        def advance(step: PullStep, done: int) -> None:
            self._tell(PullProgress(step, done, file.size))

        try:
            with twin.open("rb") as stored:
                if digest_of(stored, advance).hexdigest() != file.sha256:
                    return
        except OSError:  # it was removed, or its drive is absent
            return
        partial_of(target).unlink(missing_ok=True)
        try:
            os.link(twin, target)
        except OSError:  # another drive, or one without hard links, such as exFAT
            require_space(self._root, twin.stat().st_size)
            with twin.open("rb") as source, partial_of(target).open("wb") as copy:
                while chunk := source.read(_COPY_BYTES):
                    copy.write(chunk)
                    advance("checking", copy.tell())

    def _download(self, files: list[RemoteFile], afterwards: int) -> None:
        """`afterwards` is the disk space that the next step will need."""
        held = {each: bytes_present(self._staging.path(each.name)) for each in files}
        lacking = sum(each.size - held[each] for each in files if each.size)
        require_space(self._root, lacking + afterwards)
        total = self.selection.bytes

        def advance(file: RemoteFile, step: PullStep, done: int) -> None:
            if step == "checking":
                self._tell(PullProgress(step, done, held[file]))
            else:
                held[file] = done
                self._tell(PullProgress(step, sum(held.values()), total))

        advance(files[0], "downloading", held[files[0]])
        try:
            for file in files:
                download(self._hub, file, self._staging.path(file.name), partial(advance, file))
        finally:
            self._report(PullProgress("downloading", sum(held.values()), total))

    def _tell(self, progress: PullProgress) -> None:
        new_step, self._progress = progress.step != self._progress.step, progress
        if new_step or time.monotonic() >= self._next_report:
            self._repeat_progress()

    def _repeat_progress(self) -> None:
        """Also while nothing moves, since raising from a report is how a caller cancels."""
        self._next_report = time.monotonic() + _REPORT_SECONDS
        left = math.ceil(self._hub.seconds_to_wait)
        self._report(PullProgress("limited", left, None) if left else self._progress)
