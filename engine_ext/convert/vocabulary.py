"""Turns a checkpoint's tokenizer.json, and the files beside it, into GGUF metadata."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from engine_ext.convert.config import Config
from engine_ext.convert.documents import Document, damaged, read_text, unsupported
from engine_ext.text.splitting import DIGIT_PATTERN, GPT2_PATTERN, SPLIT_RULES
from engine_ext.weights.layout import TokenType
from engine_ext.weights.metadata import Value, printable

TOKENIZER_FILE = "tokenizer.json"
VOCABULARY_FILES = (
    TOKENIZER_FILE,
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
)

_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
_LOOKS_LIKE_CONTROL = re.compile(r"<[|｜].*[|｜]>")
_SPACE_MARK = "▁"
_REPLACE_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE_MARK}
_SPLIT_AT_SPACES = {
    "type": "Split",
    "pattern": {"String": " "},
    "behavior": "MergedWithPrevious",
    "invert": False,
}
_LONGEST_PIECE = 512  # SentencePiece's own limit


def vocabulary_metadata(folder: Path, config: Config, generation: Document) -> dict[str, Value]:
    if (folder / "tokenizer.model").exists() and not (folder / TOKENIZER_FILE).exists():
        raise unsupported(f"a tokenizer.model without a {TOKENIZER_FILE}")
    spec = Document.read(folder / TOKENIZER_FILE)
    settings = Document.read(folder / "tokenizer_config.json", optional=True)
    older = Document.read(folder / "special_tokens_map.json", optional=True)
    settings = Document({**older.fields, **settings.fields}, settings.source)
    model = spec.part("model")
    if model.get("type", str, "BPE") != "BPE":
        raise unsupported(f"a {printable(model.get('type', str))} tokenizer")
    if any(map(model.fields.get, ("dropout", "continuing_subword_prefix", "end_of_word_suffix"))):
        raise unsupported("a tokenizer with dropout or word affixes")

    # Phi's tags take the white space after them, which the tokenizer knows from the architecture.
    is_phi = config.document.get("model_type", str) == "phi3"
    tokens, types = tokens_of(spec, model.get("vocab", dict), config.vocabulary, spacing=is_phi)
    ids = {token: index for index, token in enumerate(tokens)}
    merges = _merges(model, ids)
    if model.get("byte_fallback", bool, False):
        keys = _sentencepiece(spec, ids, types, merges)
    else:
        keys = _byte_level(spec, merges)
    keys |= {"tokens": tokens, "token_type": np.array(types, np.int32), "clean_spaces": False}
    keys |= _special_ids(settings, config, generation, ids)
    if suppressed := _listed(generation, "suppress_tokens", len(ids)):
        keys["suppress_tokens"] = np.array(suppressed, np.int32)
    keys["add_bos_token"] = _adds_bos(spec, settings)
    named = {f"tokenizer.ggml.{key}": value for key, value in keys.items()}
    return named | _chat_templates(folder, settings)


def tokens_of(
    spec: Document, vocabulary: dict[str, int], size: int, *, spacing: bool = False
) -> tuple[list[str], list[TokenType]]:
    """The text and type of every row of the embedding. Rows that have no token are padding.

    `spacing` allows added tokens their own rules for it, where they are never sought in a text.
    """
    tokens = [f"[PAD{index}]" for index in range(size)]
    types = [TokenType.UNUSED] * size
    entries = [(index, token, TokenType.NORMAL) for token, index in vocabulary.items()]
    for added in spec.parts("added_tokens"):
        token = added.get("content", str)
        if not spacing and any(map(added.fields.get, ("lstrip", "rstrip", "single_word"))):
            raise unsupported(f"special spacing rules for the token {printable(token)}")
        control = added.get("special", bool, False) or _LOOKS_LIKE_CONTROL.fullmatch(token)
        kind = TokenType.CONTROL if control else TokenType.USER_DEFINED
        entries.append((added.get("id", int), token, kind))
    for index, token, kind in entries:
        if type(index) is not int or not 0 <= index < size:
            raise damaged(spec.source, f"the model has no row for the token {printable(token)}")
        tokens[index], types[index] = token, kind
    if len(set(tokens)) < size:
        raise damaged(spec.source, "two tokens have the same text")
    return tokens, types


def _merges(model: Document, ids: dict[str, int]) -> list[tuple[str, str]]:
    merges = []
    for merge in model.get("merges", list):
        match merge.split(" ") if isinstance(merge, str) else merge:
            case [str(left), str(right)] if left in ids and right in ids and left + right in ids:
                merges.append((left, right))
            case _:
                raise damaged(model.source, f"the merge {printable(str(merge))} is not valid")
    return merges


def steps_of(spec: Document, key: str, list_key: str) -> list[Document]:
    """The steps of one stage of the tokenizer, be it absent, a single step or a sequence."""
    stage = spec.part(key)
    if stage.get("type", str, "") == "Sequence":
        return stage.parts(list_key)
    return [stage] if stage.fields else []


def _byte_level(spec: Document, merges: list[tuple[str, str]]) -> dict[str, Value]:
    normalizers = [step.get("type", str) for step in steps_of(spec, "normalizer", "normalizers")]
    if normalizers not in ([], ["NFC"]):
        raise unsupported(f"a tokenizer that normalises by {printable(', '.join(normalizers))}")
    patterns = _split_patterns(steps_of(spec, "pre_tokenizer", "pretokenizers"))
    whole_words = spec.part("model").get("ignore_merges", bool, False)
    for name, rule in SPLIT_RULES.items():
        if (rule.patterns, rule.whole_words) == (patterns, whole_words):
            return {
                "model": "gpt2",
                "pre": name,
                "merges": [f"{left} {right}" for left, right in merges],
                "normalizer.nfc": bool(normalizers),
            }
    raise unsupported("a pre-tokenizer of an unknown kind")


def _split_patterns(steps: list[Document]) -> tuple[str, ...] | None:
    patterns = []
    for step in steps[:-1]:
        match step.fields:
            case {"type": "Digits", "individual_digits": True}:
                patterns.append(DIGIT_PATTERN)
            case {"type": "Split", "pattern": {"Regex": str(pattern)}} if (
                step.fields.get("behavior"),
                step.fields.get("invert"),
            ) in (("Isolated", False), ("Removed", True)):  # alike, as every character matches
                patterns.append(pattern)
            case _:
                return None
    match steps[-1].fields if steps else None:
        case {"type": "ByteLevel", "add_prefix_space": False, **rest}:
            return (*patterns, GPT2_PATTERN) if rest.get("use_regex", True) else tuple(patterns)
    return None


def _sentencepiece(
    spec: Document, ids: dict[str, int], types: list[TokenType], merges: list[tuple[str, str]]
) -> dict[str, Value]:
    """But for Gemma's, GGUF has scores and no merges: any two pieces join that make a token."""
    unknown = spec.part("model").get("unk_token", str, "")
    for token, index in ids.items():
        if _BYTE_TOKEN.fullmatch(token):
            types[index] = TokenType.BYTE
        elif token == unknown:
            types[index] = TokenType.UNKNOWN
    if _space_steps(spec) == [_REPLACE_SPACES, _SPLIT_AT_SPACES]:  # of which none is left
        ranked = [f"{left} {right}" for left, right in merges]
        return {"model": "gemma4", "merges": ranked, "add_space_prefix": False}
    normal = {token for token, index in ids.items() if types[index] == TokenType.NORMAL}
    if max(map(len, normal), default=0) > _LONGEST_PIECE:
        raise unsupported(f"a token of over {_LONGEST_PIECE} characters")
    cuts = ((token[:at], token[at:]) for token in normal for at in range(1, len(token)))
    if not {cut for cut in cuts if cut[0] in normal and cut[1] in normal} <= set(merges):
        raise unsupported("a byte-fallback tokenizer that is not a SentencePiece one")
    scores = np.full(len(ids), -1.0 - len(merges), np.float32)
    for rank, (left, right) in reversed(list(enumerate(merges))):
        scores[ids[left + right]] = -rank
    return {"model": "llama", "pre": "default", "scores": scores, **_space_rule(spec)}


