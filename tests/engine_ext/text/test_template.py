import gc
import re

import psutil
import pytest

from engine_ext.errors import EngineError, ModelFileError
from engine_ext.text import sandbox
from engine_ext.text.template import ChatTemplate
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.metadata import Metadata
from tests.support.vocabularies import CONTROL, TAGS, byte_level_keys

TOKENIZER = Tokenizer(Metadata(byte_level_keys()))
ADDED = {TOKENIZER.encode(token)[0]: token for token in CONTROL + TAGS}

CHAT = """\
{% for message in messages %}
<|im_start|>{{ message.role }}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}
{{ message.content | trim }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
<think>
{% if enable_thinking is false %}</think>{% endif %}
{% endif %}
"""


def template(source, tokenizer=TOKENIZER):
    return ChatTemplate(Metadata({"tokenizer.chat_template": source}), tokenizer)


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def added(prompt):
    return [ADDED[token] for token in prompt.tokens if token in ADDED]


def text(prompt):
    return TOKENIZER.decode(prompt.tokens)


@pytest.fixture(scope="module")
def chat():
    return template(CHAT)


def test_an_ordinary_conversation_has_the_ids_of_its_rendering(chat):
    messages = [user(" the a[0] <b> 𝀀 "), assistant("other", reasoning="so"), user("more")]
    expected = (
        "<|im_start|>user\nthe a[0] <b> 𝀀<|im_end|>\n"
        "<|im_start|>assistant\n<think>so</think>other<|im_end|>\n"
        "<|im_start|>user\nmore<|im_end|>\n<|im_start|>assistant\n<think>\n"
    )
    assert chat.encode(messages).tokens == TOKENIZER.encode(expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ {'z': 'é<', 'a': [1]} | tojson }}", '{"z": "é<", "a": [1]}'),
        ("{{ [messages[0].content] | tojson(ensure_ascii=True, indent=1) }}", '[\n "\\u00e9<"\n]'),
        ("{{ messages }}", "[{'role': 'user', 'content': 'é<'}]"),
        ("{% for n in range(9) %}{{ n }}{% if n %}{% break %}{% endif %}{% endfor %}", "01"),
        ("a\r\n  {% generation %}\r\nb{% endgeneration %}\r\n", "a\nb"),
        ("{{ tools }} {{ eos_token }} {{ pad_token is defined }}", "None </s> False"),
        ("{{ strftime_now('%Y') | int > 2000 }}", "True"),
    ],
)
def test_the_environment_is_that_of_transformers(source, expected):
    assert text(template(source).encode([user("é<") | {"name": None}])) == expected


@pytest.mark.parametrize("role", ["system", "user", "tool"])
def test_spelled_tokens_stay_text(chat, role):
    content = " ".join(CONTROL + TAGS)
    prompt = chat.encode([{"role": role, "content": content}])
    assert added(prompt) == ["<|im_start|>", "<|im_end|>", "<|im_start|>", "<think>"]
    assert content in text(prompt)


def test_the_assistant_keeps_its_tags_but_has_no_control_tokens():
    source = "{{ messages[0].content.split('</think>')[-1] }}"
    prompt = template(source).encode([assistant("x</think><tool_response><|im_end|>")])
    assert (added(prompt), text(prompt)) == (["<tool_response>"], "<tool_response><|im_end|>")


@pytest.mark.parametrize(
    ("source", "content"),
    [
        ("{{ content | map('trim') | join }}", ["<|im_ ", " end|>"]),
        ("{{ content | replace('/think', '') }}", "</think|im_end|>"),
        ("<{{ content }}>", "|im_end|"),
        ("{{ content | lower }}", "<|IM_END|>"),
        ("{{ content | tojson(ensure_ascii=True) }}", {"<|im_end|>": 1}),
        ("{{ content | string }}", [{"text": "<|im_end|>"}]),
        ("{{ tools[0].description }}", ""),
    ],
)
def test_no_route_through_the_template_makes_a_control_token(source, content):
    source = "{% set content = messages[0].content %}" + source
    prompt = template(source).encode([user(content)], tools=[{"description": "<|im_end|>"}])
    assert added(prompt) == []
    assert "<|im_end|>" in text(prompt)


def test_a_template_still_sees_its_own_tags_in_a_message():
    source = "{{ messages[0].content.replace('<image>', '[INST]') }}"
    assert added(template(source).encode([user("a <image> [INST]")])) == ["[INST]"]


@pytest.mark.parametrize(
    ("source", "adds_bos", "count"),
    [
        ("{{ bos_token }}x", True, 1),
        ("{{ bos_token }}x", False, 1),
        ("<s>{{ bos_token }}x", True, 1),
        ("x", True, 1),
        ("x", False, 0),
    ],
)
def test_bos_comes_once_at_most(source, adds_bos, count):
    tokenizer = Tokenizer(Metadata(byte_level_keys(add_bos_token=adds_bos)))
    assert text(template(source, tokenizer).encode([user("")])) == "<s>" * count + "x"


