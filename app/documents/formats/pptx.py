"""PowerPoint presentations: each slide's text, tables, charts' figures and speaker notes."""

import io
from collections.abc import Iterable
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from app.documents.pieces import LeftOut, Pieces, ShareRead
from app.documents.tables import Table

_BODY = PP_PLACEHOLDER.BODY


def read(data: bytes) -> Pieces:
    slides = Presentation(io.BytesIO(data)).slides
    for number, slide in enumerate(slides, 1):
        title = slide.shapes.title
        words = " ".join(title.text.split()) if title is not None else ""
        hidden = " (hidden)" if slide.element.get("show") == "0" else ""
        yield f"## Slide {number}{hidden}: {words}".removesuffix(": ")
        yield from _shapes((each for each in slide.shapes if each != title), number)
        if slide.has_notes_slide and (notes := _notes(slide.notes_slide.shapes)):
            yield f"Speaker notes: {notes}"
        yield ShareRead(number / len(slides))


def _shapes(shapes: Iterable[Any], slide_number: int) -> Pieces:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, slide_number)
        elif shape.has_text_frame:
            yield _text([each for each in shape.text_frame.paragraphs if each.text.strip()])
        elif getattr(shape, "has_table", False):
            yield Table((cell.text for cell in row.cells) for row in shape.table.rows).markdown()
        elif getattr(shape, "has_chart", False):
            yield from map(_plot, shape.chart.plots)
        elif shape.element.xpath(".//a:graphicData[contains(@uri, 'diagram')]"):
            yield LeftOut(f"a SmartArt diagram on slide {slide_number}")


def _notes(shapes: Iterable[Any]) -> str:
    """Its other placeholders hold the page's number, its date and the like."""
    own = (x for x in shapes if not x.is_placeholder or x.placeholder_format.type == _BODY)
    return _lines("\n".join(each.text for each in own if each.has_text_frame))


def _text(paragraphs: list[Any]) -> str:
    """Several paragraphs in one box are nearly always a list."""
    if len(paragraphs) == 1:
        return _lines(paragraphs[0].text)
    return "\n".join(f"{'  ' * each.level}- {' '.join(each.text.split())}" for each in paragraphs)


def _plot(plot: Any) -> str:
    rows = [["Chart", *plot.categories]]
    for series in plot.series:
        rows.append([series.name, *("" if x is None else f"{x:.15g}" for x in series.values)])
    return Table(rows).markdown()


def _lines(text: str) -> str:
    return text.replace("\v", "\n").strip()
