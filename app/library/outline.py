"""A model's headers worked out from its settings, so that it can be planned before it is here.

The tensors have their true names and shapes. Their types are as given, and so may be a likeness.
The importer knows every family's tensors, but not the Qwens' published draft heads.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from engine_ext import Format, Metadata, ModelFile, TensorInfo, format_named, outline_of

# By a pattern for the name within a layer; the first that matches counts. Several types share the
# layers among them in proportion to their numbers.
Types = Mapping[str, str | Mapping[str, int]]

_Shapes = dict[str, tuple[int, ...]]
_Size = Callable[[str], int]
_BARE_NAMES = ("ssm_a", "ssm_dt.bias")


def outline_from_config(name: str, config: Mapping[str, Any], types: Types) -> ModelFile:
    """`config` has the fields of the model's config.json."""
    imported, offset, tensors = outline_of(config, name), 0, {}
    for full, tensor in imported.tensors.items():
        layer, short = re.findall(r"^(?:blk\.(\d+)\.)?(.*?)(?:\.weight)?$", full)[0]
        format = _format(types, short, tensor.shape, int(layer or 0))
        nbytes = format.row_bytes(math.prod(tensor.shape))
        tensors[full] = replace(tensor, format=format, offset=offset, nbytes=nbytes)
        offset += nbytes
    return replace(imported, tensors=tensors, nbytes=offset)


def outline(
    name: str,
    architecture: str,
    settings: Mapping[str, Any],
    types: Types,
    *,
    tied: bool = False,
    draft_only: bool = False,
) -> ModelFile:
    """`settings` are GGUF keys without the architecture's prefix, `vocab_size` among them."""
    path, offset, tensors = Path(f"{name}.gguf"), 0, {}
    for layer, short, shape in _tensors(architecture, settings, tied, draft_only):
        format = _format(types, short, shape, layer or 0)
        full = "" if layer is None else f"blk.{layer}."
        full += short if short in _BARE_NAMES else f"{short}.weight"
        nbytes = format.row_bytes(math.prod(shape))
        tensors[full] = TensorInfo(full, format, shape, path, offset, nbytes)
        offset += nbytes
    values = {
        f"{architecture}.{key}": np.array(value) if isinstance(value, list) else value
        for key, value in settings.items()
    }
    metadata = Metadata({"general.architecture": architecture, **values}, name)
    return ModelFile((path,), metadata, tensors, architecture, name, offset)


def _format(types: Types, name: str, shape: tuple[int, ...], layer: int) -> Format:
    if math.prod(shape[1:]) == 1 or name.endswith(("conv1d", ".bias")):
        return format_named("F32")
    chosen = next(each for pattern, each in types.items() if fnmatchcase(name, pattern))
    if not isinstance(chosen, str):
        turns = [each for each, count in chosen.items() for _ in range(count)]
        chosen = turns[layer % len(turns)]
    format = format_named(chosen)
    return format_named("F16") if shape[0] % format.block_values else format


def _tensors(
    architecture: str, settings: Mapping[str, Any], tied: bool, draft_only: bool
) -> Iterator[tuple[int | None, str, tuple[int, ...]]]:
    def size(key: str) -> int:
        return int(settings.get(key, 0))

    width, count = size("embedding_length"), size("block_count")
    own_layers = count - size("nextn_predict_layers")
    has_streams = architecture == "qwen4exp"
    shared: _Shapes = {"token_embd": (width, size("vocab_size"))}
    if not tied:
        shared["output"] = shared["token_embd"]
    if not draft_only:
        shared |= _stream_mixer(size, "output_hc") if has_streams else {"output_norm": (width,)}
    if "ple.layers" in settings and not draft_only:
        rows = sum(settings["ple.head_vocab_sizes"])
        shared["per_layer_token_embd"] = (size("embedding_length_per_layer_input"), rows)
    yield from ((None, *each) for each in shared.items())

    for layer in range(own_layers if draft_only else 0, count):
        interval = size("full_attention_interval") or 1
        attends = (layer + 1) % interval == 0 or layer >= own_layers
        parts = [
            _norms(architecture, size),
            _attention(architecture, size) if attends else _delta_net(size),
            _feed_forward(size),
            _ngram_mixer(size) if layer in settings.get("ple.layers", ()) else {},
            _draft_head(size, has_streams) if layer >= own_layers else {},
        ]
        yield from ((layer, *each) for each in itertools.chain(*(x.items() for x in parts)))


