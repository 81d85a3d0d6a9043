"""Small chat templates in each family's format, and a model's side of a turn without a model."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from engine_ext import OutputParser, Prompter
from engine_ext.events import CallArguments, CallStarted, ReplyText
from engine_ext.text.template import ChatTemplate
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.metadata import Metadata
from tests.support.vocabularies import byte_level_keys

_TOOLS = "{% if tools %}{{ tools | tojson }}{% endif %}"
_EACH_CALL = "{% for c in m.tool_calls or [] %}{% set f = c.function %}"
_EACH_ARGUMENT = "{% for k, v in f.arguments.items() %}"
_BARE = "{{ v if v is string else v | tojson }}"

# Each has its family's markup, and those of its real template's habits that we work around.
TEMPLATES = {
    "gpt-oss": (
        "<|start|>system<|message|>Reasoning: {{ reasoning_effort or 'medium' }}"
        f"{_TOOLS}<|end|>"
        "{% set seen = namespace(name='') %}{% for m in messages %}<|start|>"
        "{% if m.role == 'tool' %}functions.{{ seen.name or raise_exception('No call.') }}"
        " to=assistant<|channel|>commentary<|message|>{{ m.content }}<|end|>"
        "{% elif m.role != 'assistant' %}{{ m.role }}<|message|>{{ m.content }}<|end|>"
        "{% else %}assistant{% if m.thinking %}<|channel|>analysis<|message|>{{ m.thinking }}"
        "<|end|><|start|>assistant{% endif %}"
        "{% if m.tool_calls %}{% set f = m.tool_calls[0].function %}{% set seen.name = f.name %}"
        " to=functions.{{ f.name }}<|channel|>commentary json<|message|>"
        "{{ f.arguments | tojson }}<|call|>"
        "{% else %}<|channel|>final<|message|>{{ m.content }}"
        "{{ '<|return|>' if loop.last else '<|end|>' }}{% endif %}{% endif %}{% endfor %}"
        "{{ '<|start|>assistant' if add_generation_prompt }}"
    ),
    "muse": (
        f"<|start|>system<|message|>Strength: {{{{ reasoning_strength }}}}{_TOOLS}<|eot|>"
        "{% for m in messages %}<|start|>{{ m.role }}"
        "{% if m.reasoning_content %} to=self<|message|>{{ m.reasoning_content }}<|eom|>"
        f"<|start|>assistant{{% endif %}}{_EACH_CALL} to={{{{ f.name }}}}<|message|>"
        '<atem:function_calls>\n<atem:invoke name="{{ f.name }}">\n'
        f'{_EACH_ARGUMENT}<atem:parameter name="{{{{ k }}}}">{_BARE}</atem:parameter>\n'
        "{% endfor %}</atem:invoke>\n</atem:function_calls>"
        "{{ '<|eot|>' if loop.last else '<|eom|><|start|>assistant' }}"
        "{% else %}{{ ' to=user' if m.role == 'assistant' }}<|message|>{{ m.content }}"
        "{{ '<|eom|>' if m.end_turn is false else '<|eot|>' }}{% endfor %}{% endfor %}"
        "{{ '<|start|>assistant' if add_generation_prompt }}"
    ),
    "gemma4": (
        '{% macro spell(v) %}{% if v is string %}<|"|>{{ v }}<|"|>{% elif v is mapping %}'
        "{{ '{' }}{% for k, x in v | dictsort %}{{ k }}:{{ spell(x) }}{{ ',' if not loop.last }}"
        "{% endfor %}}{% elif v is sequence %}[{% for x in v %}{{ spell(x) }}"
        "{{ ',' if not loop.last }}{% endfor %}]{% else %}{{ v | tojson }}{% endif %}{% endmacro %}"
        f"<|turn>system\n{{{{ '<|think|>' if enable_thinking }}}}{_TOOLS}<turn|>"
        "{% for m in messages %}<|turn>{{ m.role }}\n"
        "{% if m.reasoning_content %}<|channel>thought\n{{ m.reasoning_content }}\n<channel|>"
        f"{{% endif %}}{_EACH_CALL}<|tool_call>call:{{{{ f.name }}}}{{{{ spell(f.arguments) }}}}"
        "<tool_call|>{{ '<|tool_response>' if loop.last }}{% else %}{{ m.content }}<turn|>"
        "{% endfor %}{% endfor %}{{ '<|turn>assistant\\n' if add_generation_prompt }}"
    ),
    "mistral": (
        f"{_TOOLS}{{% for m in messages %}}"
        "{% if m.role == 'user' and not loop.first and loop.previtem.role == 'tool' %}"
        "{{ raise_exception('Roles must alternate.') }}"
        "{% elif m.role != 'assistant' %}[INST]{{ m.content }}[/INST]{% else %}"
        "{% for part in ([{'text': m.content}] if m.content is string else m.content) %}"
        "{{ '[THINK]' + part.thinking + '[/THINK]' if part.thinking else part.text }}{% endfor %}"
        f"{_EACH_CALL}[TOOL_CALLS]{{{{ f.name }}}}[ARGS]{{{{ f.arguments | tojson }}}}"
        "{% endfor %}</s>{% endif %}{% endfor %}"
    ),
    "glm": (
        f"{_TOOLS}{{% for m in messages %}}<|im_start|>{{{{ m.role }}}}"
        "{% if m.role == 'assistant' %}<think>{{ m.reasoning_content }}</think>{% endif %}"
        f"{{{{ m.content }}}}{_EACH_CALL}<tool_call>{{{{ f.name }}}}{_EACH_ARGUMENT}"
        f"<arg_key>{{{{ k }}}}</arg_key><arg_value>{_BARE}</arg_value>{{% endfor %}}</tool_call>"
        "{% endfor %}<|im_end|>{% endfor %}"
        "{{ '<|im_start|>assistant<think>' if add_generation_prompt }}"
    ),
    "lfm2": (
        f"List of tools: {_TOOLS}{{% for m in messages %}}<|im_start|>{{{{ m.role }}}}\n"
        "{{ m.content }}<|im_end|>{% endfor %}"
        "{{ '<|im_start|>assistant\\n' if add_generation_prompt }}"
    ),
}

_CONTROL = re.compile(
    r"<\|\w+\|>|\[/?[A-Z_]{3,}\]|<(?:start|end)_of_\w+>|<\|turn>|<turn\|>|<SPECIAL_\d+>"
)
_TAG = re.compile(r'<\|(?:\w+|"\|)>|<\w+\|>|</?(?:tool_call|arg_key|arg_value)>')


def metadata_with(template: str, keys: dict | None = None) -> Metadata:
    """The template, and a vocabulary to which the tokens that it spells are added."""
    keys = dict(keys or byte_level_keys())
    tokens, types = list(keys["tokenizer.ggml.tokens"]), keys["tokenizer.ggml.token_type"]
    spelt = template + "<tool_call></tool_call><|constrain|><|tool_call_start|><|tool_call_end|>"
    control = sorted(set(_CONTROL.findall(spelt)).difference(tokens))
    tags = sorted(set(_TAG.findall(spelt)).difference(tokens, control))
    keys["tokenizer.ggml.tokens"] = [*tokens, *control, *tags]
    keys["tokenizer.ggml.token_type"] = np.int32([*types, *[3] * len(control), *[4] * len(tags)])
    return Metadata(keys | {"tokenizer.chat_template": template})


def prompter_for(metadata: Metadata, sandbox=None) -> Prompter:
    tokenizer = Tokenizer(metadata)
    template = ChatTemplate(metadata, tokenizer, sandbox)
    engine = SimpleNamespace(
        file=SimpleNamespace(metadata=metadata),
        tokenizer=tokenizer,
        template=template,
        prompt=template.encode,
        context=1 << 20,
    )
    return Prompter(engine)


def as_the_template_writes(prompter, request, reply) -> list[int]:
    """The tokens of the message `reply`, from the prompt's end through the token that ends it."""
    prepared, tokenizer = prompter.prepare(request), prompter.tokenizer
    variables = {**request.variables, "add_generation_prompt": False}
    whole = replace(request, messages=[*request.messages, reply], variables=variables)
    start, text = map(tokenizer.decode, (prepared.prompt.tokens, prompter.prompt(whole).tokens))
    assert text.startswith(start), (start[-100:], text[len(start) - 100 :])
    tokens = tokenizer.encode(text[len(start) :])
    end = next((at for at, each in enumerate(tokens) if each in prepared.end_ids), None)
    return [*tokens, min(prepared.end_ids)] if end is None else tokens[: end + 1]


def allowed(constraint, tokens, size) -> int:
    """How many of the tokens pass."""
    for count, token in enumerate(tokens):
        constraint.restrict(logits := np.zeros(size, np.float32))
        if logits[token]:
            return count
        constraint.accept(token)
    return len(tokens)


def read_reply(prompter, request, tokens, cut_short=False) -> tuple[str, str, list]:
    """Its reasoning, its answer, and each call's name with the text of its arguments."""
    prepared = prompter.prepare(request)
    parser = OutputParser(request, prepared, prompter.tokenizer, ())
    events = [x for each in tokens if each not in prepared.end_ids for x in parser.push(each, 0)]
    reasoning, answer, calls = "", "", []
    for event in [*events, *parser.flush(cut_short)]:
        match event:
            case ReplyText(thought, said):
                reasoning, answer = reasoning + thought, answer + said
            case CallStarted(name):
                calls.append((name, ""))
            case CallArguments(text):
                calls[-1] = calls[-1][0], calls[-1][1] + text
    return reasoning, answer, calls
