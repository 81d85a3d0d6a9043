"""The commands and their flags. Those of the engine and the sampler come from their options."""

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from app.api import settings as api
from app.api.agents import AGENTS
from app.documents.encodings import ENCODINGS
from app.errors import AppError
from app.tools.options import BUILT_IN, MAX_STEPS
from engine_ext import Adapter, EngineError, EngineOptions, Option, SamplingParams

_AddCommand = Callable[[str, str], ArgumentParser]
_MAX_TOKENS = 1 << 20
_MCP_HELP = "Start the servers in this file of mcpServers JSON. May be repeated."

_BENCH = [
    Option(name, int, default, label, f"{help} Default: {default}.", (), lowest, highest)
    for name, default, label, help, lowest, highest in [
        ("prompt_tokens", 512, "The prompt's length", "How many tokens to read.", 0, _MAX_TOKENS),
        ("gen_tokens", 128, "The reply's length", "How many tokens to decode.", 0, _MAX_TOKENS),
        ("depth", 0, "The depth", "How many tokens are in the cache beforehand.", 0, _MAX_TOKENS),
        ("window", 1, "The window", "How many tokens each decode step takes.", 1, 8),
        ("sequences", 1, "The number of sequences", "How many to decode at once.", 1, 64),
        ("repeats", 3, "The number of repeats", "How often to measure.", 1, 1000),
    ]
]
_CHUNK = Option("chunk", int, None, "The chunk", "Feed this many at a time.", (), 1, _MAX_TOKENS)
_MONITOR = [
    Option("samples", int, None, "The number of samples", "End after this many.", (), 1, 1 << 30),
    Option("interval", float, 1.0, "The interval", "Seconds apart. Default: 1.", (), 0.2, 60),
]


