"""OpenDocument text, by way of HTML. odfdo's own Markdown takes minutes for a long document."""

import io
from html import escape
from zipfile import ZipFile

from odfdo import Document, Element

from app.documents.archives import require_short
from app.documents.formats import html
from app.documents.pieces import LeftOut, Pieces, ShareRead

_TAGS = {"text:p": "p", "text:list-item": "li", "table:table": "table", "table:table-row": "tr"}
_BLANKS = {"text:s": " ", "text:tab": " ", "text:line-break": "<br>"}
_UNSEEN = {
    *("text:tracked-changes", "office:annotation", "office:binary-data", "office:forms"),
    *("table:covered-table-cell", "text:table-of-content-source", "text:note-citation"),
}


def read(data: bytes) -> Pieces:
    require_short(ZipFile(io.BytesIO(data)).read("content.xml"))
    document = Document(io.BytesIO(data))
    writer = _Writer(document)
    source = writer.inside(document.body, "", 0) + "".join(writer.notes)
    yield ShareRead(0.5)
    if document.body.get_element("descendant::draw:object") is not None:
        yield LeftOut("its equations and charts")
    yield html.to_markdown(html.parse(source))


class _Writer:
    """Writes elements as HTML. A list passes its `style` and its `depth` on to those inside it."""

    def __init__(self, document: Document) -> None:
        self.notes: list[str] = []
        self._numbered = {
            (style.get_attribute_string("style:name"), level.get_attribute_integer("text:level"))
            for part in (document.content, document.styles)
            for style in part.root.get_elements("descendant::text:list-style")
            for level in style.get_elements("text:list-level-style-number")
        }

    def inside(self, element: Element, style: str, depth: int) -> str:
        parts = (self._whole(x, style, depth) + escape(x.tail or "") for x in element.children)
        return escape(element.text or "") + "".join(parts)

    def _whole(self, element: Element, style: str, depth: int) -> str:
        name, attribute = element.tag, element.get_attribute_string
        if name in _UNSEEN or name in _BLANKS:
            return _BLANKS.get(name, "")
        if name == "text:list":
            style, depth = attribute("text:style-name") or style, depth + 1
        inside = self.inside(element, style, depth)
        tag, details = _TAGS.get(name), ""
        match name:
            case "text:note":
                mark = f"[^{len(self.notes) + 1}]"
                self.notes.append(inside.replace("<p>", f"<p>{mark}: ", 1))
                return mark
            case "text:h":
                tag = f"h{min(element.get_attribute_integer('text:outline-level') or 1, 6)}"
            case "text:list":
                tag = "ol" if (style, depth) in self._numbered else "ul"
            case "text:a":
                tag, details = "a", f' href="{escape(attribute("xlink:href") or "")}"'
            case "table:table-cell":
                rows, columns = (
                    element.get_attribute_integer(f"table:number-{each}-spanned") or 1
                    for each in ("rows", "columns")
                )
                tag, details = "td", f' rowspan="{rows}" colspan="{columns}"'
        return f"<{tag}{details}>{inside}</{tag}>" if tag else inside
