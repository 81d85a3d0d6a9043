"""Remembers how much each of a model's experts is used, so that the next load starts warm.

It is only a cache: a file that cannot be read or written costs the warm start and nothing else.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine_ext.offload.policy import Rates
from engine_ext.weights.model_file import ModelFile

VERSION = 1


class Ranking:
    """With no folder, nothing is read or stored."""

    def __init__(self, folder: Path | None, file: ModelFile) -> None:
        # Not the path, so that a model may be moved. The version keeps other releases' files apart.
        subject = repr((file.name, file.architecture, file.nbytes, len(file.tensors)))
        digest = hashlib.sha256(subject.encode()).hexdigest()[:16]
        self._path = folder / f"ranking-{VERSION}-{digest}.f32" if folder else None

    def load(self, shape: tuple[int, int]) -> Rates | None:
        """[layers with experts, experts]"""
        if self._path is None:
            return None
        with suppress(OSError, ValueError), self._path.open("rb") as stored:
            data = stored.read(4 * shape[0] * shape[1] + 1)
            rates = np.frombuffer(data, "<f4").reshape(shape)
            if ((rates >= 0) & (rates <= 1)).all():
                return rates.astype(np.float32)
        return None

    def store(self, rates: Rates) -> None:
        if self._path is None:
            return
        staged = self._path.with_suffix(f".{os.getpid()}.part")
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            staged.touch(0o600)
            staged.write_bytes(rates.clip(0, 1).astype("<f4").tobytes())
            staged.replace(self._path)
        except OSError:
            with suppress(OSError):
                staged.unlink()