def _norms(architecture: str, size: _Size) -> _Shapes:
    width, streams = size("embedding_length"), size("hyper_connection.count")
    if streams:
        inject = (streams * width, streams)
        mixers = _stream_mixer(size, "hc_attn") | _stream_mixer(size, "hc_ffn")
        return mixers | {"hc_attn_inject": inject, "hc_ffn_inject": inject}
    second = "post_attention_norm" if architecture.startswith("qwen35") else "ffn_norm"
    return {"attn_norm": (width,), second: (width,)}


def _stream_mixer(size: _Size, name: str) -> _Shapes:
    wide = size("hyper_connection.count") * size("embedding_length")
    low = size("hyper_connection.low_rank")
    return {f"{name}_norm": (wide,), f"{name}_down": (wide, low), f"{name}_up": (low, wide)}


def _attention(architecture: str, size: _Size) -> _Shapes:
    width, heads = size("embedding_length"), size("attention.head_count")
    head = size("attention.key_length") or width // heads
    keys, gated = head * size("attention.head_count_kv"), size("ssm.inner_size") > 0
    shapes: _Shapes = {
        "attn_q": (width, heads * head * (2 if gated else 1)),
        "attn_k": (width, keys),
        "attn_v": (width, keys),
        "attn_output": (heads * head, width),
    }
    if architecture.startswith(("qwen3", "qwen4")):
        shapes |= {"attn_q_norm": (head,), "attn_k_norm": (head,)}
    if key := size("attention.indexer.key_length"):
        shapes |= {
            "indexer.q_proj": (width, key * size("attention.indexer.head_count")),
            "indexer.k_proj": (width, key),
            "indexer.q_norm": (key,),
            "indexer.k_norm": (key,),
        }
    return shapes


def _delta_net(size: _Size) -> _Shapes:
    width, heads = size("embedding_length"), size("ssm.time_step_rank")
    values = size("ssm.inner_size")
    mixed = 2 * size("ssm.group_count") * size("ssm.state_size") + values
    return {
        "attn_qkv": (width, mixed),
        "attn_gate": (width, values),
        "ssm_alpha": (width, heads),
        "ssm_beta": (width, heads),
        "ssm_conv1d": (size("ssm.conv_kernel"), mixed),
        "ssm_a": (heads,),
        "ssm_dt.bias": (heads,),
        "ssm_norm": (values // heads,),
        "ssm_out": (values, width),
    }


def _feed_forward(size: _Size) -> _Shapes:
    width, experts = size("embedding_length"), size("expert_count")

    def swiglu(suffix: str, hidden: int, *count: int) -> _Shapes:
        return {
            f"ffn_gate{suffix}": (width, hidden, *count),
            f"ffn_up{suffix}": (width, hidden, *count),
            f"ffn_down{suffix}": (hidden, width, *count),
        }

    if not experts:
        return swiglu("", size("feed_forward_length"))
    hidden = size("expert_feed_forward_length") or size("feed_forward_length")
    shapes: _Shapes = {"ffn_gate_inp": (width, experts), **swiglu("_exps", hidden, experts)}
    if shared := size("expert_shared_feed_forward_length"):
        shapes |= {"ffn_gate_inp_shexp": (width, 1), **swiglu("_shexp", shared)}
    return shapes


def _ngram_mixer(size: _Size) -> _Shapes:
    width = size("embedding_length")
    wide = size("hyper_connection.count") * width
    rows = (size("ple.ngram_size") - 1) * size("ple.heads_per_ngram")
    looked_up = rows * size("embedding_length_per_layer_input")
    return {
        "ple_key": (looked_up, wide),
        "ple_value": (looked_up, width),
        "ple_conv1d": (size("ple.conv_kernel"), wide),
        **{f"ple_norm_{part}": (wide,) for part in ("key", "query", "conv")},
    }


def _draft_head(size: _Size, has_streams: bool) -> _Shapes:
    width = size("embedding_length")
    shapes: _Shapes = {
        "nextn.eh_proj": (2 * width, width),
        "nextn.enorm": (width,),
        "nextn.hnorm": (width * (size("hyper_connection.count") or 1),),
    }
    if has_streams:
        return shapes | _stream_mixer(size, "nextn.hc_head")
    return shapes | {"nextn.shared_head_norm": (width,)}
