import random

import pytest

from engine_ext.text.stream import StopStrings, TextStream
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.metadata import Metadata
from tests.support.vocabularies import byte_level_keys, sentencepiece_keys

TOKENIZER = Tokenizer(Metadata(byte_level_keys()))


def pieces(stream, tokens):
    return [*map(stream.push, tokens), stream.flush()]


def test_a_character_comes_out_with_its_last_byte():
    assert pieces(TextStream(TOKENIZER), TOKENIZER.encode("x😀")) == ["x", "", "", "", "😀", ""]


def test_any_tokens_give_valid_text_equal_to_decoding_them_at_once():
    rng = random.Random(0)
    for _ in range(300):
        tokens = rng.choices(range(305), k=12)
        assert "".join(pieces(TextStream(TOKENIZER), tokens)) == TOKENIZER.decode(tokens)


def test_a_reply_keeps_its_leading_space():
    tokenizer = Tokenizer(Metadata(sentencepiece_keys()))
    assert "".join(pieces(TextStream(tokenizer), tokenizer.encode("the é"))) == " the é"


def released(strings, text):
    *parts, last = pieces(TextStream(TOKENIZER), TOKENIZER.encode(text))
    return [*(strings.release(p, final=False) for p in parts), strings.release(last, final=True)]


@pytest.mark.parametrize(
    ("text", "stop", "expected"),
    [
        ("one\n\nUser: two", ["\nUser:"], "one\n"),
        ("xxxy", ["xxy"], "x"),
        ("the other", ["h"], "t"),  # inside a token
        ("the", ["the", "h"], "t"),  # the one that ends first
        ("x😀y", ["😀"], "x"),
        ("ends in Use", ["User", ""], "ends in Use"),
    ],
)
def test_no_part_of_a_stop_string_is_shown(text, stop, expected):
    strings = StopStrings(stop)
    assert "".join(released(strings, text)) == expected
    assert bool(strings.found) == (expected != text)


def test_text_is_held_no_longer_than_it_must_be():
    assert released(StopStrings(["XYZ"]), "QXYXQ") == ["Q", "", "", "XY", "XQ", ""]
