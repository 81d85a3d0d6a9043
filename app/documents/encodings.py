"""Bytes as text. Few files name their encoding, so it is a guess that the user can correct."""

import codecs
import re
import unicodedata

# By Python's names. Rarer ones are left out, since each makes a short file's guess worse.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16, big-endian",
    "utf-32-le": "UTF-32",
    "utf-32-be": "UTF-32, big-endian",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1253": "Greek (Windows-1253)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp866": "Cyrillic (DOS)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (EUC-KR)",
}

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # chardet's names for a file with a byte-order mark
# A few words with an accent or two fit many code pages almost equally, and this is the commonest.
_WESTERN, _HEAD_START = "cp1252", 0.02


def guess_encoding(data: bytes) -> str:
    """One of `ENCODINGS`, also for what is no text."""
    import chardet

    readings = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        include_encodings=[*ENCODINGS, *_MARKED],
        compat_names=False,
    )
    best = max(readings, key=lambda x: x["confidence"] + _HEAD_START * (x["encoding"] == _WESTERN))
    name = codecs.lookup(best["encoding"] or _WESTERN).name.removesuffix("-sig")
    if name in _MARKED:
        return name + ("-le" if data.startswith(codecs.BOM_LE) else "-be")
    if name.startswith("utf-16") and b"\0\0\0" in data:  # no such text has these: they are padding
        name = _WESTERN
    is_wide = name.startswith(("utf-16", "utf-32"))
    return "utf-8" if not is_wide and _is_mostly_utf8(data) else name


def decode(data: bytes, encoding: str) -> str:
    """A byte that makes no sense becomes U+FFFD. The zeros that pad some exports are dropped."""
    return data.decode(encoding, "replace").removeprefix("\ufeff").replace("\0", "")


def tidied(text: str) -> str:
    """With one kind of line end, and each accent joined to its letter, as models know them."""
    whole = text.encode(errors="replace").decode()  # a parser may leave half of a surrogate pair
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", whole)).strip("\n")


def _is_mostly_utf8(data: bytes) -> bool:
    """For one stray byte a detector gives up on UTF-8, and so garbles every other character."""
    sound = data.decode(errors="ignore")
    strays = len(data.decode(errors="replace")) - len(sound)
    return len(sound) - len(sound.encode("ascii", "ignore")) >= 2 * strays
