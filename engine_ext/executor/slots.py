"""One device's share of each sequence's recurrent state."""

from engine_ext import _native


class Slots:
    """A slot is one allocation. With a `backup`, a run can be undone whole."""

    def __init__(self, device: _native.Device, slot_bytes: int, *, backup: bool = False) -> None:
        self.slot_bytes = slot_bytes
        self.buffers: dict[int, _native.Buffer] = {}
        self._device = device
        self._backup = self._allocate() if backup else None
        self._saved = 0
        self.add(0)

    @property
    def backup_bytes(self) -> int:
        return self.slot_bytes if self._backup else 0

    def address(self, slot: int) -> int:
        return self.buffers[slot].address

    def add(self, slot: int) -> None:
        self.buffers[slot] = self._allocate()

    def drop(self, slot: int) -> None:
        self._device.wait()
        self.buffers.pop(slot, None)

    def save(self, slot: int) -> None:
        assert self._backup is not None
        self._saved = slot
        if self.slot_bytes:
            self._backup.copy(0, self.buffers[slot], 0, self.slot_bytes)

    def restore(self) -> None:
        assert self._backup is not None
        if self.slot_bytes:
            self.buffers[self._saved].copy(0, self._backup, 0, self.slot_bytes)

    def _allocate(self) -> _native.Buffer:
        return _native.Buffer(self._device, max(self.slot_bytes, 1), False)
