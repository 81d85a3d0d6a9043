"""Has each family's real chat template write replies, which must parse and fit their grammars.

    python -m benchmarks.accuracy_replies LLAMA_CPP_FOLDER TRL_FOLDER

A template writes a reply as its model was trained to. Each runs in a small vocabulary with its own
tokens added, and Gemma 4's in the real one. An agent's history must then reach the prompt whole, in
the model's own format, and so must its pictures. The templates that stand in for Ollama's pass the
same checks, and must write what the real ones do.
"""

import argparse
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine_ext import JsonFormat, Prompter, ReplyRequest, Tool, ToolOffer
from engine_ext.text import templates
from engine_ext.weights.model_file import open_model
from tests.support import families

TEMPLATES = [
    "google-gemma-4-31B-it",
    "google-gemma-2-2b-it",
    "openai-gpt-oss-120b",
    "muse-glimmer",
    "mistralai-Ministral-3-14B-Reasoning-2512",
    "Mistral-Small-3.2-24B-Instruct-2506",
    "unsloth-mistral-Devstral-Small-2507",
    "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16",
    "NVIDIA-Nemotron-Nano-v2",
    "GLM-4.7-Flash",
    "LFM2-8B-A1B",
    "LFM2.5-8B-A1B",
    "LFM2.5-Instruct",
    "ibm-granite-granite-4.0",
    "ibm-granite-granite-4.1",
    "microsoft-Phi-3.5-mini-instruct",
    "Qwen-Qwen3-0.6B",
    "Qwen3-Coder",
]
TRL_TEMPLATES = [
    "gemma3",
    "gemma4_v5",
    "gemma4_v10",
    "lfm2_v2",
    "lfm2_2_5_v5",
    "mistral_medium_3_5_v2",
    "muse_glimmer_v2",
    "nemotron_3_5_lightning",
    "nemotron_3_super",
    "phi4",
    "phi4_mini",
    "qwen3_coder_next",
    "qwen3_instruct_2507",
    "qwen3_thinking_2507",
    "qwen3_vl",
]
PICTURE_TOKENS = {
    "gemma3": "<start_of_image>",
    "gemma4_v5": "<|image|>",
    "gemma4_v10": "<|image|>",
    "qwen3_vl": "<|image_pad|>",
    "google-gemma-4-31B-it": "<|image|>",
    "muse-glimmer": "<|patch|>",
    "mistralai-Ministral-3-14B-Reasoning-2512": "[IMG]",
    "Mistral-Small-3.2-24B-Instruct-2506": "[IMG]",
    "LFM2.5-8B-A1B": "<image>",
}
STAND_INS = {
    "gemma3": "gemma3",
    "gemma4": "gemma4_v10",
    "glm": "GLM-4.7-Flash",
    "gpt-oss": "openai-gpt-oss-120b",
    "mistral3": "mistralai-Ministral-3-14B-Reasoning-2512",
}
STOP = {"type": "object", "properties": {"at": {"type": "number"}, "name": {"type": "string"}}}
PROPERTIES = {
    "place": {"type": "string", "description": "Where."},
    "days": {"type": "integer", "enum": [1, 2], "default": 1},
    "code": {"type": "string"},
    "metric": {"type": "boolean"},
    "stops": {"type": "array", "items": STOP},
}
ARGUMENTS = {
    "place": 'Zürich, {"a": <b>} 東京',
    "days": 2,
    "code": "5",
    "metric": True,
    "stops": [{"at": -1.5, "name": "x"}, {}],
}
TOOLS = (
    Tool("get_weather", "The weather.", {"type": "object", "properties": PROPERTIES}),
    Tool("clock", "The time.", {"type": "object", "properties": {}}),
)
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Weather?"}]
THINKING = {"enable_thinking": True}


def reply(content: str, *calls: tuple[str, Any], thought: str = "I ponder.") -> dict[str, Any]:
    made = [
        {"id": f"toolu_{name}", "type": "function", "function": {"name": name, "arguments": given}}
        for name, given in calls
    ]
    return {"role": "assistant", "content": content, "reasoning_content": thought} | (
        {"tool_calls": made} if made else {}
    )


def reply_faults(prompter: Prompter) -> Iterator[str]:
    weather, clock = ("get_weather", ARGUMENTS), ("clock", dict[str, Any]())
    cases = [
        ("an answer", reply("Rain, 1 < 2."), ToolOffer(TOOLS, held=True), None),
        ("JSON", reply('{"at": 1, "name": "é"}'), None, JsonFormat(STOP)),
        ("a held call", reply("", weather), ToolOffer(TOOLS, held=True), None),
        ("a forced call", reply("", clock), ToolOffer(TOOLS, TOOLS), None),
        ("two calls", reply("", weather, clock), ToolOffer(TOOLS), None),
    ]
    for name, message, offer, answer in cases:
        request = ReplyRequest(ASKED, variables=THINKING, tools=offer, format=answer)
        tokens = families.as_the_template_writes(prompter, request, message)
        prepared, text = prompter.prepare(request), prompter.tokenizer.decode(tokens)
        if prepared.prompt.opens_reasoning and prepared.layout.close_tag not in text:
            text = f"I ponder.{prepared.layout.closing}{text}"  # which its template leaves out
            text = text.replace("\n<SPECIAL_12>", "<SPECIAL_12>")
            tokens = prompter.tokenizer.encode(text)
        thought, said, calls = families.read_reply(prompter, request, tokens)
        made = [tuple(x["function"].values()) for x in message.get("tool_calls", ())]
        expected = [each for each in made if each[0] in text]  # gpt-oss makes one call a reply
        parsed = [(called, json.loads(given)) for called, given in calls]
        if (thought, said.strip(), parsed) != (
            "I ponder." if "ponder" in text else "",
            message["content"],
            expected,
        ) or bool(made) != bool(parsed):
            yield f"{name} is read as {(thought, said, calls)}: {text!r}"
        if constraint := prepared.constraint:
            count = families.allowed(constraint, tokens, prompter.tokenizer.size)
            if count < len(tokens):
                passed = prompter.tokenizer.decode(tokens[:count])
                yield f"{name} leaves the grammar after {passed!r}: {text!r}"


