"""Whose request runs next.

The owner, who sits at the window or the terminal, and the guests, who come through the API, take
turns, and so do the guests among themselves. Each one's own requests keep their order.
"""

from collections import deque
from typing import Generic, TypeVar

from app.errors import AppError

T = TypeVar("T")

MOST_WAITING = 64


class QueueFullError(AppError):
    """Too many guests' requests are waiting. The owner is never refused."""


class WaitingLine(Generic[T]):
    """Not safe for threads: the service holds its lock."""

    def __init__(self, limit: int = MOST_WAITING) -> None:
        self._limit = limit
        self._owner: deque[tuple[T, bool]] = deque()
        self._guests: dict[str, deque[T]] = {}  # the next to be served first
        self._last_guest = ""
        self._owners_turn = True

    def __len__(self) -> int:
        return len(self._owner) + sum(map(len, self._guests.values()))

    def add(self, item: T, guest: str = "", *, ends_turn: bool = True) -> None:
        """The owner's turn lasts until an item that ends it, so no guest parts a load and reply."""
        if not guest:
            self._owner.append((item, ends_turn))
        elif len(self) - len(self._owner) < self._limit:
            self._guests.setdefault(guest, deque()).append(item)
        else:
            raise QueueFullError(
                f"{self._limit} requests are waiting already: try again in a moment."
            )

    def take(self) -> T:
        """The next item. There must be one."""
        if self._owner and (self._owners_turn or not self._guests):
            item, ends_turn = self._owner.popleft()
            self._owners_turn = not ends_turn
            return item
        self._owners_turn = True
        # Moved to the back only now, behind those who came while its request ran.
        if served := self._guests.pop(self._last_guest, None):
            self._guests[self._last_guest] = served
        self._last_guest, items = next(iter(self._guests.items()))
        item = items[0]
        self._remove_guests(item)
        return item

    def remove(self, item: T) -> bool:
        """False if it is not waiting."""
        for entry in self._owner:
            if entry[0] is item:
                self._owner.remove(entry)
                return True
        return self._remove_guests(item)

    def _remove_guests(self, item: T) -> bool:
        for guest, items in self._guests.items():
            if item in items:
                items.remove(item)
                if not items:
                    del self._guests[guest]
                return True
        return False