def _space_steps(spec: Document) -> list[Mapping[str, Any]]:
    steps = steps_of(spec, "normalizer", "normalizers")
    return [step.fields for step in steps + steps_of(spec, "pre_tokenizer", "pretokenizers")]


def _space_rule(spec: Document) -> dict[str, Value]:
    fields, prepend = _space_steps(spec), {"type": "Prepend", "prepend": _SPACE_MARK}
    if fields in ([prepend, _REPLACE_SPACES], [_REPLACE_SPACES]):
        return {"add_space_prefix": prepend in fields}
    match fields:
        case [{"type": "Metaspace", "replacement": "▁", "split": False, "prepend_scheme": scheme}]:
            if scheme in ("first", "always", "never"):
                return {"add_space_prefix": scheme != "never", "metaspace.prepend_scheme": scheme}
    raise unsupported("a pre-tokenizer of an unknown kind")


def _special_ids(
    settings: Document, config: Config, generation: Document, ids: dict[str, int]
) -> dict[str, Value]:
    found: dict[str, int] = {}
    for short, role in ("bos", "bos"), ("eos", "eos"), ("unk", "unknown"), ("pad", "padding"):
        token = settings.fields.get(f"{short}_token")
        token = token.get("content") if isinstance(token, dict) else token
        if isinstance(token, str) and token in ids:
            found[role] = ids[token]
        elif numbered := _listed(config.document, f"{short}_token_id", len(ids)):
            found[role] = numbered[0]
    # A model may end a reply with several tokens, and GGUF has two more keys to hold them.
    ends = [
        x for each in (generation, config.document) for x in _listed(each, "eos_token_id", len(ids))
    ]
    others = [each for each in dict.fromkeys(ends) if each != found.get("eos")]
    found |= zip(("eot", "eom"), others, strict=False)
    return {f"{role}_token_id": index for role, index in found.items()}


def _listed(document: Document, key: str, size: int) -> list[int]:
    """The token ids in a field that holds one or several."""
    value = document.fields.get(key)
    values = value if isinstance(value, list) else [value]
    return [each for each in values if type(each) is int and 0 <= each < size]


def _adds_bos(spec: Document, settings: Document) -> bool:
    for step in steps_of(spec, "post_processor", "processors"):
        if step.get("type", str) == "TemplateProcessing":
            return any("SpecialToken" in piece for piece in step.parts("single")[:1])
    return settings.get("add_bos_token", bool, False)


def _chat_templates(folder: Path, settings: Document) -> dict[str, Value]:
    if (folder / "chat_template.jinja").exists():
        return {"tokenizer.chat_template": read_text(folder / "chat_template.jinja")}
    if "chat_template" not in settings:
        settings = Document.read(folder / "chat_template.json", optional=True)
    if "chat_template" not in settings:
        return {}
    if isinstance(settings.fields["chat_template"], str):
        return {"tokenizer.chat_template": settings.get("chat_template", str)}
    suffixes = {"default": "", "tool_use": ".tool_use"}
    return {
        f"tokenizer.chat_template{suffixes[each.get('name', str)]}": each.get("template", str)
        for each in settings.parts("chat_template")
        if each.get("name", str) in suffixes
    }
