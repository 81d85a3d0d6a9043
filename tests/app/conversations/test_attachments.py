import pytest

from app.conversations.attachments import (
    MAX_FILE_MIB,
    MAX_TEXT_LENGTH,
    read_again,
    read_attachment,
)
from app.documents.encodings import ENCODINGS
from app.errors import AppError

MIXED = "name,city\nZoë,東京 😀\nИван,Москва"
PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 41>> stream
BT /F 12 Tf 10 50 Td (Printed word) Tj ET
endstream endobj
trailer <</Root 1 0 R>>"""


@pytest.fixture
def read(tmp_path):
    def text_of(data):
        (tmp_path / "мой файл").write_bytes(data)
        return read_attachment(tmp_path / "мой файл").text

    return text_of


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_however_it_is_saved(read, encoding, line_end):
    assert read((MIXED + "\n").replace("\n", line_end).encode(encoding)) == MIXED


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("Le café coûte 3 € – “très” cher, señor Müller.", "cp1252"),
        *((text, "cp1252") for text in ("Déjà vu.", "Très bien.", "Noël à Paris", "Prix : 5 €")),
        *((text, "cp1252") for text in ("Schöne Grüße", "Name;Straße\nJürgen;Hauptstraße 5")),
        ("Günaydın", "cp1254"),
        ("\n".join(["Děkuji, příliš žluťoučký kůň úpěl."] * 40), "cp1250"),
        ("\n".join(["Ačiū, šiandien labai gražus oras, eikime į mišką."] * 40), "cp1257"),
        ("これは古いエディタで保存された普通の文章です。", "euc_jp"),
        ("Привет, мир", "koi8_r"),
        ("這是一個用舊的編輯器保存的普通文字檔案。", "big5"),
        ("이것은 오래된 편집기로 저장한 글입니다.", "cp949"),
        ("Это обычный текст, который сохранили в старом редакторе.", "cp1251"),
        ("これは古いエディタで保存された普通の文章です。", "cp932"),
        ("这是一个用旧的编辑器保存的普通文本文件，里面有一些中文。", "cp936"),
    ],
)
def test_code_pages(read, text, page):
    assert read(text.encode(page)) == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("Привет, мир".encode()[:-1], "Привет, ми\ufffd"),
        ("Zoë’s".encode() + b"\xa0" + "café".encode(), "Zoë’s\ufffdcafé"),
    ],
)
def test_utf8_that_is_cut_or_has_a_stray_byte(read, data, text):
    assert read(data) == text


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16-be"])
def test_a_file_says_what_it_was_read_as_and_any_wrong_choice_can_be_undone(tmp_path, encoding):
    (file := tmp_path / "a.txt").write_bytes("Děkuji, příliš žluťoučký kůň.".encode(encoding))
    first = read_attachment(file)
    assert first.encoding == encoding
    for other in ENCODINGS:
        assert read_again(read_again(first, other), encoding) == first


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("padding", [1, 2, 3, 4])
def test_stray_zeros_are_dropped_and_not_taken_for_utf16(read, encoding, padding):
    text = "The café is open.{}\nCome at nine\n"
    assert read(text.format("\0" * padding).encode(encoding)) == text.format("").strip()


@pytest.mark.parametrize("text", ["Zoë", "“上”“上”“下”\n“中”", "Иван\nМосква"])
def test_unmarked_utf16_with_few_spaces(read, text):
    assert read(text.encode("utf-16-le")) == read(text.encode("utf-16-be")) == text


def test_an_accent_joins_its_letter(read):
    assert read("Zoe\u0308".encode()) == "Zoë"


def test_a_pdf_gives_its_text(read):
    assert read(PDF) == "Printed word"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not text"),
        (bytes(range(1, 256)), "not text"),
        (b"", "holds no text"),
        (PDF.replace(b"Tj", b"  "), "holds no text"),
        (b"%PDF-1.4 and no more", "damaged"),
        (b"a" * (MAX_TEXT_LENGTH + 1), "over 1,000,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_holds_no_usable_text_is_refused(read, data, words):
    with pytest.raises(AppError, match=words):
        read(data)


def test_a_large_file_and_a_folder_are_refused(tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate((MAX_FILE_MIB << 20) + 1)
    with pytest.raises(AppError, match="over 20 MiB"):
        read_attachment(tmp_path / "large")
    with pytest.raises(AppError, match="not a file"):
        read_attachment(tmp_path)
