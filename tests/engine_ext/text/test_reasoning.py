import pytest

from engine_ext.text.reasoning import THINK


@pytest.mark.parametrize(
    ("opened", "text", "reasoning", "answer"),
    [
        (False, "<think>\nOne.\n\nTwo.\n</think>\n\nSo.\n", "One.\n\nTwo.", "So.\n"),
        (True, "a </b> c\n</think>\n\n    code", "a </b> c", "    code"),
        (False, " \n<think></think>Yes", "", "Yes"),
        (False, " Plain, with <think>tags</think>.", "", " Plain, with <think>tags</think>."),
        (True, "x</think>a</think>b<think>", "x", "a</think>b<think>"),
        (False, "<thing>", "", "<thing>"),
        (False, "<thi", "", "<thi"),
        (True, "cut off </thi", "cut off </thi", ""),
        (True, "", "", ""),
    ],
)
def test_the_result_is_the_same_however_the_text_is_cut(opened, text, reasoning, answer):
    for pieces in [list(text), *([text[:cut], text[cut:]] for cut in range(len(text)))]:
        splitter = THINK.splitter(opened)
        parts = [*map(splitter.push, pieces), splitter.flush()]
        assert ["".join(each) for each in zip(*parts, strict=True)] == [reasoning, answer]


def test_text_that_cannot_be_a_tag_comes_out_at_once():
    assert THINK.splitter(opened=False).push("Hi") == ("", "Hi")
    assert THINK.splitter(opened=True).push("a < b <") == ("a < b ", "")
