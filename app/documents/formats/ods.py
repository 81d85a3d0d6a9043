"""OpenDocument spreadsheets, whose cells hold the text that they show."""

import datetime
import io

from odfdo import Document, Element

from app.documents.limits import require_length
from app.documents.pieces import LeftOut, Pieces, ShareRead
from app.documents.tables import Table, date_text

_ROWS_BETWEEN_REPORTS = 2000
_HIDING = "descendant::style:style[style:table-properties/@table:display='false']"


def read(data: bytes) -> Pieces:
    document = Document(io.BytesIO(data))
    hiding = {x.get_attribute("style:name") for x in document.content.root.get_elements(_HIDING)}
    sheets = document.body.get_elements("table:table")
    for done, sheet in enumerate(sheets):
        name = sheet.get_attribute_string("table:name")
        if sheet.get_attribute("table:style-name") in hiding:
            yield LeftOut(f"the hidden sheet “{name}”")
            continue
        # Runs of equal rows and cells are stored once, and a million empty ones are common.
        table, rows = Table(), sheet.get_elements("descendant::table:table-row")
        for number, row in enumerate(rows):
            table.add(_cells(row), _repeats(row, "rows"))
            if number % _ROWS_BETWEEN_REPORTS == 0:
                yield ShareRead((done + number / len(rows)) / len(sheets))
        if markdown := table.markdown():
            yield f"## Sheet: {name}\n\n{markdown}"


def _cells(row: Element) -> dict[int, str]:
    cells: dict[int, str] = {}
    at = 0
    for cell in row.children:
        end = at + _repeats(cell, "columns")
        if text := _shown(cell):
            require_length(len(cells) + end - at)
            cells.update(dict.fromkeys(range(at, end), text))
        at = end
    return cells


def _shown(cell: Element) -> str:
    if date := cell.get_attribute_string("office:date-value"):
        return date_text(datetime.datetime.fromisoformat(date))
    text = " ".join(each.inner_text for each in cell.children if each.tag == "text:p")
    return text or cell.get_attribute_string("office:value") or ""


def _repeats(element: Element, what: str) -> int:
    return max(1, element.get_attribute_integer(f"table:number-{what}-repeated") or 1)
