import psutil
import pytest

from app.documents import limits
from app.documents.limits import DocumentError
from app.documents.reading import read_document
from engine_ext import CancelledError, open_image
from tests.support.pdfs import SCAN, lines, pdf


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "мой файл.pdf").write_bytes(pdf(lines("Cover"), *[SCAN] * 9))
    return path


def readers():
    return [x for x in psutil.Process().children() if "app.documents.worker" in x.cmdline()]


def test_the_user_is_told_which_pages_had_no_text(file):
    shares = []
    document = read_document(file, progress=shares.append)
    assert document.text.startswith("[Page 1]\n\nCover\n\n[Page 2 is a scan]\n\n[Page 3 is")
    assert document.notes()[0].startswith("мой файл.pdf has no text on pages 2–10.")
    assert (shares[0], shares[-1], document.scans) == (None, 1, {})


def test_scans_become_pictures_as_far_as_there_is_room(file):
    document = read_document(file, max_scans=8)
    assert list(document.scans) == list(range(2, 10))
    assert open_image(document.scans[2], "page").width == 1600
    assert "no text on page 10." in document.notes()[0]


def test_nothing_but_scans_is_refused_unless_they_can_be_shown(file):
    file.write_bytes(pdf(SCAN, "", SCAN))
    with pytest.raises(DocumentError, match="no text on pages 1, 3"):
        read_document(file)
    assert read_document(file, max_scans=2).notes() == []


def test_a_cancel_ends_the_child(file):
    def cancel(share):
        if share:
            assert readers()
            raise CancelledError

    with pytest.raises(CancelledError):
        read_document(file, progress=cancel)
    assert readers() == []


def test_a_reader_that_dies_costs_one_file(file):
    with pytest.raises(DocumentError, match=r"мой файл\.pdf cannot be read, since its reader"):
        read_document(file, progress=lambda _: [each.kill() for each in readers()])


def test_a_reader_that_takes_too_much_memory_is_ended(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY_MIB", 1)
    with pytest.raises(DocumentError, match="of memory"):
        read_document(file)
    assert readers() == []


def test_what_is_no_document(tmp_path):
    (tmp_path / "empty").touch()
    with (tmp_path / "large").open("wb") as large:
        large.truncate((limits.MAX_FILE_MIB << 20) + 1)
    (tmp_path / "folder").mkdir()
    for name, words in {
        "empty": "holds no text",
        "large": "is over 100 MiB",
        "folder": "is not a file",
        "absent": "cannot be read",
    }.items():
        with pytest.raises(DocumentError, match=f"^{name} {words}"):
            read_document(tmp_path / name)
