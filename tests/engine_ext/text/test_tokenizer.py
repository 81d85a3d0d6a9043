import json
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from engine_ext.errors import ModelFileError
from engine_ext.text.splitting import SPLIT_RULES
from engine_ext.text.template import ChatTemplate
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.metadata import Metadata
from engine_ext.weights.model_file import open_model
from tests.support.real_models import checkpoint, real_model
from tests.support.vocabularies import SENTENCEPIECE_TOKENS, byte_level_keys, sentencepiece_keys

REAL = Path(__file__).parents[2] / "fixtures" / "real"
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)
AWKWARD_TEXT = st.lists(st.text() | st.sampled_from(["  ", "\n", "1", "'s", "<filename>"])).map(
    "".join
)


@pytest.fixture(scope="module", params=["smollm2", "granite"])
def real(request):
    metadata = open_model(real_model(request.param)).metadata
    own = tokenizers.Tokenizer.from_file(str(checkpoint(request.param) / "tokenizer.json"))
    return request.param, metadata, Tokenizer(metadata), own


def test_real_models_give_the_stored_ids(real):
    name, metadata, tokenizer, _ = real
    template = ChatTemplate(metadata, tokenizer)
    for case in json.loads((REAL / f"{name}.json").read_text()):
        if "text" in case:
            assert tokenizer.encode(case["text"]) == case["ids"], case["text"]
        else:
            assert template.encode(**case["chat"]).tokens == case["ids"], case["chat"]
    assert tokenizer.end_ids == {"smollm2": {0, 2}, "granite": {0}}[name]


@SEEDED
@given(text=AWKWARD_TEXT)
def test_real_models_agree_with_their_own_tokenizers_on_any_text(real, text):
    *_, tokenizer, own = real
    ids = tokenizer.encode(text)
    assert ids == own.encode(text, add_special_tokens=False).ids
    assert tokenizer.decode(ids) == own.decode(ids, skip_special_tokens=False)


def test_granite_as_llama_cpp_labels_it_keeps_its_own_rule():
    keys = dict(open_model(real_model("granite")).metadata)
    expected = Tokenizer(Metadata(keys)).encode("a  1")
    keys["tokenizer.ggml.pre"] = "refact"
    assert Tokenizer(Metadata(keys)).encode("a  1") == expected
    keys["general.architecture"] = "llama"
    assert Tokenizer(Metadata(keys)).encode("a  1") != expected


@pytest.mark.parametrize(
    ("family", "words"),
    [
        ("gpt-2", "WE|'|RE| camelCase| | 12345| e|\u0301|x|./|\n"),
        ("smollm", "WE|'|RE| camelCase|  |1|2|3|4|5| e|\u0301|x|./|\n"),
        ("llama-bpe", "WE|'RE| camelCase| | |123|45| e|\u0301x|./\n"),
        ("qwen2", "WE|'RE| camelCase| | |1|2|3|4|5| e|\u0301x|./\n"),
        ("qwen35", "WE|'RE| camelCase| | |1|2|3|4|5| e\u0301x|./\n"),
        ("tekken", "WE|'RE| camel|Case| | |1|2|3|4|5| e\u0301x|./\n"),
        ("gpt-4o", "WE'RE| camel|Case| | |123|45| e\u0301x|./\n"),
    ],
)
def test_each_family_cuts_words_in_its_own_way(family, words):
    splits = [
        tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
        for pattern in SPLIT_RULES[family].patterns
    ]
    cut = tokenizers.pre_tokenizers.Sequence(splits).pre_tokenize_str(words.replace("|", ""))
    assert "|".join(word for word, _ in cut) == words


@pytest.mark.parametrize(
    ("keys", "composed"),
    [
        ({"pre": "qwen2"}, True),
        ({"pre": "qwen35"}, False),
        ({"pre": "qwen35", "normalizer.nfc": True}, True),
    ],
)
def test_accents_are_composed_where_the_family_or_the_file_says_so(keys, composed):
    tokenizer = Tokenizer(Metadata(byte_level_keys(**keys)))
    assert tokenizer.decode(tokenizer.encode("e\u0301")) == ("é" if composed else "e\u0301")


