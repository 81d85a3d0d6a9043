import pytest

from app.conversations.attachments import read_again, read_file
from app.documents.encodings import ENCODINGS


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16-be"])
def test_a_file_says_what_it_was_read_as_and_any_wrong_choice_can_be_undone(tmp_path, encoding):
    (file := tmp_path / "a.txt").write_bytes("Děkuji, příliš žluťoučký kůň.".encode(encoding))
    first = read_file(file).attachment
    assert first.encoding == encoding
    for other in ENCODINGS:
        assert read_again(read_again(first, other), encoding) == first