class UsageError(AppError):
    """The command line itself is wrong."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        cause = message[0].upper() + message[1:].rstrip(".")
        raise UsageError(f"{cause}; see `{self.prog} --help`.")


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _Parser(
        prog="arclight",
        description="Chat with large models on your own PC. With no command, opens the window.",
        allow_abbrev=False,
    )
    parser.add_argument("--tray", action="store_true", help="Start without showing the window.")
    _add_engine_options(parser)
    command = _subcommands(parser, "command", required=False)
    _declare_chat(_model_command(command("chat", "Chat in the terminal.")))
    _declare_chats(command("chats", "List, export, import and delete the window's conversations."))
    _declare_mcp(command("mcp", "Look at MCP servers."))
    _declare_read(command("read", "Print the text that a model would get of a document."))
    _declare_serve(command("serve", "Serve the OpenAI, Anthropic and Ollama APIs."))
    _declare_connect(command("connect", "Print the settings with which an agent uses the API."))
    _declare_models(command("models", "Manage the library of models."))
    _add_json(_model_command(command("plan", "Say where a model would go in memory, and why.")))
    _declare_bench(_model_command(command("bench", "Measure a model's speed.")))
    _declare_compare(command("compare", "Measure how often two quants pick the same token."))
    _declare_logits(_model_command(command("logits", "Write the logits after each token.")))
    _add_model(command("tokenize", "Print the token ids of standard input, as JSON."))
    _add_json(command("devices", "List the devices that can run a model."))
    _declare_monitor(command("monitor", "Print the hardware's readings."))
    _declare_doctor(command("doctor", "Test each device, and print a report to attach to a bug."))
    return parser.parse_args(argv)


def engine_options(arguments: Namespace) -> dict[str, Any]:
    """The fields of `EngineOptions` that the user gave."""
    adapters = {"lora": arguments.lora} if "lora" in arguments else {}
    return _given(arguments, EngineOptions.options()) | adapters


def sampling_options(arguments: Namespace) -> dict[str, Any]:
    """The fields of `SamplingParams` that the user gave."""
    stop = {"stop": tuple(arguments.stop)} if arguments.stop else {}
    return _given(arguments, SamplingParams.options()) | stop


def bench_options(arguments: Namespace) -> dict[str, Any]:
    """Every argument of `bench`, given or not."""
    return {option.name: option.default for option in _BENCH} | _given(arguments, _BENCH)


def _given(arguments: Namespace, options: list[Option]) -> dict[str, Any]:
    return {each.name: getattr(arguments, each.name) for each in options if each.name in arguments}


def _declare_chat(parser: ArgumentParser) -> None:
    add_text = partial(parser.add_argument, type=_text, metavar="TEXT")
    add_text("--prompt", help="Answer this and exit. Without it, each line read is a message.")
    parser.add_argument(
        "--image",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="A picture to send with the first message. May be repeated.",
    )
    parser.add_argument(
        "--attach",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="Files and folders to answer from. What does not fit the context is searched.",
    )
    parser.add_argument(
        "--remote",
        metavar="URL",
        help="MODEL is one of this server's. Its key is read from ARCLIGHT_REMOTE_KEY.",
    )
    add_text("--system", help="The system prompt.")
    add_text("--stop", action="append", help="End the reply before this text. May be repeated.")
    _add_options(parser, "sampling (the defaults are the model's own)", SamplingParams.options())
    _declare_tools(parser)


def _declare_tools(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("tools")
    add_list = partial(group.add_argument, action="append", default=[])
    add_list("--mcp", type=Path, metavar="FILE", help=_MCP_HELP)
    add_list("--builtin", choices=BUILT_IN, help="Offer a built-in tool. May be repeated.")
    add_list(
        "--allow-tool",
        type=_text,
        metavar="NAME",
        help="Run this tool, or SERVER/NAME, without asking. May be repeated.",
    )
    group.add_argument(
        "--tool-choice",
        choices=("auto", "required"),
        default="auto",
        help="With required, the first step of each turn is a call.",
    )
    group.add_argument(
        "--max-steps",
        type=partial(_value, MAX_STEPS),
        default=MAX_STEPS.default,
        metavar="N",
        help=f"{MAX_STEPS.help} Default: {MAX_STEPS.default}.",
    )


def _declare_mcp(parser: ArgumentParser) -> None:
    listed = _subcommands(parser, "action", required=True)("list", "List the servers' tools.")
    listed.add_argument(
        "--mcp", type=Path, action="append", required=True, metavar="FILE", help=_MCP_HELP
    )
    _add_json(listed)


def _declare_chats(parser: ArgumentParser) -> None:
    action = _subcommands(parser, "action", required=True)
    _add_json(action("list", "List the conversations: pinned ones, then the latest first."))
    export = action("export", "Write a conversation to a file, or all of them to a folder.")
    which = export.add_mutually_exclusive_group(required=True)
    which.add_argument("id", metavar="ID", nargs="?", type=_text)
    which.add_argument("--all", action="store_true", help="Each to ID.json in the folder.")
    export.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="PATH",
        help="The file, which gets Markdown if it ends in .md and else JSON, or the folder.",
    )
    imported = action("import", "Add those of Arclight, ChatGPT, LM Studio or Jan, and print ids.")
    imported.add_argument("file", metavar="FILE", type=Path, help="Or a folder of them.")
    delete = action("delete", "Delete conversations for good, from the backups too.")
    delete.add_argument("ids", metavar="ID", nargs="+", type=_text)


def _declare_read(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument(
        "--encoding",
        choices=ENCODINGS,
        metavar="NAME",
        help=f"Read it as plain text in one of: {', '.join(ENCODINGS)}.",
    )


def _declare_serve(parser: ArgumentParser) -> None:
    _add_model(parser, default="the one that the window used last, or else the library's first")
    for option, name in (api.HOST, "H"), (api.PORT, "P"):
        parser.add_argument(
            f"--{option.name}",
            type=partial(_value, option),
            default=option.default,
            metavar=name,
            help=f"{option.help} Default: {option.default}.",
        )
    parser.add_argument(
        "--api-key", metavar="K", help=f"{api.API_KEY.help} Default: ARCLIGHT_API_KEY."
    )
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="Let a web page, such as http://localhost:3000, call it. May be repeated.",
    )
    parser.add_argument("--allow-switching", action="store_true", help=api.SWITCHING_HELP)
    parser.add_argument("--ollama-port", action="store_true", help=api.OLLAMA_PORT_HELP)
    _add_engine_options(parser)


def _declare_connect(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", choices=AGENTS, help=f"{', '.join(AGENTS)}.")
    usual = "Default: the API page's if that is on, or else that of `serve`."
    parser.add_argument("--host", metavar="H", help=f"The server's address. {usual}")
    parser.add_argument("--port", type=partial(_value, api.PORT), metavar="P", help="Its port.")
    parser.add_argument("--api-key", metavar="K", help="Its key. Default: ARCLIGHT_API_KEY.")
    _add_json(parser)


def _declare_models(parser: ArgumentParser) -> None:
    action = _subcommands(parser, "action", required=True)
    _add_json(action("list", "List the library."))
    catalogue = action("catalogue", "List the suggested models, and how each would run here.")
    _add_json(catalogue)
    search = action("search", "Search the Hugging Face hub for GGUF models.")
    search.add_argument("words", metavar="WORD", nargs="+", type=_text)
    show = action("show", "List a repository's quants, and say how one of them would run.")
    pull = action("pull", "Fetch a model from the Hugging Face hub, or go on fetching it.")
    for each in show, pull:
        each.add_argument("repository", metavar="REPO", help="owner/name[:QUANT], or a link.")
    for each in catalogue, show:
        _add_options(each, "engine options to plan with", EngineOptions.options())
    pull.add_argument(
        "--quant",
        metavar="Q",
        help="One of the repository's GGUF quants, or F16, Q8_0 or Q4_0 to convert safetensors to. "
        "Default: Q8_0.",
    )
    pull.add_argument("--anyway", action="store_true", help="Also if it does not fit on this PC.")
    add = action("add", "Use a GGUF file or a folder of them in place, or import safetensors.")
    add.add_argument("path", metavar="PATH", type=Path)
    add.add_argument("--quant", metavar="Q", help="For safetensors: F16, Q8_0 (default) or Q4_0.")
    find = action("find", "List the models that LM Studio, Ollama and the hub's cache have.")
    find.add_argument("--add", action="store_true", help="Add them to the library, in place.")
    remove = action("remove", "Forget a model, and delete its files if Arclight made them.")
    remove.add_argument("name", metavar="NAME", help="Or the REPO of an unfinished download.")
    folder = action("folder", "Print the folder that downloads go to, or choose another.")
    folder.add_argument("path", metavar="PATH", type=Path, nargs="?")


def _declare_bench(parser: ArgumentParser) -> None:
    _add_options(parser, "what to measure", _BENCH)
    _add_json(parser)


def _declare_compare(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="The model to measure against, as for `chat`.")
    parser.add_argument("second", metavar="B", help="Another with the same vocabulary.")
    parser.add_argument(
        "--text", type=Path, required=True, metavar="FILE", help="A document; - is standard input."
    )
    _add_json(parser)
    _add_engine_options(parser)


def _declare_logits(parser: ArgumentParser) -> None:
    add_file = partial(parser.add_argument, type=Path, required=True)
    add_file("--tokens", metavar="FILE", help="Ids, separated by whitespace; - is standard input.")
    add_file("--out", metavar="FILE.npy", help="Receives float32 [tokens, vocabulary].")
    add_file(
        "--image",
        metavar="FILE",
        required=False,
        help="A picture, which fills its pad ids among the tokens.",
    )
    parser.add_argument("--chunk", type=partial(_value, _CHUNK), metavar="N", help=_CHUNK.help)
    add_file(
        "--mtp-out",
        required=False,
        metavar="FILE.npy",
        help="Receives the draft head's logits: row t is its guess at token t + 2.",
    )


def _declare_monitor(parser: ArgumentParser) -> None:
    _add_options(parser, "sampling", _MONITOR)
    parser.set_defaults(**{option.name: option.default for option in _MONITOR})
    parser.add_argument("--sysfs-root", type=Path, metavar="DIR", help="Read this for /sys.")
    _add_json(parser)


def _subcommands(parser: ArgumentParser, name: str, *, required: bool) -> _AddCommand:
    group = parser.add_subparsers(dest=name, metavar=name.upper(), required=required)
    return lambda word, help: group.add_parser(
        word, help=help, description=help, allow_abbrev=False
    )


def _model_command(parser: ArgumentParser) -> ArgumentParser:
    _add_model(parser)
    _add_engine_options(parser)
    return parser


def _add_model(parser: ArgumentParser, default: str = "") -> None:
    parser.add_argument(
        "model",
        nargs="?" if default else None,
        metavar="MODEL",
        help="A GGUF file, a name in the library or a hub repository."
        + (default and f" Default: {default}."),
    )


def _declare_doctor(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bench",
        action="store_true",
        help="Add a two-minute benchmark on synthetic models, and leave out all that names you.",
    )
    _add_json(parser)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON.")


def _add_engine_options(parser: ArgumentParser) -> None:
    _add_options(parser, "engine options", EngineOptions.options()).add_argument(
        "--lora",
        type=_adapter,
        action="append",
        default=SUPPRESS,
        metavar="FILE[:SCALE]",
        help="A LoRA adapter in GGUF, with a scale of 1 unless one is given. May be repeated.",
    )


def _adapter(text: str) -> Adapter:
    try:
        return Adapter.parse(text)
    except EngineError as error:
        raise ArgumentTypeError(error) from None


def _add_options(parser: ArgumentParser, title: str, options: list[Option]) -> "_ArgumentGroup":
    group = parser.add_argument_group(title)
    for option in options:
        placeholder = {int: "N", float: "X", str: option.name.upper()}[option.kind]
        group.add_argument(
            "--" + option.name.replace("_", "-"),
            type=partial(_value, option),
            default=SUPPRESS,  # so that only what was given overrides a setting or the model
            metavar="|".join(option.choices) or placeholder,
            help=option.help.replace("%", "%%"),
        )
    return group


def _value(option: Option, text: str) -> object:
    if text == "auto" and option.default is None and option.kind is not str:
        return None
    value: object
    try:
        value = option.kind(text)
    except ValueError:
        value = text  # for the option to refuse in its own words
    try:
        option.check(value)
    except EngineError as error:
        raise ArgumentTypeError(error) from None
    return value


def _text(argument: str) -> str:
    """Bytes that the locale could not decode arrive as surrogates: read those as UTF-8."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        try:
            return os.fsencode(argument).decode()
        except UnicodeError:
            raise ArgumentTypeError("this is not valid UTF-8 text") from None
    return argument