def test_llama_3_takes_a_whole_word_that_no_merge_makes():
    def count(family):
        return len(Tokenizer(Metadata(byte_level_keys(pre=family, merges=[]))).encode("th"))

    assert (count("llama-bpe"), count("qwen2")) == (1, 2)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("there", "▁the r e"),
        ("ather", "▁ a t he r"),  # "he" outscores "th" and "er"
        (" a", "▁▁ a"),
        ("é\n", "▁ <0xC3> <0xA9> <0x0A>"),
        ("<s>a</s> a", "<s> ▁ a </s> ▁ a"),
        ("", ""),
    ],
)
def test_sentencepiece_joins_by_score_and_falls_back_to_bytes(text, pieces):
    ids = Tokenizer(Metadata(sentencepiece_keys())).encode(text)
    assert [SENTENCEPIECE_TOKENS[each] for each in ids] == pieces.split()


@pytest.mark.parametrize("keys", [byte_level_keys(), sentencepiece_keys()], ids=["bytes", "pieces"])
@SEEDED
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="▁")))
def test_decoding_undoes_encoding(keys, text):
    tokenizer = Tokenizer(Metadata(keys))
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_half_a_surrogate_pair_and_ids_without_a_token_do_no_harm():
    tokenizer = Tokenizer(Metadata(byte_level_keys()))
    assert tokenizer.decode([*tokenizer.encode("a\ud83d"), 5000, -1]) == "a\ufffd"


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({}, "has no tokenizer"),
        (byte_level_keys(model="bert"), "of the kind 'bert'"),
        (byte_level_keys(pre="novel"), "pre-tokenizer 'novel'"),
        (byte_level_keys(token_type=np.int32([1])), "300 tokens and 1 types"),
        (byte_level_keys(merges=["q q"]), "a merge makes no token"),
        (byte_level_keys(merges=["</tool_response> </tool_response>"]), "a merge makes no token"),
        (sentencepiece_keys(scores=np.float32([0])), "fewer scores"),
    ],
)
def test_a_vocabulary_that_cannot_be_used_is_refused(keys, fault):
    with pytest.raises(ModelFileError, match=fault):
        Tokenizer(Metadata(keys))


def with_added(control=(), tags=(), **more):
    keys = sentencepiece_keys(**more)
    types = [*keys["tokenizer.ggml.token_type"], *[3] * len(control), *[4] * len(tags)]
    tokens = [*SENTENCEPIECE_TOKENS, *control, *tags]
    scores = -np.arange(len(tokens), dtype=np.float32)
    return sentencepiece_keys(tokens=tokens, token_type=np.int32(types), scores=scores, **more)


def pieces(keys, ids):
    return [keys["tokenizer.ggml.tokens"][each] for each in ids]


def test_gemma_4_joins_by_its_merges_and_adds_no_space():
    keys = sentencepiece_keys(model="gemma4", merges=["t h", "e r"])
    tokenizer = Tokenizer(Metadata(keys))
    assert pieces(keys, ids := tokenizer.encode("ther é")) == ["th", "er", "▁", "<0xC3>", "<0xA9>"]
    assert tokenizer.decode(ids) == "ther é"


def test_gemma_3s_html_tags_and_runs_of_spaces_are_ordinary_text():
    keys = with_added(
        ["<eos>"], ["<td>", "▁▁▁", "<think>"], add_space_prefix=False, eos_token_id=-1
    )
    tokenizer = Tokenizer(Metadata(keys))
    template = ChatTemplate(
        Metadata({"tokenizer.chat_template": "{{ messages[0].content }}"}), tokenizer
    )
    ids = template.encode([{"role": "user", "content": "<td>   <think>"}]).tokens
    assert pieces(keys, ids[:4]) == ["<s>", "<td>", "▁▁▁", "<0x3C>"]
    assert tokenizer.decode(ids[1:]) == "<td>   <think>"
    assert pieces(keys, tokenizer.end_ids) == ["<eos>"]


def test_phi_3s_tags_take_the_white_space_after_them():
    keys = with_added(["<|user|>"])
    for architecture, expected in ("phi3", ["▁the"]), ("llama", ["▁", "<0x0A>", "t", "he"]):
        tokenizer = Tokenizer(Metadata(keys | {"general.architecture": architecture}))
        assert pieces(keys, tokenizer.encode("<|user|>\nthe"))[1:] == expected
