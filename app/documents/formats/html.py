"""Web pages, and the HTML inside other formats. Nothing that a page links to is fetched."""

import codecs
import re
import warnings
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from app.documents.encodings import decode, guess_encoding
from app.documents.formats import text as plain
from app.documents.limits import require_length
from app.documents.pieces import Pieces
from app.documents.tables import Table

_UNSEEN = "head, script, style, template, svg, del, rp, [hidden]"
_MAX_COUNT = 1000


def read(data: bytes) -> Pieces:
    plain.require_small(data)
    if markdown := to_markdown(parse(data)):
        yield markdown
    else:  # a page that only a script fills is given as the code that it is
        yield from plain.read(data)


def parse(source: bytes | str) -> BeautifulSoup:
    if isinstance(source, bytes):
        source = decode(source, _encoding(source))
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(source, "lxml")


def _encoding(data: bytes) -> str:
    """The code page that it declares, unless it has since been saved as Unicode."""
    guessed = guess_encoding(data)
    try:
        declared = codecs.lookup(EncodingDetector.find_declared_encoding(data, True) or "").name
    except LookupError:
        return guessed
    if guessed.startswith("utf") or declared.startswith("utf"):
        return guessed
    return "cp1252" if declared in ("iso8859-1", "ascii") else declared  # as browsers do


def to_markdown(soup: BeautifulSoup) -> str:
    for tag in soup.select(_UNSEEN):
        tag.extract()
    require_length(sum(map(len, soup.stripped_strings)))
    for table in soup.find_all("table"):
        if table.find("table") or table.get("role") == "presentation":  # it only lays the page out
            own = [x for x in table.find_all(["tr", "td", "th"]) if x.find_parent("table") is table]
            for tag in (table, *own):
                tag.name = "div"
    for listed in soup.find_all("ol"):
        for number, item in enumerate(
            listed.find_all("li", recursive=False), _count(listed, "start")
        ):
            item["data-number"] = str(number)
    converter = _Converter(
        heading_style="atx",
        escape_asterisks=False,
        escape_underscores=False,
        sup_symbol="<sup>",  # or 10² would read as 102
        sub_symbol="<sub>",
    )
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(soup)).strip()


class _Converter(MarkdownConverter):
    def convert_a(self, el: Tag, text: str, **_: Any) -> str:
        address = str(el.get("href", ""))
        is_web = address.startswith(("http://", "https://")) and text.strip() not in ("", address)
        return f"[{text.strip()}]({address})" if is_web else text

    def convert_img(self, el: Tag, text: str, **_: Any) -> str:
        return f"[Picture: {el['alt']}]" if el.get("alt") else ""

    def convert_li(self, el: Tag, text: str, **_: Any) -> str:
        """The library's own counts the items before each item."""
        bullet = f"{el['data-number']}. " if el.has_attr("data-number") else "- "
        lines = re.sub(r"\n\n+", "\n", text.strip())
        return bullet + lines.replace("\n", "\n" + " " * len(bullet)) + "\n" if lines else ""

    def convert_td(self, el: Tag, text: str, **_: Any) -> str:
        el["data-markdown"] = text
        return text

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, **_: Any) -> str:
        return text

    def convert_table(self, el: Tag, text: str, **_: Any) -> str:
        """The library's own shifts the cells under a merged one, and lets a bar split a cell."""
        table, spanning = Table(), dict[int, tuple[int, str]]()
        for number, row in enumerate(el.find_all("tr")):
            cells = {at: value for at, (end, value) in spanning.items() if number < end}
            at = 0
            for cell in row.find_all(["td", "th"]):
                while at in cells:
                    at += 1
                value = str(cell.get("data-markdown", ""))
                for place in range(at, at + _count(cell, "colspan")):
                    cells[place] = value if place == at else ""
                    spanning[place] = number + _count(cell, "rowspan"), cells[place]
            table.add(cells)
        caption = el.caption.get_text(" ", strip=True) if el.caption else ""
        return f"\n\n{caption}\n\n{table.markdown()}\n\n"


def _count(tag: Tag, name: str) -> int:
    value = str(tag.get(name, ""))
    return min(max(int(value), 1), _MAX_COUNT) if value.isdecimal() else 1
