"""Word documents, by way of HTML. Tracked insertions are in, and tracked deletions out."""

import io
from zipfile import ZipFile

import mammoth
from bs4 import BeautifulSoup

from app.documents.archives import require_short
from app.documents.formats import html
from app.documents.pieces import LeftOut, Pieces, ShareRead

_STYLES = "p[style-name='Title'] => h1:fresh"
_NOTES = "footnote", "endnote"


def read(data: bytes) -> Pieces:
    archive = ZipFile(io.BytesIO(data))
    for name in archive.namelist():
        if name.startswith("word/document"):
            require_short(archive.read(name))
    result = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=mammoth.images.img_element(lambda _image: {}),
    )
    yield ShareRead(0.7)
    if any("oMath" in each.message for each in result.messages):
        yield LeftOut("its equations")
    soup = html.parse(result.value)
    _mark_notes(soup)
    yield html.to_markdown(soup)


def _mark_notes(soup: BeautifulSoup) -> None:
    """As Markdown's footnotes. They come as a numbered list, in the order of their marks."""
    for link in soup.select(", ".join(f"a[href^='#{each}-ref-']" for each in _NOTES)):
        link.decompose()
    for mark in soup.select(", ".join(f"sup:has(> a[id^='{each}-ref-'])" for each in _NOTES)):
        mark.replace_with(mark.get_text().replace("[", "[^"))
    for number, note in enumerate(soup.select(", ".join(f"li[id^='{x}-']" for x in _NOTES)), 1):
        note.name = "div"
        if first := note.find(string=True):
            first.replace_with(f"[^{number}]: {first.lstrip()}")
