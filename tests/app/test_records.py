import math

import pytest

from app.conversations.tree import Attachment, Draft, Statistics
from app.records import from_json, from_json_with_paths, read_document

COST = dict.fromkeys(("first_token_seconds", "prefill_tps", "decode_tps"))
COST |= {"prompt_tokens": 1, "reply_tokens": 2}


@pytest.mark.parametrize(
    "change",
    [{"prompt_tokens": "1"}, {"prompt_tokens": True}, {"decode_tps": math.nan}, {"warp": 9}],
    ids=str,
)
def test_a_value_is_never_bent_to_fit(change):
    assert from_json(Statistics, COST | {"decode_tps": 3}).decode_tps == 3
    with pytest.raises(ValueError, match=f"^{next(iter(change))}: |float"):
        from_json(Statistics, COST | change)


@pytest.mark.parametrize("text", [b"[]", b'{"a": 9223372036854775808}', b"[" * 100_000], ids=len)
def test_a_document_past_the_limits_is_refused(text):
    with pytest.raises(ValueError, match=r"^it "):
        read_document(text)


def test_a_files_name_need_not_be_unicode():
    stored = {"attachments": [{"name": "caf\udce9.txt", "text": "a"}]}
    assert from_json_with_paths(Draft, stored).attachments == (Attachment("caf\udce9.txt", "a"),)
