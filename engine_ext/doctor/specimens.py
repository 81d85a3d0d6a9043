"""Small models with random weights, one for each family of kernels.

They are made of the real models' blocks, so they reach the same kernels, fused ones included.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from engine_ext.config import KVType
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models import qwen4exp
from engine_ext.models.layers.attention import attention, gated_attention
from engine_ext.models.layers.convolution import convolution_kernel
from engine_ext.models.layers.delta_net import delta_net
from engine_ext.models.layers.feed_forward import feed_forward, mixture_of_experts
from engine_ext.models.layers.residual import norm
from engine_ext.models.layers.rotary import rotary_angles
from engine_ext.weights.formats import FORMATS
from engine_ext.weights.model_file import ModelFile

WIDTH = 256  # the largest block of any format
HEAD = 64
EXPERTS = 4  # so few that some of them have more picks than one work-group takes
STREAMS = 4

Shapes = Mapping[str, tuple[int, ...]]  # by a tensor's short name; fastest axis first


@dataclass(frozen=True)
class Specimen:
    """`block` gives what a layer adds to its input. Its matrices are in `format`."""

    block: Callable[[Recorder, ModelWeights, Rows], Rows]
    shapes: Shapes
    format: str = "F16"
    cache_type: KVType = KVType.F16
    width: int = WIDTH
    layers: int = 1

    def settings(self) -> dict[str, int | float]:
        return {
            "block_count": self.layers,
            "embedding_length": self.width,
            "attention.head_count": self.width // HEAD,
            "attention.head_count_kv": 2,
            "attention.layer_norm_rms_epsilon": 1e-6,
            "expert_count": EXPERTS,
            "expert_used_count": 2,
            "hyper_connection.count": STREAMS,
            "ssm.conv_kernel": 4,
            "ssm.state_size": 128,
            "ssm.group_count": 1,
            "ssm.time_step_rank": 2,
            "ssm.inner_size": WIDTH,
        }


def _attention(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    return attention(net, layer, norm(net, layer, "attn_norm", x), rotary_angles(net, layer))


def _sparse_attention(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    # The embeddings are exact in any precision, so no rounding can change which strides win.
    queries, keys = x.split(3 * HEAD, HEAD)
    selection = net.select(queries, keys, 4, 8)
    return gated_attention(net, layer, x, rotary_angles(net, layer), selection)


def _delta_net(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    return delta_net(net, layer, x, Activation.SIGMOID)


def _streams(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    streams = net.repeat(x, STREAMS)
    gated = net.gate_streams(x, net.linear(x, layer.matrix("ple_key")), streams)
    kernel = convolution_kernel(layer, "ple_conv1d", 4, streams.width)
    net.add(streams, net.convolve(gated, kernel, Activation.SILU, 3))
    y, weights = qwen4exp.read(net, layer, "hc_attn", streams)
    qwen4exp.write(net, streams, y, weights)
    return qwen4exp.read(net, layer, "hc_attn", streams)[0]


def _layer(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    net.add(x, _attention(net, layer, x))
    return feed_forward(net, layer, norm(net, layer, "ffn_norm", x))


def _attention_shapes(width: int, query_width: int) -> Shapes:
    return {"attn_qkv": (width, query_width + 4 * HEAD), "attn_output": (width, width)}


_ATTENTION = {**_attention_shapes(WIDTH, WIDTH), "attn_norm": (WIDTH,)}
_GATED_ATTENTION = {
    **_attention_shapes(WIDTH, 2 * WIDTH),
    "attn_q_norm": (HEAD,),
    "attn_k_norm": (HEAD,),
}
_DELTA_NET = {
    "attn_qkv_gate": (WIDTH, 3 * WIDTH),
    "ssm_beta_alpha": (WIDTH, 4),
    "ssm_conv1d": (4, 2 * WIDTH),
    "ssm_a": (2,),
    "ssm_dt.bias": (2,),
    "ssm_norm": (128,),
    "ssm_out": (WIDTH, WIDTH),
}
_STREAMS = {
    "ple_key": (WIDTH, STREAMS * WIDTH),
    "ple_conv1d": (4, STREAMS * WIDTH),
    "hc_attn_norm": (STREAMS * WIDTH,),
    "hc_attn_down_inject": (STREAMS * WIDTH, 32 + STREAMS),
    "hc_attn_up": (32, STREAMS * WIDTH),
}
_DENSE = {"ffn_gate": (WIDTH, WIDTH), "ffn_up": (WIDTH, WIDTH), "ffn_down": (WIDTH, WIDTH)}
_EXPERTS = {
    "ffn_gate_inp": (WIDTH, EXPERTS),
    "ffn_gate_inp_shexp": (WIDTH, 1),
    **{f"{name}_shexp": shape for name, shape in _DENSE.items()},
    **{f"{name}_exps": (*shape, EXPERTS) for name, shape in _DENSE.items()},
}

# Each with the tensor by which a model shows that it needs this family.
_FAMILIES = {
    "attention": ("attn_output", Specimen(_attention, _ATTENTION)),
    "attention, f32 cache": ("", Specimen(_attention, _ATTENTION, cache_type=KVType.F32)),
    "attention, int8 cache": ("", Specimen(_attention, _ATTENTION, cache_type=KVType.INT8)),
    "sparse attention": ("indexer", Specimen(_sparse_attention, _GATED_ATTENTION)),
    "delta net": ("ssm_a", Specimen(_delta_net, _DELTA_NET)),
    "residual streams": ("hc_attn_norm", Specimen(_streams, _STREAMS)),
}
CHECKS = {
    **{name: specimen for name, (_, specimen) in _FAMILIES.items()},
    **{f"{f.name} matrices": Specimen(feed_forward, _DENSE, f.name) for f in FORMATS.values()},
    **{
        f"{f.name} experts": Specimen(mixture_of_experts, _EXPERTS, f.name)
        for f in FORMATS.values()
    },
}


def checks_for(file: ModelFile, cache_type: KVType) -> list[str]:
    """The checks of the kernels that this model runs."""
    words = {word for name in file.tensors for word in name.split(".")}
    wanted = {name for name, (sign, _) in _FAMILIES.items() if sign in words}
    wanted.add(f"attention, {cache_type.name.lower()} cache")
    for tensor in file.tensors.values():
        if len(tensor.shape) > 1:
            wanted.add(
                f"{tensor.format.name} {'experts' if '_exps' in tensor.name else 'matrices'}"
            )
    return [name for name in CHECKS if name in wanted]


def timing_model(*, small: bool) -> Specimen:
    """Too large for a GPU's caches, unless it is `small`, as a processor needs."""
    width, layers = (512, 2) if small else (2560, 6)
    shapes = {
        **_attention_shapes(width, width),
        "attn_norm": (width,),
        "ffn_norm": (width,),
        "ffn_gate": (width, 2 * width),
        "ffn_up": (width, 2 * width),
        "ffn_down": (2 * width, width),
    }
    return Specimen(_layer, shapes, "Q4_K", width=width, layers=layers)
