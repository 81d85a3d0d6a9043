"""Has each family's real chat template write replies, which must parse and fit their grammars.

    python -m benchmarks.accuracy_replies LLAMA_CPP_FOLDER

A template writes a reply as its model was trained to. Each runs in a small vocabulary with its own
tokens added, and Gemma 4's in the real one. An agent's history must then reach the prompt whole, in
the model's own format.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine_ext import JsonFormat, Prompter, ReplyRequest, Tool, ToolOffer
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


def history_faults(prompter: Prompter) -> Iterator[str]:
    def turn(number: int) -> list[dict[str, Any]]:
        calls = ("get_weather", {"place": f"Place{number}"}), ("clock", dict[str, Any]())
        results = [
            {"role": "tool", "tool_call_id": f"toolu_{name}", "content": f"Result{number}{name}"}
            for name, _ in calls
        ]
        return [reply(f"Text{number}", *calls), *results]

    def asked(text: str) -> dict[str, str]:
        return {"role": "user", "content": text}

    messages = [*ASKED, *turn(1), reply("Text0"), asked("More"), *turn(2), asked("Stop"), *turn(3)]
    request = ReplyRequest(messages, variables=THINKING, tools=ToolOffer(TOOLS))
    text = prompter.tokenizer.decode(prompter.prompt(request).tokens)
    kinds = ("Text{}", "Place{}", "Result{}get_weather", "Result{}clock")
    if lost := [word for n in (1, 2, 3) for x in kinds if (word := x.format(n)) not in text]:
        yield f"the history loses {lost}"
    own = prompter.prepare(request).tool_format.opening
    if '<tool_call>\n{"name"' in text and own != "<tool_call>":
        yield "the history has calls in another format"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("llama_cpp", type=Path, help="llama.cpp's source folder")
    folder, failed = parser.parse_args().llama_cpp / "models", 0
    gemma = open_model(folder / "ggml-vocab-gemma-4.gguf").metadata
    for name in TEMPLATES:
        source = (folder / "templates" / f"{name}.jinja").read_text("utf-8")
        keys = {key: gemma[key] for key in gemma} if "gemma-4" in name else None
        prompter = families.prompter_for(families.metadata_with(source, keys))
        faults = [*reply_faults(prompter), *history_faults(prompter)]
        print(name, *(faults or ["passes"]), sep="\n    ")
        failed += bool(faults)
    print(f"{len(TEMPLATES) - failed} of {len(TEMPLATES)} templates pass.")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
