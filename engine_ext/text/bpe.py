"""The two kinds of vocabulary: how plain text becomes ids, and how a token becomes bytes."""

import re
from collections.abc import Sequence
from typing import Any, Protocol

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from engine_ext.errors import ModelFileError
from engine_ext.text.splitting import SPLIT_RULES
from engine_ext.weights.layout import TokenType
from engine_ext.weights.metadata import Metadata, printable


class Vocabulary(Protocol):
    adds_bos: bool  # the family's habit, for a file that does not say
    adds_space: bool  # whether encoding puts a space before the text

    def encode(self, text: str, *, first: bool) -> list[int]:
        """The ids of text in which no added token counts. `first`: nothing comes before it."""

    def token_bytes(self, token: str) -> bytes:
        """What a token that is not an added one stands for."""


def damaged(metadata: Metadata, fault: str) -> ModelFileError:
    return ModelFileError(
        f"{metadata.source} has a damaged tokenizer ({fault}): download or convert it again."
    )


def _byte_of_symbol() -> dict[str, bytes]:
    """GPT-2's alphabet: visible Latin-1 bytes stand for themselves, the rest move up to U+0100."""
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != 0x20]
    hidden = sorted(set(range(256)) - set(visible))
    symbols = [*visible, *range(256, 256 + len(hidden))]
    return {chr(code): bytes([byte]) for code, byte in zip(symbols, visible + hidden, strict=True)}


def _ranked(metadata: Metadata, ids: dict[str, int], **options: Any) -> models.BPE:
    """With the file's own merges."""
    merges = metadata.strings("tokenizer.ggml.merges")
    # The library panics, where it should raise, on a merge that is longer than any token.
    longest = max(map(len, map(str.encode, ids)), default=0)
    if max(map(len, map(str.encode, merges)), default=0) > longest + len(" "):
        raise damaged(metadata, "a merge makes no token")
    pairs = [merge.partition(" ")[::2] for merge in merges]
    try:
        return models.BPE(ids, pairs, **options)
    except Exception as error:  # the library raises nothing narrower
        raise damaged(metadata, "a merge makes no token") from error


class ByteLevel:
    """GPT-2's kind: words are cut by a pattern, and their bytes are joined by ranked merges."""

    adds_space = False
    _BYTES = _byte_of_symbol()

    def __init__(self, metadata: Metadata, tokens: Sequence[str]) -> None:
        family = metadata.text("tokenizer.ggml.pre", "default")
        # llama.cpp's converter takes Granite's tokenizer for Refact's, but it does not cut digits.
        if family == "refact" and metadata.text("general.architecture", "").startswith("granite"):
            family = "gpt-2"
        if family not in SPLIT_RULES:
            raise ModelFileError(
                f"{metadata.source} uses the pre-tokenizer {printable(family)!r}, which Arclight "
                "does not have: choose a newer conversion or another model."
            )
        rule = SPLIT_RULES[family]
        self.adds_bos = rule.adds_bos
        ids = dict(zip(tokens, range(len(tokens)), strict=True))
        self._tokenizer = tokenizers.Tokenizer(
            _ranked(metadata, ids, ignore_merges=rule.whole_words)
        )
        if metadata.flag("tokenizer.ggml.normalizer.nfc", rule.nfc):
            self._tokenizer.normalizer = normalizers.NFC()
        splits = [
            pre_tokenizers.Split(tokenizers.Regex(each), "isolated") for each in rule.patterns
        ]
        to_symbols = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        self._tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splits, to_symbols])

    def encode(self, text: str, *, first: bool) -> list[int]:
        return _ids(self._tokenizer, text)

    def token_bytes(self, token: str) -> bytes:
        return b"".join(self._BYTES.get(symbol) or symbol.encode() for symbol in token)


class SentencePiece:
    """Llama 2's kind: neighbours join by score, and unknown characters fall back to bytes.

    Gemma 4's files have ranked merges in place of the scores.
    """

    adds_bos = True
    _SPACE = "▁"
    _BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")

    def __init__(self, metadata: Metadata, tokens: Sequence[str], types: Sequence[int]) -> None:
        has_merges = metadata.text("tokenizer.ggml.model") == "gemma4"
        self._scheme = metadata.text("tokenizer.ggml.metaspace.prepend_scheme", "")
        self.adds_space = self._scheme != "never" and metadata.flag(
            "tokenizer.ggml.add_space_prefix", not has_merges
        )

        def of_type(kind: TokenType) -> dict[str, int]:
            return {token: index for index, token in enumerate(tokens) if types[index] == kind}

        pieces, unknown = of_type(TokenType.NORMAL), of_type(TokenType.UNKNOWN)
        ids = pieces | of_type(TokenType.BYTE) | unknown
        fallback: dict[str, Any] = {"fuse_unk": True, "byte_fallback": True}
        fallback["unk_token"] = next(iter(unknown), None)
        if has_merges:
            model = _ranked(metadata, of_type(TokenType.USER_DEFINED) | ids, **fallback)
        elif len(scores := metadata.numbers("tokenizer.ggml.scores")) < len(tokens):
            raise damaged(metadata, "it has fewer scores than tokens")
        else:
            model = models.BPE(ids, self._merges(pieces, scores), **fallback)
        self._tokenizer = tokenizers.Tokenizer(model)

    @staticmethod
    def _merges(pieces: dict[str, int], scores: Sequence[float]) -> list[tuple[str, str]]:
        """Every way to make a piece of two others, the best piece first."""
        best_first = sorted(pieces, key=lambda piece: (-scores[pieces[piece]], -len(piece)))
        return [
            (piece[:cut], piece[cut:])
            for piece in best_first
            # SentencePiece allows 512 characters, and the search is quadratic in them.
            for cut in range(min(len(piece), 512) - 1, 0, -1)
            if piece[:cut] in pieces and piece[cut:] in pieces
        ]

    def encode(self, text: str, *, first: bool) -> list[int]:
        text = text.replace(" ", self._SPACE)
        wants_space = self.adds_space and (first or self._scheme != "first")
        # SentencePiece itself adds the space to any text. transformers, whose way the file may
        # name and for which templates are written, adds none where there is one already.
        if wants_space and ((first and not self._scheme) or not text.startswith(self._SPACE)):
            text = self._SPACE + text
        return _ids(self._tokenizer, text)

    def token_bytes(self, token: str) -> bytes:
        if byte := self._BYTE_TOKEN.fullmatch(token):
            return bytes.fromhex(byte[1])
        return token.replace(self._SPACE, " ").encode()


def _ids(tokenizer: tokenizers.Tokenizer, text: str) -> list[int]:
    # `encode` holds the GIL, which would stall the window during a long document; this does not.
    (encoding,) = tokenizer.encode_batch_fast([text], add_special_tokens=False)
    return list(encoding.ids)
