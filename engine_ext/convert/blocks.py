"""The blocks that several families store alike. Each takes the scope of its own module."""

from collections.abc import Mapping

from engine_ext.convert.config import Config
from engine_ext.convert.documents import unsupported
from engine_ext.convert.plan import Plan
from engine_ext.convert.tensors import DECAY, UNCHANGED, Change, TensorScope, interleaved

GATED = {"gate": "gate_proj", "up": "up_proj", "down": "down_proj"}
UNGATED = {"up": "up_proj", "down": "down_proj"}
USUAL_NORMS = {"attn_norm": "input_layernorm", "ffn_norm": "post_attention_layernorm"}
SANDWICH_NORMS = {
    "attn_norm": "input_layernorm",
    "post_attention_norm": "post_attention_layernorm",
    "ffn_norm": "pre_feedforward_layernorm",
    "post_ffw_norm": "post_feedforward_layernorm",
}


def norms(
    scope: TensorScope, names: Mapping[str, str], width: int, change: Change = UNCHANGED
) -> None:
    for target, name in names.items():
        scope.copy(target, name, width, change=change)


def attention(
    scope: TensorScope,
    config: Config,
    *,
    adjacent_pairs: bool = False,
    bias: str = "",
    gated: bool = False,
    output: str = "o_proj",
) -> None:
    """`bias` has the letters of the projections with one. A `gated` head has two queries' rows."""
    size, width = config.head_size, config.width
    turned = interleaved(size) if adjacent_pairs else UNCHANGED
    for part, heads, change in (
        ("q", config.heads * (2 if gated else 1), turned),
        ("k", config.kv_heads, turned),
        ("v", config.kv_heads, UNCHANGED),
    ):
        shape = (heads * size, width)
        scope.copy(f"attn_{part}", f"{part}_proj", *shape, bias=part in bias, change=change)
    scope.copy("attn_output", output, width, config.heads * size, bias="o" in bias)


def head_norms(scope: TensorScope, config: Config, change: Change = UNCHANGED) -> None:
    norms(scope, {"attn_q_norm": "q_norm", "attn_k_norm": "k_norm"}, config.head_size, change)


def mlp(
    scope: TensorScope, width: int, hidden: int, names: Mapping[str, str] = GATED, suffix: str = ""
) -> None:
    for part, name in names.items():
        scope.copy(f"ffn_{part}{suffix}", name, *_shape(part, width, hidden))


def experts(
    scope: TensorScope, count: int, width: int, hidden: int, names: Mapping[str, str] = GATED
) -> None:
    """Stored each by itself, or all in one tensor, with its inputs last or first."""
    if f"0.{names['up']}" in scope:
        for part, name in names.items():
            shape = _shape(part, width, hidden)
            rows = [scope.take(f"{each}.{name}", *shape) for each in range(count)]
            scope.add(f"ffn_{part}_exps", (count, *shape), rows)
    elif "gate" not in names:
        for part, name in names.items():
            scope.copy(f"ffn_{part}_exps", name, count, *_shape(part, width, hidden))
    elif scope.shape("gate_up_proj") + scope.shape("down_proj") == (
        *(count, width, 2 * hidden),
        *(count, hidden, width),
    ):
        transposed_experts(scope, count, width, hidden, (slice(hidden), slice(hidden, None)))
    else:
        stacked_experts(scope, count, width, hidden, "gate_up_proj", "down_proj")


def stacked_experts(
    scope: TensorScope, count: int, width: int, hidden: int, gate_up: str, down: str
) -> None:
    both, shape = [scope.take(gate_up, count, 2 * hidden, width)], (count, hidden, width)
    scope.add("ffn_gate_exps", shape, both, Change(lambda rows: rows[:hidden], 2 * hidden))
    scope.add("ffn_up_exps", shape, both, Change(lambda rows: rows[hidden:], 2 * hidden))
    scope.copy("ffn_down_exps", down, count, width, hidden)


def transposed_experts(
    scope: TensorScope, count: int, width: int, hidden: int, halves: tuple[slice, slice]
) -> None:
    """`halves` are the gate's columns, and the others."""
    both = scope.take("gate_up_proj", count, width, 2 * hidden)
    for part, half in zip(("gate", "up"), halves, strict=True):
        scope.add(f"ffn_{part}_exps", (count, hidden, width), [both], _transposed(width, half))
    down = scope.take("down_proj", count, hidden, width)
    scope.add("ffn_down_exps", (count, width, hidden), [down], _transposed(hidden, slice(None)))


def expert_settings(config: Config, plan: Plan, used: str = "num_experts_per_tok") -> int:
    """Gives the number of experts."""
    count = config.expert_count()
    plan.settings["expert_count"] = count
    plan.settings["expert_used_count"] = config.document.count(used, most=count)
    return count


def sigmoid_router_settings(config: Config, plan: Plan) -> int:
    """DeepSeek's router, which GLM, Nemotron and LFM2 have too. Gives the number of experts."""
    document = config.document
    if document.count("topk_group", 1) < document.count("n_group", 1):
        raise unsupported("experts that are picked by groups")
    plan.settings |= {
        "expert_gating_func": 2,
        "expert_weights_norm": document.get("norm_topk_prob", bool, True),
        "expert_weights_scale": document.positive("routed_scaling_factor", 1),
        "expert_feed_forward_length": document.count("moe_intermediate_size"),
    }
    return expert_settings(config, plan)


def mamba2(scope: TensorScope, plan: Plan, width: int, *, conv_bias: bool) -> None:
    """Its sizes are the plan's `ssm` settings."""
    inner, heads, groups, state, taps = (
        plan.size(f"ssm.{key}")
        for key in ("inner_size", "time_step_rank", "group_count", "state_size", "conv_kernel")
    )
    channels = inner + 2 * groups * state
    scope.copy("ssm_in", "in_proj", inner + channels + heads, width)
    scope.add("ssm_conv1d", (channels, taps), [scope.take("conv1d", channels, 1, taps)])
    if conv_bias:
        scope.copy("ssm_conv1d.bias", "conv1d.bias", channels)
    scope.copy("ssm_dt.bias", "dt_bias", heads)
    scope.add("ssm_a", (heads, 1), [scope.take("A_log", heads)], DECAY)
    scope.add("ssm_d", (heads, 1), [scope.take("D", heads)])
    scope.add("ssm_norm", (groups, inner // groups), [scope.take("norm", inner)])
    scope.copy("ssm_out", "out_proj", width, inner)


def check_time_steps(config: Config) -> None:
    """JSON has no infinity, so configs spell the absence of a limit in several ways."""
    low, high, *_ = (*config.document.get("time_step_limit", list, []), 0, None)
    if low or (isinstance(high, int | float) and 0 < high < 1e30):
        raise unsupported("a limit on Mamba's time steps")


def _transposed(rows: int, columns: slice) -> Change:
    return Change(lambda matrix: matrix[:, columns].T, rows)


def _shape(part: str, width: int, hidden: int) -> tuple[int, int]:
    return (width, hidden) if part == "down" else (hidden, width)
