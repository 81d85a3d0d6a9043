"""The options, declared once for every front end, and the configuration that they resolve to."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, fields
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, Literal

from engine_ext.errors import EngineError

# The most tokens that one image may take, at each level of detail.
DETAILS = {"low": 300, "standard": 1024, "full": 16384}
BLOCK_SIZE = 256  # tokens
LOOKAHEAD = 16  # tokens beyond a sequence's own: this step's drafts, and a step begun ahead
_MAX_MIB = 1 << 24

KVRole = Literal["keys", "values", "index"]


class KVType(IntEnum):
    F32 = 0
    F16 = 1
    INT8 = 2
    ROTATED_INT8 = 3

    def nbytes(self, head_size: int) -> int:
        """Of one entry."""
        if self >= KVType.INT8:
            return head_size + 4 * -(-head_size // 128)
        return head_size * (4 if self is KVType.F32 else 2)

    def for_role(self, role: KVRole) -> "KVType":
        """With 8 bits, keys are rotated. The indexer's are few, and decide much: they keep 16."""
        if self is not KVType.INT8 or role == "values":
            return self
        return KVType.ROTATED_INT8 if role == "keys" else KVType.F16


@dataclass(frozen=True)
class EngineConfig:
    """What a model is loaded for, with every automatic choice made. `plan_memory` makes it."""

    context: int
    chunk: int  # the most tokens in a prefill run
    kv: KVType
    parallel: int = 1  # the most sequences that run at once
    spare_blocks: int = 0  # in the pool, beyond those of one context
    block_size: int = BLOCK_SIZE
    full_windows: int | None = None  # that a sliding pool holds, if fewer than `parallel`

    def blocks_for(self, tokens: int) -> int:
        return -(-tokens // self.block_size)

    def window_blocks(self, window: int) -> int:
        """The most that a decoding sequence holds of a sliding window's pool."""
        return self.blocks_for(window + 2 * LOOKAHEAD) + 1

    def num_blocks(self, window: int = 0) -> int:
        """In the pool of the layers with this sliding window, or with none."""
        full = self.blocks_for(self.context) + self.spare_blocks
        windows = self.full_windows or self.parallel
        sliding = windows * self.window_blocks(window) + self.blocks_for(self.chunk)
        return min(full, sliding) if window else full


@dataclass(frozen=True)
class Option:
    """What a front end needs in order to offer one field, as a flag or on a settings page."""

    name: str
    kind: type[int] | type[float] | type[str]
    default: int | float | str | None
    label: str
    help: str
    choices: tuple[str, ...] = ()
    lowest: float = -math.inf
    highest: float = math.inf

    def check(self, value: object) -> None:
        """Raise `EngineError` unless `value` is allowed. None stands for an automatic default."""
        if value is None and self.default is None:
            return
        if self.kind is str:
            if not isinstance(value, str) or (self.choices and value not in self.choices):
                allowed = f"one of {', '.join(self.choices)}" if self.choices else "text"
                raise EngineError(f"{self.label} must be {allowed}, not {value!r}.")
            return
        is_number = type(value) in (int, self.kind) and isinstance(value, int | float)
        if not (is_number and self.lowest <= value <= self.highest):  # type: ignore[operator]
            number = "a whole number" if self.kind is int else "a number"
            limits = f"from {self.lowest:,} to {self.highest:,}"
            raise EngineError(f"{self.label} must be {number} {limits}, not {value!r}.")


def _option(kind: type, default: object, label: str, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"kind": kind, "label": label, "help": help, **limits})


@dataclass(frozen=True, kw_only=True)
class _Declared:
    @classmethod
    def options(cls) -> list[Option]:
        """The fields that a user may set, in the order in which to show them."""
        declared: list[Any] = [each for each in fields(cls) if each.metadata]
        return [Option(each.name, default=each.default, **each.metadata) for each in declared]

    def __post_init__(self) -> None:
        for option in self.options():
            option.check(getattr(self, option.name))


@dataclass(frozen=True)
class Adapter:
    """A LoRA adapter's GGUF file, and what its changes are multiplied by."""

    path: Path
    scale: float = 1.0

    MAX_SCALE: ClassVar = 100

    def __post_init__(self) -> None:
        limits = -self.MAX_SCALE, self.MAX_SCALE
        Option("scale", float, 1, "An adapter's scale", "", (), *limits).check(self.scale)

    @classmethod
    def parse(cls, text: str) -> "Adapter":
        """From FILE or FILE:SCALE. A Windows path has a colon of its own."""
        file, _, scale = text.rpartition(":")
        with suppress(ValueError):
            if file:
                return cls(Path(file), float(scale))
        return cls(Path(text))

    def __str__(self) -> str:
        return f"{self.path}:{self.scale:g}"


