"""Excel workbooks: each sheet as a table of what its cells show."""

import datetime
import io
import re
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from xlfmt import format_value

from app.documents.pieces import LeftOut, Pieces, ShareRead
from app.documents.tables import Table, date_text

_ROWS_BETWEEN_REPORTS = 2000
_MAX_ROWS = 1 << 20  # of a sheet
# A workbook that a script has written, and no spreadsheet has opened, has formulas without values.
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(</f>)?(<v ?/>|<v></v>)?</c>')


def read(data: bytes) -> Pieces:
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    for done, sheet in enumerate(book.worksheets):
        if sheet.sheet_state != "visible":
            yield LeftOut(f"the hidden sheet “{sheet.title}”")
            continue
        table, height = Table(), sheet.max_row or _MAX_ROWS
        sheet.reset_dimensions()  # some programs state them wrongly
        for number, row in enumerate(sheet.iter_rows()):
            table.add({at: _shown(cell) for at, cell in enumerate(row) if cell.value is not None})
            if number % _ROWS_BETWEEN_REPORTS == 0:
                yield ShareRead((done + number / max(height, number + 1)) / len(book.worksheets))
        if markdown := table.markdown():
            yield f"## Sheet: {sheet.title}\n\n{markdown}"
    archive = ZipFile(io.BytesIO(data))
    sheets = (each for each in archive.namelist() if each.startswith("xl/worksheets/"))
    if any(_UNCALCULATED.search(archive.read(each)) for each in sheets):
        yield LeftOut("formulas that have no value until a spreadsheet program saves the file")


def _shown(cell: Any) -> str:
    match value := cell.value:
        case bool():
            return str(value).upper()
        case datetime.datetime():
            return date_text(value)
        case int() | float() if cell.number_format == "General":
            return f"{value:.15g}"  # all of Excel's digits, which a wide enough column shows
        case int() | float() | datetime.time() | datetime.timedelta():
            return str(format_value(value, cell.number_format))
    return str(value)
