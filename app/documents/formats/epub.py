"""EPUB books: their chapters, which are XHTML, in reading order."""

import io
import posixpath
from urllib.parse import unquote
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring

from app.documents.formats import html
from app.documents.limits import ENCRYPTED, UnreadableError
from app.documents.pieces import Pieces, ShareRead

_ENCRYPTION = "META-INF/encryption.xml"


def read(data: bytes) -> Pieces:
    archive = ZipFile(io.BytesIO(data))
    chapters = _chapters(archive)
    if _ENCRYPTION in archive.namelist():  # which may list nothing but fonts
        listed = fromstring(archive.read(_ENCRYPTION)).iterfind(".//{*}CipherReference")
        if any(unquote(each.attrib["URI"]) in chapters for each in listed):
            raise UnreadableError(ENCRYPTED)
    for number, name in enumerate(chapters, 1):
        yield html.to_markdown(html.parse(archive.read(name)))
        yield ShareRead(number / len(chapters))


def _chapters(archive: ZipFile) -> list[str]:
    container = fromstring(archive.read("META-INF/container.xml"))
    path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = fromstring(archive.read(path))
    items = {each.attrib["id"]: each.attrib for each in package.iterfind("{*}manifest/{*}item")}
    spine = (items[each.attrib["idref"]] for each in package.iterfind("{*}spine/{*}itemref"))
    names = (unquote(each["href"]) for each in spine if "html" in each["media-type"])
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), each)) for each in names]
