"""What each reader makes of its format. `test_reading.py` has the process around them."""

import datetime
import io
import zipfile
from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from app.documents import formats, limits
from app.documents.encodings import tidied
from app.documents.limits import UnreadableError
from app.documents.pieces import LeftOut, ScannedPage
from tests.support.pdfs import SCAN, lines, pdf

SAVED = Path(__file__).parents[2] / "fixtures" / "documents"


def text_of(name, data=None):
    pieces = formats.read(name, data or (SAVED / name).read_bytes())
    return "\n\n".join(tidied(each) for each in pieces if isinstance(each, str) and each)


def left_out(name, data=None):
    pieces = formats.read(name, data or (SAVED / name).read_bytes())
    return [each.what for each in pieces if isinstance(each, LeftOut)]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def changed(name, files):
    """A saved archive, with these files added, or passed through a function."""
    with zipfile.ZipFile(SAVED / name) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for each, value in ({x: old.read(x) for x in old.namelist()} | files).items():
            data = value(old.read(each)) if callable(value) else value
            new.writestr(each, data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


@pytest.mark.parametrize("name", ["report.docx", "report.odt"])
def test_a_report_keeps_its_structure_and_loses_its_tracked_deletion(name):
    assert text_of(name).split("\n\n") == [
        "# Harbour report",
        "The ferry is always well-kept[^1] in 東京, says snake_case.",
        *("## Routes", "- North\n  - Island\n- South", "Then:", "1. Board\n2. Sail"),
        "| Route | Fare |\n| --- | --- |\n| North \\| east | 12 |",
        "See [the times](https://example.org/times).",
        *("In a section.", "Beside a box.", "In a box.", "Remarked on at last."),
        "[^1]: Since 1998.",
    ]


@pytest.mark.parametrize("name", ["workbook.xlsx", "workbook.ods"])
def test_a_workbook_gives_what_its_cells_show(name):
    assert text_of(name) == (
        "## Sheet: Sales 2026\n\n| Day | Share | Price | Code | Twice |\n"
        "| --- | --- | --- | --- | --- |\n"
        "| 2026-03-04 | 25.6% | $1,234.50 | 00042 | $2,469.00 |\n\n"
        "## Sheet: Notes\n\n| same | same | two lines |\n| --- | --- | --- |"
    )
    assert left_out(name) == ["the hidden sheet “Workings”"]


def test_cells_of_every_kind_and_far_apart():
    book = openpyxl.Workbook()
    moment = datetime.datetime.fromisoformat("2026-03-04 10:30")
    book.active.append([0.1 + 0.2, 4006381333931, True, moment, moment.time(), "=1+1"])
    book.active["XFD50000"] = "far"
    assert text_of("a.xlsx", saved(book)).splitlines()[2::2] == [
        "| 0.3 | 4006381333931 | TRUE | 2026-03-04 10:30 | 10:30:00 |  |",
        "|  |  |  |  |  | far |",
    ]
    assert left_out("a.xlsx", saved(book))[0].startswith("formulas that have no value")


def test_a_million_repeated_rows_cost_nothing_if_empty_and_are_refused_if_not():
    def with_rows(text):
        row = (
            '<table:table-row table:number-rows-repeated="1048000"><table:table-cell '
            f'table:number-columns-repeated="16384">{text}</table:table-cell></table:table-row>'
        )
        end = b"</table:table>"
        return changed(
            "workbook.ods", {"content.xml": lambda x: x.replace(end, row.encode() + end)}
        )

    assert text_of("a.ods", with_rows("")) == text_of("workbook.ods")
    with pytest.raises(UnreadableError, match="over 1,000,000 characters"):
        text_of("a.ods", with_rows("<text:p>x</text:p>"))


def test_slides_with_their_notes_and_charts():
    talk = pptx.Presentation()
    slide = talk.slides.add_slide(talk.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Crossing", "Ferries\nFast ones"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "Pause here."
    figures = CategoryChartData()
    figures.categories = ["May", "June"]
    figures.add_series("Trips", [3, 4.5])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, figures)
    assert text_of("a.pptx", saved(talk)) == (
        "## Slide 1: Crossing\n\n- Ferries\n  - Fast ones\n\n| Chart | May | June |\n"
        "| --- | --- | --- |\n| Trips | 3 | 4.5 |\n\nSpeaker notes: Pause here."
    )


def test_groups_and_tables_on_slides():
    assert text_of("talk.pptx").endswith(
        "Speaker notes: Pause here.\n\n## Slide 2\n\nIn a group\n\nWith another\n\n"
        "| Route | Fare |\n| --- | --- |\n| North | 12 |"
    )


def test_a_book_is_read_in_the_order_of_its_spine():
    def with_a_preface(package):
        item = b'<item id="z" href="z%20z.xhtml" media-type="application/xhtml+xml"/></manifest>'
        first = b'<itemref idref="z"/><itemref'
        return package.replace(b"</manifest>", item).replace(b"<itemref", first, 1)

    files = {"OEBPS/content.opf": with_a_preface, "OEBPS/z z.xhtml": b"<h1>Preface</h1>"}
    text = text_of("a.epub", changed("report.epub", files))
    assert text.startswith("# Preface\n\nHarbour report")
    assert text.endswith("Since 1998.")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "<script>x()</script><h2>A</h2><p hidden>no<p>b<del>c</del> m<sup>2",
            "## A\n\nb m<sup>2</sup>",
        ),
        ('<img src="data:,0" alt="A cat"> <a href="/x">here</a>', "[Picture: A cat] here"),
        (
            "<table><tr><td rowspan=2>A<td colspan=2>B<tr><td>C<td>D</table>",
            "| A | B |  |\n| --- | --- | --- |\n| A | C | D |",
        ),
        ("<table><tr><td><h1>A</h1><table><tr><td>B</table></table>", "# A\n\n| B |\n| --- |"),
        ('<meta charset="windows-1257"><p>è', "č"),
        ('<meta charset="nonsense"><p>café', "café"),
        ("<script>draw()</script>", "<script>draw()</script>"),
    ],
)
def test_html(source, text):
    assert text_of("a.html", source.encode("cp1252")) == text