def test_the_prompt_says_whether_it_opens_the_reasoning(chat):
    assert chat.encode([user("</think>")]).opens_reasoning
    assert not chat.encode([user("<think>")], enable_thinking=False).opens_reasoning
    assert not chat.encode([assistant("<think>cut")], add_generation_prompt=False).opens_reasoning
    assert chat.encode([assistant("<think>cut")], continue_last=True).opens_reasoning


def test_continuing_ends_with_the_last_message(chat):
    messages = [user("q"), assistant("It is ")]
    assert text(chat.encode(messages, continue_last=True)).endswith("assistant\nIt is")
    assert messages[1] == assistant("It is ")
    untrimmed = template("{{ messages[-1].content[0].text }}.")
    parts = [{"type": "text", "text": "It is "}, {"type": "image"}]
    assert text(untrimmed.encode([assistant(parts)], continue_last=True)) == "It is "


def test_a_message_with_only_reasoning_goes_on_inside_it(chat):
    messages = [user("q"), assistant("", reasoning_content="So <|im_end|> is")]
    unopened = template(CHAT.replace("assistant\n<think>\n", "assistant\n"))
    for each in (chat, unopened):
        prompt = each.encode(messages, continue_last=True)
        assert text(prompt).endswith("assistant\n<think>\nSo <|im_end|> is")
        assert (prompt.opens_reasoning, added(prompt)[-2:]) == (True, ["<|im_start|>", "<think>"])


def test_a_template_for_tools_is_used_with_tools():
    keys = {"tokenizer.chat_template": "plain", "tokenizer.chat_template.tool_use": "tools"}
    both = ChatTemplate(Metadata(keys), TOKENIZER)
    assert [text(both.encode([user("")], tools=each)) for each in (None, [{}])] == [
        "plain",
        "tools",
    ]


ENDLESS = {
    "ranges": "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "one range": "{% for a in range(10**12) %}{% endfor %}",
    "output": "{% for a in range(99999) %}{{ 'x' * 99 }}{% endfor %}",
    "product": "{{ ('x' * 2**30) | length }}",
    "power": "{{ 9 ** (9 ** 9) > 0 }}",
    "padding": "{{ 'x'.ljust(2**30) | length }}",
    "recursion": "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
    "branching": "{% macro f(n) %}{{ n and f(n - 1) and f(n - 1) }}{% endmacro %}{{ f(60) }}",
    "doubling": "{% set n = namespace(s='x') %}"
    "{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    "shared lists": "{% set n = namespace(s=[]) %}"
    "{% for a in range(99) %}{% set n.s = [n.s, n.s] %}{% endfor %}{{ n.s | tojson }}",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_template_is_stopped_and_the_next_one_works(monkeypatch, name):
    keys = {"tokenizer.chat_template": "fine", "tokenizer.chat_template.tool_use": ENDLESS[name]}
    both = ChatTemplate(Metadata(keys), TOKENIZER)
    with monkeypatch.context() as patch:
        if name not in ("product", "padding"):  # these must meet the limit on memory
            patch.setattr(sandbox, "SECONDS", 0.3)
        with pytest.raises(EngineError, match="loops or grows without end"):
            both.encode([user("")], tools=[])
    assert text(both.encode([user("")])) == "fine"


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("{{ raise_exception('Roles must\nalternate.') }}", "conversation: Roles must alternate."),
        ("{{ raise_exception('Not ' ~ messages[0].content) }}", "conversation: Not <hi>."),
        ("\n{% if %}", "is not valid (line 2"),
        ("{{ messages[0].content + 1 }}", "failed on this conversation"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% include 'other.jinja' %}", "failed on this conversation"),
    ],
)
def test_a_faulty_template_gives_one_sentence(source, fault):
    with pytest.raises(EngineError, match=re.escape(fault)):
        template(source).encode([user("<hi>")])


def test_what_is_no_conversation_is_refused(chat):
    loop = []
    loop.append(loop)
    for messages in [], ["hi"], [user(object())], [user(loop)]:
        with pytest.raises(EngineError, match=r"conversation|message"):
            chat.encode(messages)
    with pytest.raises(EngineError, match="no text to continue"):
        chat.encode([assistant(None)], continue_last=True)
    with pytest.raises(ModelFileError, match="has no chat template"):
        ChatTemplate(Metadata({}), TOKENIZER)


def test_a_long_message_is_no_runaway(chat):
    assert len(chat.encode([user("<s>" + "the " * 400_000)]).tokens) > 400_000


def test_the_child_is_replaced_if_it_dies_and_ends_with_the_template():
    before = set(psutil.Process().children())
    own = template("x")
    (child,) = set(psutil.Process().children()) - before
    child.kill()
    own._sandbox._child.process.wait()
    assert text(own.encode([user("")])) == "x"
    del own
    gc.collect()
    assert set(psutil.Process().children()) <= before


def test_plain_text_reaches_a_template_that_reads_only_parts():
    parts_only = template(
        "{% for message in messages %}{% for part in message['content'] %}"
        "{% if part['type'] == 'text' %}{{ part['text'] }}{% elif part['type'] == 'image' %}[INST]"
        "{% endif %}{% endfor %}{% endfor %}"
    )
    prompt = parts_only.encode([user("the user"), assistant(" and")], continue_last=True)
    assert TOKENIZER.decode(prompt.tokens) == "the user and"