@dataclass(frozen=True, kw_only=True)
class EngineOptions(_Declared):
    """How a model is loaded. None leaves the choice to the engine."""

    device: str = _option(
        str, "auto", "Device", "Where the model runs: auto, cpu, sycl[:N[,M]] or cuda[:N[,M]]."
    )
    fast_paths: str = _option(
        str,
        "auto",
        "GPU fast paths",
        "Graphs, matrix units and tuned kernel shapes. Switch them off if the GPU fails.",
        choices=("auto", "off"),
    )
    threads: int | None = _option(
        int, None, "Threads", "How many processor threads compute.", lowest=1, highest=256
    )
    cpu_isa: str = _option(
        str,
        "auto",
        "Instruction set",
        "Which of the processor's vector instructions are used.",
        choices=("auto", "portable", "avx2", "avx-vnni", "avx512"),
    )
    context: int | None = _option(
        int, None, "Context", "How many tokens a conversation can hold.", lowest=16, highest=1 << 20
    )
    parallel: int | None = _option(
        int,
        None,
        "Parallel requests",
        "The most replies that are written at once. They share the context's memory.",
        lowest=1,
        highest=64,
    )
    kv: str = _option(
        str,
        "auto",
        "Cache precision",
        "How attention's keys and values are stored: by default in 8 bits on a GPU, and else 16.",
        choices=("auto", "f32", "f16", "int8"),
    )
    kv_resident: int | None = _option(
        int,
        None,
        "Cache in VRAM",
        "How many tokens of Flash-Next's cache stay in VRAM, the whole being in RAM; 0 means all.",
        lowest=0,
        highest=1 << 20,
    )
    prefill_chunk: int | None = _option(
        int,
        None,
        "Prompt chunk",
        "How many tokens of a prompt are read at a time.",
        lowest=1,
        highest=8192,
    )
    vram_limit_mib: int | None = _option(
        int,
        None,
        "VRAM limit (MiB)",
        "Plan as if each card had only this much memory free.",
        lowest=1,
        highest=_MAX_MIB,
    )
    vram_reserve_mib: int | None = _option(
        int,
        None,
        "VRAM reserve (MiB)",
        "How much of each card is left for its kernels and for other programs.",
        lowest=0,
        highest=_MAX_MIB,
    )
    expert_cache_mib: int | None = _option(
        int,
        None,
        "Expert cache (MiB)",
        "The most VRAM that experts take, on all cards together.",
        lowest=0,
        highest=_MAX_MIB,
    )
    ram_limit_mib: int | None = _option(
        int,
        None,
        "RAM limit (MiB)",
        "The most RAM that the model takes. Experts beyond it are read from the file.",
        lowest=1,
        highest=_MAX_MIB,
    )
    miss_route: str = _option(
        str,
        "auto",
        "Absent experts",
        "Whether the processor computes them, the GPU reads them from a mirror in RAM, or both.",
        choices=("auto", "cpu", "mirror", "both"),
    )
    layer_split: str = _option(
        str,
        "auto",
        "Layer split",
        "How many layers the first of two cards takes, or auto. For more cards, a list: 16,16.",
    )
    spec: int | None = _option(
        int,
        None,
        "Draft tokens",
        "How many guessed tokens each step checks; 0 switches speculation off.",
        lowest=0,
        highest=7,
    )
    spec_min_p: float | None = _option(
        float,
        None,
        "Draft confidence",
        "The draft head stops at a guess to which it gives less than this probability.",
        lowest=0,
        highest=1,
    )
    pipeline_windows: str = _option(
        str,
        "auto",
        "Pipelined windows",
        "With two cards, whether the first begins the next guesses before these are checked.",
        choices=("auto", "on", "off"),
    )
    mtp: str | None = _option(
        str, None, "Draft head", "The file of the model's MTP head, if it is not beside the model."
    )
    mtp_norm: str = _option(
        str,
        "stream",
        "Draft head's norm",
        "Whether Flash-Next's head normalises each stream or all as one. Replies are the same.",
        choices=("stream", "whole"),
    )
    snapshot_ram_mib: int | None = _option(
        int,
        None,
        "Snapshots in RAM (MiB)",
        "Room for what the model has read, so that going back to a conversation is quick.",
        lowest=0,
        highest=1 << 20,
    )
    snapshot_disk_mib: int = _option(
        int,
        8192,
        "Snapshots on disk (MiB)",
        "The same on disk, where it outlasts a restart; 0 keeps none there.",
        lowest=0,
        highest=1 << 24,
    )
    mmproj: str | None = _option(
        str,
        None,
        "Projector",
        "The file of the model's vision tower, if it is not beside the model.",
    )
    image_tokens: int = _option(
        int,
        DETAILS["standard"],
        "Picture tokens",
        "The most tokens that one picture takes. More show finer detail, and take longer.",
        lowest=64,
        highest=DETAILS["full"],
    )
    image_device: str = _option(
        str,
        "auto",
        "Picture device",
        "Where pictures are read. Auto takes the graphics card if it has memory to spare.",
        choices=("auto", "cpu", "gpu"),
    )
    lora: tuple[Adapter, ...] = ()  # as stored, a list of FILE:SCALE
    # No front end offers these two. Small blocks and a small pool let tests reach their limits.
    block_size: int = BLOCK_SIZE
    max_spare_blocks: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        given: Any = self.lora
        if not (isinstance(given, list | tuple) and all(type(x) in (str, Adapter) for x in given)):
            raise EngineError(f"The adapters must be a list of FILE:SCALE, not {given!r}.")
        adapters = tuple(Adapter.parse(x) if isinstance(x, str) else x for x in given)
        object.__setattr__(self, "lora", adapters)


