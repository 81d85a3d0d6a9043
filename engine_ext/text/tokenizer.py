"""The tokenizer that a GGUF file describes."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

from engine_ext.errors import ModelFileError
from engine_ext.text.bpe import ByteLevel, SentencePiece, Vocabulary, damaged
from engine_ext.weights.layout import TokenType
from engine_ext.weights.metadata import Metadata, printable

# Files often name only one of their end tokens. These end a text or a turn in every family.
_END_SPELLINGS = (
    "</s>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|return|>",
    "<|call|>",
    "<eos>",
    "<|tool_response>",  # Gemma 4 opens the result of its own call
)
_CONTROL_TYPES = frozenset({TokenType.CONTROL, TokenType.UNKNOWN})
_ADDED_TYPES = _CONTROL_TYPES | {TokenType.USER_DEFINED}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
MAX_ADDED_CHARACTERS = 1 << 20


def any_of(spellings: Iterable[str]) -> str:
    """A pattern that matches the longest of these strings, and nothing if there are none."""
    # By first character, or each space in a text would try all of Gemma 3's 6,000 added tokens.
    ordered = sorted(spellings, key=lambda each: (each[0], -len(each)))
    groups = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(each[1:]) for each in group)})"
        for first, group in groupby(ordered, lambda each: each[0])
    )
    return "|".join(groups) or "(?!)"


def well_formed(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return _LONE_SURROGATE.sub("\ufffd", text)


class Tokenizer:
    """Added tokens are found by their spelling, and the text between them is merged by BPE."""

    def __init__(self, metadata: Metadata) -> None:
        kind = metadata.text("tokenizer.ggml.model", "none")
        if kind in ("none", "no_vocab"):
            raise ModelFileError(f"{metadata.source} has no tokenizer: choose a chat model.")
        if kind not in ("gpt2", "llama", "gemma4"):
            raise ModelFileError(
                f"{metadata.source} has a tokenizer of the kind {printable(kind)!r}, which "
                "Arclight does not have: choose another model."
            )
        self._metadata = metadata
        self._tokens = tokens = metadata.strings("tokenizer.ggml.tokens")
        self._types = types = metadata.integers("tokenizer.ggml.token_type", [1] * len(tokens))
        if not 0 < len(tokens) <= len(types):
            raise damaged(metadata, f"it has {len(tokens):,} tokens and {len(types):,} types")
        self._added = {
            self._spelling(index): index
            for index, token in enumerate(tokens)
            if types[index] in _ADDED_TYPES and token
        }
        if sum(map(len, self._added)) > MAX_ADDED_CHARACTERS:
            raise damaged(metadata, f"it claims {len(self._added):,} added tokens")
        # Phi-3's tags take the white space after them, which its file does not say.
        strips = kind == "llama" and metadata.text("general.architecture", "") == "phi3"
        space = r"(?:(?<!<s>)(?<!<unk>)(?<!<\|endoftext\|>)\s+)?" if strips else ""
        self._added_pattern = re.compile(f"({any_of(self._added)}){space}")
        self._vocabulary: Vocabulary = (
            ByteLevel(metadata, tokens)
            if kind == "gpt2"
            else SentencePiece(metadata, tokens, types)
        )

        self.size = len(tokens)
        self.added_tokens = frozenset(self._added)
        self.control_tokens = frozenset(
            token for token, index in self._added.items() if types[index] in _CONTROL_TYPES
        )
        self.adds_bos = metadata.flag("tokenizer.ggml.add_bos_token", self._vocabulary.adds_bos)
        named = {self.special_id(role) for role in ("eos", "eot", "eom")}
        listed = metadata.integers("tokenizer.ggml.eos_token_ids", [])  # as Ollama names them
        named |= {int(each) for each in listed if 0 <= each < self.size}
        html = {"</s>"} if "<eos>" in self._added else set()  # to Gemma 3 it ends struck-out text
        spelled = {self._added.get(each) for each in _END_SPELLINGS if each not in html}
        # A reply in a chat may have one more: see `ChatTemplate.end_ids`.
        self.end_ids = frozenset(each for each in named | spelled if each is not None)

    def special_id(self, role: str) -> int | None:
        """The token that the file names for a role such as "bos", if it names one that exists."""
        index = self._metadata.integer(f"tokenizer.ggml.{role}_token_id", -1)
        return index if 0 <= index < len(self._tokens) else None

    def encode(self, text: str, *, unmask: Callable[[str], str] = str) -> list[int]:
        """The ids that the model's own tokenizer gives, with no BOS added.

        A spelled control token counts as that token here: `ChatTemplate` is for users' text.
        `unmask` is applied to the text between added tokens, once those have been found.
        """
        ids = []
        parts = self._added_pattern.split(well_formed(text))
        for position, part in enumerate(parts):
            if position % 2:
                ids.append(self._added[part])
            elif part:
                ids += self._vocabulary.encode(unmask(part), first=position == 0)
        return ids

    def decode(self, ids: Iterable[int]) -> str:
        """The inverse of `encode`. Bytes that are not UTF-8 become U+FFFD."""
        text = b"".join(map(self.token_bytes, ids)).decode("utf-8", "replace")
        return text.removeprefix(" ") if self._vocabulary.adds_space else text

    def token_bytes(self, token: int) -> bytes:
        """What one token stands for, which may be part of a character. Padding is empty."""
        if not 0 <= token < len(self._tokens) or self._types[token] == TokenType.UNUSED:
            return b""
        if self._types[token] in _ADDED_TYPES:
            return self._spelling(token).encode()
        return self._vocabulary.token_bytes(self._tokens[token])

    def _spelling(self, added: int) -> str:
        """Gemma 3's runs of spaces are added tokens, and some files keep SentencePiece's mark."""
        token = self._tokens[added]
        return token if token.strip("▁") else " " * len(token)
