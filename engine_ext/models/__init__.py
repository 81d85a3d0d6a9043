"""One file for each architecture. Its `forward` records the model, and gives the logits.

Where an architecture has a head that drafts the tokens after the next, `draft` records that.
"""

from collections.abc import Callable
from dataclasses import replace

from engine_ext.config import Adapter, EngineConfig
from engine_ext.errors import ModelFileError
from engine_ext.graph.graph import Graph
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models import (
    deepseek2,
    gemma3,
    gemma4,
    gpt_oss,
    granite,
    lfm2,
    llama,
    mistral3,
    muse_glimmer,
    nemotron_h,
    phi3,
    qwen3,
    qwen3vl,
    qwen4exp,
    qwen35,
)
from engine_ext.models.conventions import check_all_followed, with_implied
from engine_ext.weights.adapters import open_adapters
from engine_ext.weights.model_file import ModelFile
from engine_ext.weights.task import task_of

ARCHITECTURES: dict[str, Callable[[Recorder, ModelWeights], Rows]] = {
    "deepseek2": deepseek2.forward,
    "gemma3": gemma3.forward,
    "gemma4": gemma4.forward,
    "gpt-oss": gpt_oss.forward,
    "granite": granite.forward,
    "granitehybrid": granite.forward,
    "granitemoe": granite.forward,
    "lfm2": lfm2.forward,
    "lfm2moe": lfm2.forward,
    "llama": llama.forward,
    "mistral3": mistral3.forward,
    "muse-glimmer": muse_glimmer.forward,
    "nemotron_h": nemotron_h.forward,
    "nemotron_h_moe": nemotron_h.forward,
    "phi3": phi3.forward,
    "qwen2": qwen3.forward,
    "qwen3": qwen3.forward,
    "qwen3moe": qwen3.forward,
    "qwen3next": qwen35.forward,
    "qwen3vl": qwen3vl.forward,
    "qwen3vlmoe": qwen3vl.forward,
    "qwen35": qwen35.forward,
    "qwen35moe": qwen35.forward,
    "qwen4exp": qwen4exp.forward,
}
DRAFT_HEADS: dict[str, Callable[[Recorder, ModelWeights, bool], Rows]] = {
    "deepseek2": deepseek2.draft,
    "gemma4": gemma4.draft,
    "nemotron_h_moe": nemotron_h.draft,
    "qwen3next": qwen35.draft,
    "qwen35": qwen35.draft,
    "qwen35moe": qwen35.draft,
    "qwen4exp": qwen4exp.draft,
}
_SHARED_WITH_DRAFTS = ("token_embd.weight", "output.weight")


def check_runnable(file: ModelFile) -> None:
    """Raise `ModelFileError` unless we have the file's architecture. Its first shard is enough."""
    if task_of(file) != "chat":
        raise ModelFileError(
            f"{file.path.name} is a model for search, and cannot chat: choose a chat model."
        )
    if _drafts_for(file) != file.architecture:
        raise ModelFileError(
            f"{file.path.name} is a draft head, and cannot chat: choose the model that it is for, "
            "and keep this file beside it."
        )
    if file.architecture not in ARCHITECTURES:
        raise ModelFileError(
            f"{file.path.name} has the architecture {file.architecture!r}, which Arclight cannot "
            f"run: choose a model that is one of {', '.join(ARCHITECTURES)}."
        )
    if "prism.hadamard.version" in file.metadata:
        raise ModelFileError(
            f"{file.path.name} holds rotated weights, which Arclight cannot run: "
            "choose another file of this model."
        )


def has_draft_head(file: ModelFile) -> bool:
    """Whether the file holds one, be it after its layers or by itself."""
    return _drafts_for(file) in DRAFT_HEADS and any("nextn." in name for name in file.tensors)


def record(
    file: ModelFile,
    config: EngineConfig,
    head: ModelFile | None = None,
    *,
    whole_norm: bool = False,
    adapters: tuple[Adapter, ...] = (),
) -> Graph:
    """The file's graph. It needs the headers alone, and checks them against each other.

    `head` is the file that holds the draft head, if one is wanted.
    """
    check_runnable(file)
    model = ModelWeights(with_implied(file))
    net = Recorder(model, config, updates=open_adapters(adapters, file))
    graph = net.finish(ARCHITECTURES[file.architecture](net, model))
    model.check_all_used()
    check_all_followed(model)
    return replace(graph, draft=_record_draft(file, graph, head, whole_norm)) if head else graph


def _record_draft(file: ModelFile, graph: Graph, head: ModelFile, whole_norm: bool) -> Graph:
    foreign = ModelFileError(
        f"{head.path.name} is not a draft head for {file.path.name}: choose the one that was "
        "published with that model."
    )
    if _drafts_for(head) != file.architecture or not has_draft_head(head):
        raise foreign
    if head.architecture == file.architecture:
        # A side file has copies of these, but the model's own are in memory already.
        own = {name: x for name, x in head.tensors.items() if name not in _SHARED_WITH_DRAFTS}
        shared = {name: file.tensors[name] for name in _SHARED_WITH_DRAFTS if name in file.tensors}
        tensors, width_key = own | shared, "embedding_length"
    else:
        embedding = {gemma4.TARGET_EMBEDDING: file.tensors["token_embd.weight"]}
        tensors, width_key = {**head.tensors, **embedding}, "embedding_length_out"
    model = ModelWeights(with_implied(replace(head, tensors=tensors)))
    width = ModelWeights(file).size("embedding_length")
    if model.size(width_key, width) != width:
        raise foreign
    net = Recorder(model, graph.config, target=graph)
    draft = net.finish(DRAFT_HEADS[file.architecture](net, model, whole_norm))
    if not (draft.given and draft.given.width == draft.hidden.width == graph.hidden.width):
        raise foreign
    if draft.vocabulary != graph.vocabulary:
        raise foreign
    return draft


def _drafts_for(file: ModelFile) -> str:
    """The architecture of the model that a draft head in this file would serve."""
    return (
        "gemma4" if file.architecture.replace("_", "-") == gemma4.ASSISTANT else file.architecture
    )
