"""Gemma 4: sliding and full layers, each kind with its own heads and rotation, and a norm both
before and after each block.

The expert form runs its experts beside a dense MLP. The small forms give each layer an embedding
of its own, and their last layers read the KV of earlier ones. Its draft head, the assistant, is a
narrow Gemma whose layers all do.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import KV, Recorder
from engine_ext.models.layers.attention import place, project_out, sliding_window, widths
from engine_ext.models.layers.feed_forward import experts, mlp, route
from engine_ext.models.layers.residual import head_for_drafts, norm, output_matrix
from engine_ext.models.layers.rotary import head_size, rotary_angles, sliding_angles

ASSISTANT = "gemma4-assistant"  # its file's architecture
TARGET_EMBEDDING = "target_embd"  # the name under which it is given the model's embeddings
PAD_TOKEN = 0  # whose per-layer embeddings stand in for an image's


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed(model.size("embedding_length") ** 0.5)
    inputs = per_layer_inputs(net, model, x) if "per_layer_token_embd" in model else []
    full, sliding = rotary_angles(net, model), sliding_angles(net, model)
    first_sharing = model.layer_count() - model.optional("attention.shared_kv_layers")
    # In the large forms an image's tokens see each other, though in sliding layers only.
    whole_images = model.flag("attention.whole_images", default=not inputs)  # our importer's key
    latest: dict[bool, KV] = {}  # of each kind of layer

    for index, layer in enumerate(net.layers()):
        window = sliding_window(layer)
        normed, angles = norm(net, layer, "attn_norm", x), sliding if window else full
        if index < first_sharing:
            q, latest[bool(window)] = queries_and_kv(net, layer, normed, angles, window)
        else:
            layer.require(bool(window) in latest, "shared KV")
            q = queries(net, layer, normed, angles, latest[bool(window)])
        out = net.attention(q, latest[bool(window)], 1, whole_images=whole_images and bool(window))
        finish_layer(net, layer, x, out, inputs[index] if inputs else None)
    return head_for_drafts(net, model, norm(net, model, "output_norm", x))


def draft(net: Recorder, model: ModelWeights, _whole_norm: bool) -> Rows:
    """From the state that a token was chosen from, and that token, the logits of the next."""
    table = model.tensor(TARGET_EMBEDDING)
    embedding = net.lookup(table, lambda tokens, start: tokens[start:], 1, table.shape[0] ** 0.5)
    pair = net.join(embedding, net.given(embedding.width))
    x = net.linear(pair, model.matrix("nextn.pre_projection"))
    full, sliding = rotary_angles(net, model), sliding_angles(net, model)
    for layer in map(net.enter, range(model.size("block_count"))):
        slides = bool(sliding_window(layer))
        normed, kv = norm(net, layer, "attn_norm", x), net.target_kv(slides)
        q = queries(net, layer, normed, sliding if slides else full, kv)
        finish_layer(net, layer, x, net.attention(q, kv, 1), None)
    normed = norm(net, model, "output_norm", x)
    state = net.linear(normed, model.matrix("nextn.post_projection"))
    return net.linear(net.outputs(normed, state), output_matrix(model))


def queries_and_kv(
    net: Recorder, layer: ModelWeights, x: Rows, angles: Rows, window: int
) -> tuple[Rows, KV]:
    """A layer with no projection for its values takes that of its keys."""
    head_dim = layer.size("attention.key_length_swa") if window else head_size(layer)
    query_width, key_width = widths(layer, head_dim)
    names = ["attn_k", "attn_v"] if "attn_v" in layer else ["attn_k"]

    net.stage = "qkv"
    projected = net.linear(x, layer.matrix("attn_q", *names))
    q, *kv = net.split(projected, query_width, *[key_width] * len(names))

    net.stage = "attention"
    q = place(net, layer, "q", q, angles, head_dim)
    k = place(net, layer, "k", kv[0], angles, head_dim)
    return q, net.kv_write(k, net.norm(kv[-1], None, head_dim), head_dim, window=window)


def queries(net: Recorder, layer: ModelWeights, x: Rows, angles: Rows, kv: KV) -> Rows:
    """For the KV of another layer."""
    layer.ignore("attn_k", "attn_v", "attn_k_norm")
    net.stage = "qkv"
    q = net.linear(x, layer.matrix("attn_q"))
    net.stage = "attention"
    return place(net, layer, "q", q, angles, kv.keys.head_size)


def finish_layer(
    net: Recorder, layer: ModelWeights, x: Rows, heads: Rows, own_input: Rows | None
) -> None:
    """All that follows the attention itself. A scalar of the layer's multiplies its result."""
    net.add(x, norm(net, layer, "post_attention_norm", project_out(net, layer, heads)))
    out = mlp(net, layer, norm(net, layer, "ffn_norm", x), Activation.GELU)
    if "ffn_gate_inp" in layer:
        out = norm(net, layer, "post_ffw_norm_1", out)
        net.add(out, norm(net, layer, "post_ffw_norm_2", routed(net, layer, x)))
    out = norm(net, layer, "post_ffw_norm", out)
    if own_input:
        net.add(x, out)
        net.stage = "layer input"
        gate = net.linear(x, layer.matrix("inp_gate"))
        out = net.linear(net.activate(Activation.GELU, gate, own_input), layer.matrix("proj"))
        out = norm(net, layer, "post_norm", out)
    gain = layer.vector("layer_output_scale", 1) if "layer_output_scale" in layer else None
    net.add(x, out, gain=gain)


def routed(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    """The router has a norm of its own. Each expert's scale is that of its last matrix."""
    net.stage = "router"
    scored = net.norm(x, layer.vector("ffn_gate_inp.scale", x.width, x.width**-0.5))
    routing = route(net, layer, scored)
    picks = experts(net, layer, norm(net, layer, "pre_ffw_norm_2", x), routing, Activation.GELU)
    return net.mix_experts(picks, routing)


def per_layer_inputs(net: Recorder, model: ModelWeights, x: Rows) -> list[Rows]:
    """For each layer: its part of the token's row in a table, plus a projection of x, over √2."""
    net.stage = "layer input"
    width, table = (
        model.size("embedding_length_per_layer_input"),
        model.tensor("per_layer_token_embd"),
    )
    model.require(table.shape[1:] == model.tensor("token_embd").shape[1:], "vocabulary")
    rows = net.lookup(
        table, lambda tokens, start: tokens[start:], 1, (width / 2) ** 0.5, image_id=PAD_TOKEN
    )
    projected = net.linear(x, model.matrix("per_layer_model_proj"), x.width**-0.5)
    inputs = net.norm(projected, model.vector("per_layer_proj_norm", width, 0.5**0.5), width)
    net.add(inputs, rows)
    return net.split(inputs, *[width] * model.layer_count())