def test_mail_with_its_attachments():
    mail, earlier = EmailMessage(), EmailMessage()
    mail["From"], mail["Subject"], earlier["Subject"] = "zoe@example.org", "Grüße", "Before"
    mail.set_content("Plain")
    mail.add_alternative("<h1>Très bien</h1>", subtype="html", charset="iso-8859-1", cte="base64")
    earlier.set_content("Old words")
    mail.add_attachment(earlier)
    mail.add_attachment(pdf(lines("Due"), SCAN), "application", "pdf", filename="bill.pdf")
    mail.add_attachment(bytes(range(256)), "application", "octet-stream", filename="a.bin")
    assert text_of("a.eml", bytes(mail)).split("\n\n") == [
        *("From: zoe@example.org\nSubject: Grüße", "# Très bien"),
        *("## Attached message", "Subject: Before", "Old words"),
        *("## Attachment: bill.pdf", "[Page 1]", "Due", "## Attachment: a.bin"),
    ]
    assert left_out("a.eml", bytes(mail)) == [
        "the scanned pages of the attachment bill.pdf",
        "the attachment a.bin, which is not text",
    ]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "matrix", ["1 0 0 1 20 170", "0 1 -1 0 20 20", "-1 0 0 -1 280 20", "0 -1 1 0 280 180"]
)
def test_a_pdfs_lines_are_in_order_however_they_are_turned(rotate, matrix):
    page = lines("An exam-", "ple of Baden-", "Baden, well-", "kept and well-kept", matrix=matrix)
    expected = "[Page 1]\n\nAn example of Baden-Baden, well-kept and well-kept"
    assert text_of("a.pdf", pdf(page, rotate=rotate)) == expected


