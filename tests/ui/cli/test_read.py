from tests.support.pdfs import SCAN, lines, pdf
from tests.support.seeing import WORD


def test_the_text_goes_out_and_what_it_lacks_is_told(arclight, tmp_path):
    (file := tmp_path / "a.pdf").write_bytes(pdf(lines("Word"), SCAN))
    outcome = arclight("read", file)
    assert outcome.result() == "[Page 1]\n\nWord\n\n[Page 2 is a scan]\n"
    assert outcome.err.startswith("a.pdf has no text on page 2.")


def test_a_guessed_encoding_is_told_and_can_be_overruled(arclight, tmp_path):
    (file := tmp_path / "a.txt").write_bytes("Très bien.".encode("cp1252"))
    assert "read as Western (Windows-1252)" in arclight("read", file).err
    assert arclight("read", file, "--encoding", "cp1250").result() == "Trčs bien.\n"


def test_a_bad_file_is_named_and_the_others_are_still_read(arclight, tmp_path):
    (good := tmp_path / "a.md").write_text("# Hello")
    (bad := tmp_path / "b.docx").write_text("junk")
    outcome = arclight("read", bad, WORD, good)
    assert (outcome.status, outcome.out) == (1, '<file name="a.md">\n# Hello\n</file>\n')
    assert [line.split(":")[0] for line in outcome.err.splitlines()] == [
        *("b.docx is damaged", "word.png is a picture", "2 of the 3 files could not be read.")
    ]
