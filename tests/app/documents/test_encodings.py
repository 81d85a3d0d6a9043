import pytest

from app.documents.encodings import decode, guess_encoding, tidied

MIXED = "name,city\nZoë,東京 😀\nИван,Москва"


def read(data):
    return tidied(decode(data, guess_encoding(data)))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_however_it_is_saved(encoding, line_end):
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
def test_code_pages(text, page):
    assert read(text.encode(page)) == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("Привет, мир".encode()[:-1], "Привет, ми\ufffd"),
        ("Zoë’s".encode() + b"\xa0" + "café".encode(), "Zoë’s\ufffdcafé"),
    ],
)
def test_utf8_that_is_cut_or_has_a_stray_byte(data, text):
    assert read(data) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("padding", [1, 2, 3, 4])
def test_stray_zeros_are_dropped_and_not_taken_for_utf16(encoding, padding):
    text = "The café is open.{}\nCome at nine\n"
    assert read(text.format("\0" * padding).encode(encoding)) == text.format("").strip()


@pytest.mark.parametrize("text", ["Zoë", "“上”“上”“下”\n“中”", "Иван\nМосква"])
def test_unmarked_utf16_with_few_spaces(text):
    assert read(text.encode("utf-16-le")) == read(text.encode("utf-16-be")) == text


def test_an_accent_joins_its_letter():
    assert read("Zoe\u0308".encode()) == "Zoë"