@dataclass(frozen=True, kw_only=True)
class SamplingParams(_Declared):
    """How the tokens of one reply are chosen, and when the reply ends."""

    temperature: float = _option(
        float,
        0.7,
        "Temperature",
        "Higher is more varied; 0 always takes the likeliest token.",
        lowest=0,
        highest=10,
    )
    top_k: int = _option(
        int,
        40,
        "Top-k",
        "Choose among this many tokens; 0 means all.",
        lowest=0,
        highest=1_000_000,
    )
    top_p: float = _option(
        float,
        0.95,
        "Top-p",
        "Choose among the likeliest tokens that make up this share.",
        lowest=0,
        highest=1,
    )
    min_p: float = _option(
        float,
        0.0,
        "Min-p",
        "Leave out tokens less likely than this share of the likeliest.",
        lowest=0,
        highest=1,
    )
    repeat_penalty: float = _option(
        float,
        1.0,
        "Repeat penalty",
        "Above 1, tokens that the reply has used become less likely.",
        lowest=0.1,
        highest=10,
    )
    presence_penalty: float = _option(
        float,
        0.0,
        "Presence penalty",
        "Taken once from the score of each token that the reply has used.",
        lowest=-2,
        highest=2,
    )
    frequency_penalty: float = _option(
        float,
        0.0,
        "Frequency penalty",
        "Taken from a token's score for each time that the reply has used it.",
        lowest=-2,
        highest=2,
    )
    dry_multiplier: float = _option(
        float,
        0.0,
        "DRY strength",
        "Above 0, tokens that would repeat an earlier passage become less likely. Try 0.8.",
        lowest=0,
        highest=100,
    )
    dry_base: float = _option(
        float,
        1.75,
        "DRY growth",
        "Each further token of a repetition multiplies that penalty by this.",
        lowest=1,
        highest=100,
    )
    dry_allowed_length: int = _option(
        int, 2, "DRY allowance", "A repetition of this many tokens is free.", lowest=1, highest=50
    )
    seed: int | None = _option(
        int, None, "Seed", "The same seed gives the same reply.", lowest=0, highest=2**63 - 1
    )
    max_tokens: int | None = _option(
        int, None, "Reply length", "The most tokens in one reply.", lowest=1, highest=1 << 20
    )
    reasoning_budget: int | None = _option(
        int,
        None,
        "Reasoning budget",
        "The most tokens that the model may think for, before it has to answer.",
        lowest=0,
        highest=1 << 20,
    )
    stop: tuple[str, ...] = ()
    dry_sequence_breakers: tuple[str, ...] = ("\n", ":", '"', "*")  # a token with one ends a match
    # How far each looks back, into the prompt too. Else DRY sees all, and the penalty the reply.
    dry_penalty_last_n: int | None = None
    repeat_last_n: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("stop", "dry_sequence_breakers"):  # they may come from a file
            texts: object = getattr(self, name)
            if not (isinstance(texts, tuple | list) and all(isinstance(x, str) for x in texts)):
                raise EngineError(f"{name} must be a list of texts, not {texts!r:.40}.")
        for name in ("dry_penalty_last_n", "repeat_last_n"):
            Option(name, int, None, name, "", lowest=0, highest=2**31).check(getattr(self, name))
