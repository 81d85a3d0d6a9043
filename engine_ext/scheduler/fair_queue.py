"""Whose request goes next."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from engine_ext.request import Priority

T = TypeVar("T")

MAX_OVERTAKES = 4  # in a row, after which a request of normal priority goes first


class FairQueue(Generic[T]):
    """High priority goes first, and then clients take turns. Each one's items keep their order."""

    def __init__(self) -> None:
        self._clients: dict[tuple[Priority, str], deque[T]] = {}  # the next to be served first
        self._last_served: tuple[Priority, str] | None = None
        self._overtakes = 0

    def __len__(self) -> int:
        return sum(map(len, self._clients.values()))

    def __iter__(self) -> Iterator[T]:
        return iter([item for items in self._clients.values() for item in items])

    def add(self, item: T, priority: Priority, client: str, *, front: bool = False) -> None:
        """An item that was taken and has to wait again goes to the `front`."""
        key = priority, client
        items = self._clients.setdefault(key, deque())
        if front:
            items.appendleft(item)
            self._clients = {key: items} | self._clients
            self._last_served = None if self._last_served == key else self._last_served
        else:
            items.append(item)

    def heads(self) -> list[T]:
        """Each client's first item, in the order in which to serve them."""
        first = Priority.NORMAL if self._overtakes >= MAX_OVERTAKES else Priority.HIGH
        # The client that was served last goes behind those that have come since.
        order = sorted(self._clients, key=lambda key: (key[0] != first, key == self._last_served))
        return [self._clients[key][0] for key in order]

    def take(self, item: T) -> None:
        """It is served, and its client's turn is over."""
        key = self._key_of(item)
        assert key is not None
        overtook = any(priority < key[0] for priority, _ in self._clients)
        self._overtakes = self._overtakes + 1 if overtook else 0
        if self._last_served in self._clients and self._last_served:
            self._clients[self._last_served] = self._clients.pop(self._last_served)
        self._last_served = key
        self.remove(item)

    def remove(self, item: T) -> bool:
        """False if it is not waiting."""
        if (key := self._key_of(item)) is None:
            return False
        self._clients[key].remove(item)
        if not self._clients[key]:
            del self._clients[key]
        return True

    def _key_of(self, item: T) -> tuple[Priority, str] | None:
        return next((key for key, items in self._clients.items() if item in items), None)
