"""A causal convolution of each channel by itself."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.graph.storage import Constant


def convolve(
    net: Recorder,
    layer: ModelWeights,
    name: str,
    x: Rows,
    taps: int,
    function: Activation,
    dilation: int = 1,
) -> Rows:
    bias = layer.vector(f"{name}.bias", x.width) if f"{name}.bias" in layer else None
    kernel = convolution_kernel(layer, name, taps, x.width)
    return net.convolve(x, kernel, function, dilation, bias=bias)


def convolution_kernel(layer: ModelWeights, name: str, taps: int, channels: int) -> Constant:
    """The file keeps a channel's taps together; the kernels want a tap's channels together."""
    stored = layer.vector(name, taps * channels)
    return Constant(stored.nbytes, lambda reader: stored.make(reader).reshape(channels, taps).T)