@pytest.mark.parametrize("before", [b"\n", b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n"])
def test_a_pdf_with_something_before_its_header(before):
    assert text_of("no suffix", before + pdf(lines("Word"))) == "[Page 1]\n\nWord"


def test_text_that_speaks_of_a_pdfs_header_is_text():
    assert text_of("a.py", b'HEADER = "%PDF-"') == 'HEADER = "%PDF-"'


def test_a_filled_form_gives_its_values():
    typed = [
        "/Subtype/Widget/FT/Tx/T(f1)/TU(Your name)/V<FEFF005A006F00EB>",
        "/Subtype/Widget/FT/Tx/T(Empty)",
        "/Subtype/Widget/FT/Ch/Ff 131072/T(Land)/Opt[(Peru)(Chad)]/V(Chad)",
        "/Subtype/Widget/FT/Btn/T(Agreed)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>",
        "/Subtype/Widget/FT/Btn/T(Letters)/V/Off/AS/Off/AP<</N<</Yes 4 0 R>>>>",
        "/Subtype/FreeText/Contents(Signed)",
    ]
    assert text_of("a.pdf", pdf(lines("Name:"), annotations=typed)).splitlines()[2:] == [
        *("Name:", "", "Form field “Your name”: Zoë", "Form field “Land”: Chad"),
        *("Form field “Agreed”: ticked (Yes)", "Form field “Letters”: not ticked"),
        "Note on the page: Signed",
    ]


def test_a_scan_is_told_from_a_blank_page_and_from_text_also_with_a_stamp():
    data = pdf(lines("Text"), SCAN, "", f"{SCAN} {lines('Scanned on Monday')}")
    pieces = formats.read("a.pdf", data)
    assert [each.number for each in pieces if isinstance(each, ScannedPage)] == [2, 4]


OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O(%b)/U(%b)>>/Root" % (b"o" * 32, b"u" * 32)
DRM = b'<e><CipherReference URI="OEBPS/sections/section0001.xhtml"/></e>'
LONG = b"<w:t>" + b"a" * limits.MAX_TEXT_LENGTH + b"</w:t></w:r>"
REFUSED = {
    "a.pdf": (lambda: b"%PDF-1.4 and no more", "damaged"),
    "page.pdf": (lambda: b"<html>Not found</html>", "damaged"),
    "locked.pdf": (lambda: pdf(lines("a")).replace(b"/Root", LOCK), "password"),
    "locked.docx": (lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "password"),
    "old.doc": (lambda: OLE + bytes(99), "old Office format"),
    "cut.docx": (lambda: (SAVED / "report.docx").read_bytes()[:3000], "damaged"),
    "bad.docx": (lambda: changed("report.docx", {"word/document.xml": b"<a"}), "damaged"),
    "long.docx": (
        lambda: changed(
            "report.docx", {"word/document.xml": lambda x: x.replace(b"</w:r>", LONG, 1)}
        ),
        "characters",
    ),
    "locked.odt": (
        lambda: changed("report.odt", {"META-INF/manifest.xml": b"<manifest:encryption-data/>"}),
        "password",
    ),
    "drm.epub": (lambda: changed("report.epub", {"META-INF/encryption.xml": DRM}), "protection"),
    "a.zip": (lambda: changed("report.epub", {"mimetype": b""}), "archive of another kind"),
    "bytes": (lambda: bytes(range(1, 256)), "not text"),
    "long.txt": (lambda: b"a" * (limits.MAX_TEXT_LENGTH + 1), "over 1,000,000 characters"),
    "large.txt": (lambda: bytes((limits.MAX_TEXT_FILE_MIB << 20) + 1), "over 20 MiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name):
    make, words = REFUSED[name]
    with pytest.raises(UnreadableError, match=words):
        text_of(name, make())


def test_an_archive_that_expands_too_far_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED_MIB", 1)
    with pytest.raises(UnreadableError, match="expands to over"):
        text_of("a.docx", changed("report.docx", {"word/more.xml": bytes(2 << 20)}))


@pytest.mark.parametrize(
    ("name", "part", "word"),
    [
        ("report.docx", "word/document.xml", b"Routes"),
        ("report.odt", "content.xml", b"Routes"),
        ("report.epub", "OEBPS/sections/section0001.xhtml", b"Routes"),
        ("workbook.xlsx", "xl/sharedStrings.xml", b"Share"),
        ("workbook.ods", "content.xml", b"Share"),
        ("talk.pptx", "ppt/slides/slide1.xml", b"Ferries"),
    ],
)
def test_a_document_cannot_pull_another_file_in(name, part, word, tmp_path):
    (other := tmp_path / "other.txt").write_text("PRIVATE")
    entity = f'?><!DOCTYPE x [<!ENTITY e SYSTEM "{other.as_uri()}">]>'.encode()
    data = changed(name, {part: lambda x: x.replace(b"?>", entity, 1).replace(word, b"&e;")})
    try:
        outcome = text_of(name, data)
    except UnreadableError as error:
        outcome = str(error)
    assert "PRIVATE" not in outcome
