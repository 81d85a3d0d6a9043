"""Turns a config's rotary positions into GGUF keys, and tensors of factors."""

import math

import numpy as np

from engine_ext.convert.config import Config
from engine_ext.convert.documents import Document, unsupported
from engine_ext.convert.plan import Plan
from engine_ext.convert.quantise import Floats
from engine_ext.weights.metadata import Value, printable

_STILL = 1e30  # a factor that keeps a pair from turning
_OUTSIDE = ("rope_theta", "partial_rotary_factor", "original_max_position_embeddings")


def rope_of(document: Document, kind: str = "full_attention") -> Document:
    """The settings of one kind of layer, wherever the config's generation keeps them."""
    newer = document.part("rope_parameters")
    if kind in newer:
        return newer.part(kind)
    outside = {key: document.fields[key] for key in _OUTSIDE if key in document}
    return Document(
        {**outside, **newer.fields, **document.part("rope_scaling").fields}, newer.source
    )


def plan_rope(config: Config, plan: Plan, size: int = 0, *, partial: bool = False) -> Document:
    """`size` is a head's. Only where `partial` does transformers turn less than all of it."""
    rope, size = rope_of(config.document), size or config.head_size
    kind = rope.get("rope_type", str, rope.get("type", str, "default"))
    share, base = rope.positive("partial_rotary_factor", 1), rope.positive("rope_theta", 10_000)
    if share > 1 or (share < 1 and not partial and kind != "proportional"):
        raise unsupported("rotary positions on a part of each head")
    width = size if kind == "proportional" else int(size * share)
    plan.settings |= {"rope.dimension_count": width, "rope.freq_base": base}
    match kind:
        case "default":
            pass
        case "linear":
            plan.settings["rope.scaling.type"] = kind
            plan.settings["rope.scaling.factor"] = rope.positive("factor")
        case "longrope" | "su" | "yarn" if "long_factor" in rope:
            _longrope(config, plan, rope, width // 2)
        case "yarn":
            _yarn(config, plan, rope)
        case "llama3":
            plan.root.add("rope_freqs", (width // 2,), [_llama3_factors(rope, base, width // 2)])
        case "proportional":
            turning = np.arange(width // 2) < int(share * width // 2)
            factors = np.where(turning, rope.positive("factor", 1), _STILL).astype(np.float32)
            plan.root.add("rope_freqs", factors.shape, [factors])
        case _:
            raise unsupported(f"rope scaling of the type {printable(kind)}")
    return rope


def _yarn(config: Config, plan: Plan, rope: Document) -> None:
    context = config.document.count("max_position_embeddings")
    original = rope.count("original_max_position_embeddings", context)
    factor = rope.positive("factor", context / original)
    keys: dict[str, Value] = {"type": "yarn", "factor": factor, "original_context_length": original}
    keys |= {f"yarn_{key}": rope.positive(key) for key in ("beta_fast", "beta_slow") if key in rope}
    if "truncate" in rope or plan.architecture == "gpt-oss":  # whose files imply the opposite
        keys["yarn_truncate"] = rope.get("truncate", bool, True)
    if "attention_factor" in rope:
        keys["yarn_attn_factor"] = gain = rope.positive("attention_factor")
        if gain < 1:
            raise unsupported("a YaRN attention_factor below 1")
    elif rope.fields.get("mscale") and rope.fields.get("mscale_all_dim"):
        slope, is_latent = rope.positive("mscale_all_dim"), plan.architecture == "deepseek2"
        if rope.positive("mscale") != (slope if is_latent else 1):
            raise unsupported("a YaRN mscale of its own")
        keys["yarn_log_multiplier"] = slope / 10 if is_latent else slope
    plan.settings |= {f"rope.scaling.{key}": value for key, value in keys.items()}


def _longrope(config: Config, plan: Plan, rope: Document, pairs: int) -> None:
    original = max(rope.count("original_max_position_embeddings"), 2)
    factor = rope.positive("factor", config.document.count("max_position_embeddings") / original)
    gain = rope.positive("attention_factor", math.sqrt(1 + math.log(max(factor, 1), original)))
    plan.settings["rope.scaling.original_context_length"] = original
    plan.settings["rope.scaling.attn_factor"] = gain
    for kind in "long", "short":
        plan.root.add(f"rope_factors_{kind}", (pairs,), [rope.numbers(f"{kind}_factor", pairs)])


def _llama3_factors(rope: Document, base: float, pairs: int) -> Floats:
    low, high = rope.positive("low_freq_factor"), rope.positive("high_freq_factor")
    if high <= low:
        raise rope.invalid("high_freq_factor")
    frequencies = base ** -np.linspace(0, 1, pairs, False)
    turns = frequencies * rope.count("original_max_position_embeddings") / math.tau
    # Pairs that turn often within the first context keep their speed; the slowest get the factor.
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope.positive("factor")), np.float32)
