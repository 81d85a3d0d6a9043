"""Cells as a Markdown table."""

import datetime
from collections.abc import Iterable, Mapping

from app.documents.limits import require_length


class Table:
    """Rows of cells by their column. Empty rows and columns are left out."""

    def __init__(self, rows: Iterable[Iterable[str]] = ()) -> None:
        self._rows: list[dict[int, str]] = []
        self._columns: set[int] = set()
        self._length = 0
        for row in rows:
            self.add(dict(enumerate(row)))

    def add(self, cells: Mapping[int, str], repeats: int = 1) -> None:
        row = {at: " ".join(text.split()).replace("|", r"\|") for at, text in cells.items()}
        if row := {at: text for at, text in row.items() if text}:
            self._columns.update(row)
            self._length += repeats * sum(map(len, row.values()))
            require_length(self._length + 3 * len(self._columns) * (len(self._rows) + repeats))
            self._rows += [row] * repeats

    def markdown(self) -> str:
        columns = sorted(self._columns)
        rows = [*self._rows[:1], dict.fromkeys(columns, "---"), *self._rows[1:]]
        lines = (f"| {' | '.join(row.get(at, '') for at in columns)} |" for row in rows)
        return "\n".join(lines) if columns else ""


def date_text(moment: datetime.datetime) -> str:
    """As ISO 8601, since a sheet's own 4/3/26 may be March or April."""
    text = (moment + datetime.timedelta(milliseconds=500)).isoformat(" ", "seconds")[:19]
    return text.removesuffix(":00").removesuffix(" 00:00")
