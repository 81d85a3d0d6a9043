"""PDF: each page's text, what has been typed into it, and which pages are scans."""

import ctypes
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from app.documents import limits
from app.documents.limits import UnreadableError
from app.documents.pieces import LeftOut, Pieces, ScannedPage, ShareRead

_SOFT_BREAK = re.compile(r"(\w*)[\ufffe\x02](\w*)")  # PDFium's mark for a hyphen at a line's end
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0e-\x1f]")
_STAMP_LENGTH = 100  # a scanner or an archive may print this much on a scan
_SAMPLED_CHARACTERS = 50
_SCAN_PIXELS = 1600  # on the longer side: about 140 dots an inch for A4
_COMMENTS = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def read(data: bytes, pages: Container[int] | None = None) -> Pieces:
    try:
        document = pdfium.PdfDocument(data[data.index(b"%PDF-") :])
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableError(limits.ENCRYPTED if locked else limits.DAMAGED) from error
    with closing(document):
        if len(document) > limits.MAX_PAGES:
            raise UnreadableError(f"has over {limits.MAX_PAGES:,} pages: use a part of it.")
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            yield LeftOut("its XFA form, which shows once it is printed to a new PDF")
        document.init_forms()
        for index in (x for x in range(len(document)) if pages is None or x + 1 in pages):
            try:
                with closing(document[index]) as page:
                    yield from _page(page, index + 1, document.formenv)
            except pdfium.PdfiumError:
                yield LeftOut(f"page {index + 1}, which is damaged")
            yield ShareRead((index + 1) / len(document))


def _page(page: Any, number: int, form: Any) -> Pieces:
    text = _text(page).strip()
    if _is_scan(page, text):
        yield ScannedPage(number, partial(_render, page))
    typed = "\n".join(dict.fromkeys(filter(None, _annotations(page, form))))
    if text or typed:
        yield "\n\n".join(filter(None, [f"[Page {number}]", text, typed]))


def _text(page: Any) -> str:
    """PDFium orders lines as they are shown, so the page is first turned to have them upright."""
    shown = page.get_rotation()
    with closing(page.get_textpage()) as characters:
        count = characters.count_chars()
        sample = range(0, count, max(1, count // _SAMPLED_CHARACTERS))
        real = (at for at in sample if not raw.FPDFText_IsGenerated(characters, at))
        angles = (math.degrees(raw.FPDFText_GetCharAngle(characters, at)) for at in real)
        turns = Counter(-90 * round(angle / 90) % 360 for angle in angles)
        text: str = characters.get_text_range()
    if turns and (upright := turns.most_common(1)[0][0]) != shown:
        page.set_rotation(upright)
        with closing(page.get_textpage()) as characters:
            text = characters.get_text_range()
        page.set_rotation(shown)
    return _CONTROLS.sub("", _SOFT_BREAK.sub(partial(_joined, text), text))


def _joined(text: str, parts: re.Match[str]) -> str:
    """The hyphen stays before a capital, and in a word that has it elsewhere on the page."""
    hyphenated = f"{parts[1]}-{parts[2]}"
    return parts[1] + parts[2] if parts[2][:1].islower() and hyphenated not in text else hyphenated


def _is_scan(page: Any, text: str) -> bool:
    """Anything drawn on a page without text may be writing, and so may a picture that fills one."""
    if not text:
        return any(True for _ in page.get_objects())
    if len(text) > _STAMP_LENGTH:
        return False
    boxes = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > math.prod(page.get_size()) / 2)


def _render(page: Any) -> bytes:
    picture = page.render(scale=_SCAN_PIXELS / max(page.get_size())).to_pil()
    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _annotations(page: Any, form: Any) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind == raw.FPDF_ANNOT_WIDGET and form:
                yield _field(form, annotation)
            elif kind in _COMMENTS:
                text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
                yield text and f"Note on the page: {text}"
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any) -> str:
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if raw.FPDFAnnot_GetFormFieldType(form, widget) in _TICKED:
        value = "not ticked" if value in ("", "Off") else f"ticked ({value})"
    return value and f"Form field “{name}”: {value}"


def _string(function: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string's size in bytes, and then fills a buffer with it as UTF-16."""
    buffer = ctypes.create_string_buffer(size := function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0").strip()
