import pytest

from engine_ext.text.tools.json_calls import GRANITE, HERMES, LLAMA
from engine_ext.text.tools.offer import Tool
from engine_ext.text.tools.tagged_calls import TAGGED
from engine_ext.text.tools.teaching import ToolTeaching

# The parts of each family's template that tell it from the others.
SIGNS = {
    TAGGED: "tools tool_calls '<tool_call>\\n<function=' '<parameter='",
    HERMES: 'tools tool_calls "<tool_call>\\n{\\"name\\": , \\"arguments\\":"',
    GRANITE: "tools <|start_of_role|> <|tool_call|>",
    LLAMA: "tools tool_calls <|start_header_id|>ipython '\"parameters\": '",
}
TOOLS = [Tool("f", "Does it.", {"type": "object"})]
CALLS = [{"function": {"name": "f", "arguments": {"n": n}}} for n in (1, 2)]
TALK = [
    {"role": "system", "content": "Rules."},
    {"role": "user", "content": "Go."},
    {"role": "assistant", "content": "", "tool_calls": CALLS},
    {"role": "tool", "content": "A"},
    {"role": "tool", "content": "B"},
]


@pytest.mark.parametrize("tool_format", SIGNS)
def test_a_template_that_knows_tools_is_given_them_and_names_the_tool_format(tool_format):
    teaching = ToolTeaching(SIGNS[tool_format])
    messages, variables = teaching.fit(TALK, TOOLS)
    assert teaching.tool_format is tool_format
    assert variables["tools"][0]["function"]["name"] == "f"
    assert messages[:2] + messages[-2:] == TALK[:2] + TALK[-2:]


def test_earlier_calls_are_put_as_each_template_can_take_them():
    turns = {each: ToolTeaching(SIGNS[each]).fit(TALK, TOOLS)[0][2:-2] for each in SIGNS}
    assert turns[TAGGED] == turns[HERMES] == [TALK[2]]
    assert [turn["tool_calls"] for turn in turns[LLAMA]] == [CALLS[:1], CALLS[1:]]
    calls = '[{"name": "f", "arguments": {"n": 1}}, {"name": "f", "arguments": {"n": 2}}]'
    assert turns[GRANITE] == [{"role": "assistant", "content": f"<|tool_call|>{calls}"}]


def test_a_template_without_tools_is_taught_in_plain_alternating_messages():
    (system, question, turn, results), variables = ToolTeaching("messages").fit(TALK, TOOLS)
    assert (question, variables) == (TALK[1], {})
    assert system["content"].startswith("Rules.\n\n")
    assert "Does it." in system["content"]
    assert turn["content"].count('<tool_call>\n{"name": "f"') == 2
    assert results["role"] == "user"
    assert results["content"] == "\n\n".join(
        f"<tool_response>\n{x}\n</tool_response>" for x in "AB"
    )