def asked(content: Any) -> dict[str, Any]:
    return {"role": "user", "content": content}


def agents_history(thought: str = "I ponder.") -> list[dict[str, Any]]:
    def turn(number: int) -> list[dict[str, Any]]:
        calls = (
            ("get_weather", ARGUMENTS | {"place": f"Place{number}"}),
            ("clock", dict[str, Any]()),
        )
        results = [
            {"role": "tool", "tool_call_id": f"toolu_{name}", "content": f"Result{number}{name}"}
            for name, _ in calls
        ]
        return [reply(f"Text{number}", *calls, thought=thought), *results]

    answer = reply("Text0", thought=thought)
    return [*ASKED, *turn(1), answer, asked("More"), *turn(2), asked("Stop"), *turn(3)]


def written(prompter: Prompter, request: ReplyRequest) -> str:
    return prompter.tokenizer.decode(prompter.prompt(request).tokens)


def history_faults(prompter: Prompter) -> Iterator[str]:
    request = ReplyRequest(agents_history(), variables=THINKING, tools=ToolOffer(TOOLS))
    text = written(prompter, request)
    kinds = ("Text{}", "Place{}", "Result{}get_weather", "Result{}clock")
    if lost := [word for n in (1, 2, 3) for x in kinds if (word := x.format(n)) not in text]:
        yield f"the history loses {lost}"
    own = prompter.prepare(request).tool_format.opening
    if '<tool_call>\n{"name"' in text and own != "<tool_call>":
        yield "the history has calls in another format"


def picture_faults(prompter: Prompter, token: str) -> Iterator[str]:
    shown = [{"type": "image"}, {"type": "text", "text": "Look"}, {"type": "image"}]
    result = {"role": "tool", "tool_call_id": "toolu_clock", "content": shown}
    messages = [ASKED[0], asked(shown), reply("", ("clock", {})), result]
    text = written(prompter, ReplyRequest(messages, tools=ToolOffer(TOOLS)))
    if (text.count(token), text.count("Look")) != (4, 2):
        yield f"pictures are lost: {text!r}"


def differences(name: str, ours: Prompter, theirs: Prompter) -> Iterator[str]:
    """The tool is a flat one, since ours say more of nested schemas than the real ones."""
    unit = {"type": "string", "enum": ["c", "f"], "description": "The unit."}
    flat = {"unit": unit, "tags": {"type": "array", "items": {"type": "string"}}}
    flat |= {key: PROPERTIES[key] for key in ("place", "metric")}
    schema = {"type": "object", "properties": flat, "required": ["place"]}
    tools = ToolOffer((Tool("get_weather", "The weather.", schema), TOOLS[1]))
    history = agents_history("" if name == "mistral3" else "I ponder.")  # Ollama's do not think
    talks = [(history[:count], tools) for count in (2, 5, 7, 10, len(history))]
    talk = [*ASKED, reply("Rain.", thought=""), asked("More")]
    cases = [(talk, None), *talks]
    for (messages, offer), thinks in itertools.product(cases, (True, False)):
        request = ReplyRequest(messages, variables={"enable_thinking": thinks}, tools=offer)
        mine, real = (written(each, request) for each in (ours, theirs))
        if mine != real:
            at = next(n for n, (a, b) in enumerate(itertools.zip_longest(mine, real)) if a != b)
            yield f"after {mine[:at][-40:]!r} it has {mine[at:][:40]!r} for {real[at:][:40]!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("llama_cpp", type=Path, help="llama.cpp's source folder")
    parser.add_argument("trl", type=Path, help="the folder of the trl package")
    args = parser.parse_args()
    folder = args.llama_cpp / "models"
    paths = {each: folder / "templates" / f"{each}.jinja" for each in TEMPLATES}
    paths |= {each: args.trl / "chat_templates" / f"{each}.jinja" for each in TRL_TEMPLATES}
    gemma = open_model(folder / "ggml-vocab-gemma-4.gguf").metadata

    def prompter_of(name: str, own: Path | None = None) -> Prompter:
        source = (own or paths[name]).read_text("utf-8")
        keys = (
            {key: gemma[key] for key in gemma}
            if name.startswith(("google-gemma-4", "gemma4"))
            else None
        )
        return families.prompter_for(families.metadata_with(source, keys))

    def passes(name: str, own: Path | None = None) -> bool:
        prompter = prompter_of(name, own)
        faults = [*reply_faults(prompter), *history_faults(prompter)]
        faults += picture_faults(prompter, PICTURE_TOKENS[name]) if name in PICTURE_TOKENS else ()
        faults += differences(own.stem, prompter, prompter_of(name)) if own else ()
        print(own.name if own else name, *(faults or ["passes"]), sep="\n    ")
        return not faults

    real = list(map(passes, paths))
    ours = [passes(name, templates.FOLDER / f"{own}.jinja") for own, name in STAND_INS.items()]
    print(
        f"{sum(real)} of {len(real)} real templates pass, and {sum(ours)} of {len(ours)} of ours."
    )
    sys.exit(not all(real + ours))


if __name__ == "__main__":
    main()
