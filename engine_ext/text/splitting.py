"""How each family of byte-level vocabularies cuts text into words before it merges bytes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitRule:
    patterns: tuple[str, ...]  # applied in turn; each match becomes a word of its own
    whole_words: bool = False  # a word that is a token is taken as it is, whatever the merges say
    nfc: bool = False  # unless the file says otherwise
    adds_bos: bool = False  # unless the file says otherwise


GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
DIGIT_PATTERN = r"\p{N}"

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"


def _by_letters(digits: str, mark: str = "") -> tuple[str]:
    letter = rf"[\p{{L}}{mark}]" if mark else r"\p{L}"
    symbols = rf" ?[^\s\p{{L}}{mark}\p{{N}}]+[\r\n]*"
    return (f"{_CONTRACTION}|{_LEAD}{letter}+|{digits}|{symbols}|{_SPACE}",)


def _by_case(digits: str, ending: str = "") -> tuple[str]:
    words = f"{_LEAD}{_UPPER}*{_LOWER}+{ending}|{_LEAD}{_UPPER}+{_LOWER}*{ending}"
    return (rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACE}",)


_THREE_DIGITS = r"\p{N}{1,3}"
_O200K = _by_case(_THREE_DIGITS, ending=f"{_CONTRACTION}?")

# The names are those of `tokenizer.ggml.pre`. An import writes the first of a group.
_GROUPS = {
    ("gpt-2", "phi-2", "granite-docling"): SplitRule((GPT2_PATTERN,)),
    ("olmo", "mpt"): SplitRule((GPT2_PATTERN,), nfc=True),
    ("smollm", "starcoder", "refact", "command-r"): SplitRule((DIGIT_PATTERN, GPT2_PATTERN)),
    ("llama-bpe", "llama3", "llama-v3", "falcon3", "lfm2"): SplitRule(
        _by_letters(_THREE_DIGITS), whole_words=True, adds_bos=True
    ),
    ("glm4",): SplitRule(_by_letters(_THREE_DIGITS), whole_words=True),
    ("dbrx", "smaug-bpe"): SplitRule(_by_letters(_THREE_DIGITS)),
    ("qwen2", "deepseek-r1-qwen", "megrez"): SplitRule(_by_letters(DIGIT_PATTERN), nfc=True),
    ("qwen35",): SplitRule(_by_letters(DIGIT_PATTERN, mark=r"\p{M}")),
    ("tekken", "pixtral"): SplitRule(_by_case(DIGIT_PATTERN), whole_words=True, adds_bos=True),
    ("gpt-4o",): SplitRule(_O200K, whole_words=True),
    ("llama4",): SplitRule(_O200K),
}

SPLIT_RULES = {name: rule for names, rule in _GROUPS.items() for name in names}
