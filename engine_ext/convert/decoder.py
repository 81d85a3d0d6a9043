"""Plans the import of a language model, and of its vision tower if it has one."""

import re
from dataclasses import dataclass
from pathlib import Path

from engine_ext.convert.config import CONFIG_FILE, Config
from engine_ext.convert.documents import Document, unsupported
from engine_ext.convert.families import MODEL_TYPES
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.tensors import ImaginedSource, Source, TensorScope
from engine_ext.convert.towers import TOWERS
from engine_ext.convert.towers.tower import Tower
from engine_ext.weights.metadata import Value, printable

PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")

# What every family needs, unless it says otherwise.
_FIXED = {"hidden_act": "silu", "attention_bias": False, "mlp_bias": False}
# Releases of transformers nest a model's parts in several ways. These bring them to one.
_SPELLINGS = (
    (r"^(model\.)?language_model\.(?=lm_head)", ""),
    (r"^((model\.)?language_model\.(model\.)?|model\.text_model\.|backbone\.)", "model."),
    (r"^model\.embeddings\.", "model.embed_tokens."),
    (r"^model\.(?=(vision_tower|visual|multi_modal_projector|mtp)\.)", ""),
    (r"^vision_tower\.vision_model\.", "vision_tower."),
)


@dataclass(frozen=True)
class Decoder:
    config: Config
    plan: Plan
    tower: Tower | None

    def metadata(self) -> dict[str, Value]:
        return {f"{self.plan.architecture}.{key}": each for key, each in self.plan.settings.items()}


def plan_decoder(
    outer: Document, processor: Document, source: Source, *, logits: bool = True
) -> Decoder:
    """`outer` is config.json. An embedding model needs no `logits`."""
    plan_tower = TOWERS.get(outer.get("model_type", str))
    family, config = _language_model(outer, _inner(outer) if plan_tower else outer)
    source.rename(_usual_name)
    if not logits:
        source.drop("lm_head.")
        source.rename(lambda name: f"model.{name.removeprefix('model.')}")

    plan = Plan(family.architecture, TensorScope(source), _common_settings(config))
    table = (config.vocabulary, config.width)
    plan.root.copy("token_embd", "model.embed_tokens", *table)
    family.plan(config, plan)
    if logits and not (config.tied and source.repeats("lm_head.weight", plan.root.recipes[0])):
        plan.root.copy("output", "lm_head", *table)
    tower = None
    if plan_tower and "vision_config" in outer:
        plan_tower(tower := Tower(outer, processor, plan, TensorScope(source)))
    source.check_all_used()
    return Decoder(config, plan, tower)


def imagine_decoder(outer: Document) -> Decoder:
    """The same from config.json alone. It lacks any draft head, of which only the weights tell."""
    return plan_decoder(outer, Document({}, PROCESSOR_FILES[0]), ImaginedSource())


def _inner(outer: Document) -> Document:
    """The outer config decides on ties, whatever the inner one has kept from its past."""
    model_type, inner = outer.get("model_type", str), outer.part("text_config")
    decided = {key: outer.fields[key] for key in ("tie_word_embeddings",) if key in outer}
    if model_type in ("idefics3", "smolvlm"):
        decided.setdefault("tie_word_embeddings", False)
    fields = {"model_type": f"{model_type}_text", **inner.fields, **decided}
    return Document(fields, CONFIG_FILE)


def _language_model(outer: Document, document: Document) -> tuple[ModelType, Config]:
    model_type = document.get("model_type", str)
    if model_type not in MODEL_TYPES:
        raise unsupported(f"the architecture {printable(model_type)}")
    for name in map(str, outer.get("architectures", list, [])):
        # Qwen3Model is one for search.
        if not name.endswith(("ForCausalLM", "ForConditionalGeneration")) and name != "Qwen3Model":
            raise unsupported(f"the architecture {printable(name)}")
    for each in outer, document:
        method = each.part("quantization_config").fields.get("quant_method")
        is_quantised = "quantization_config" in each or "quantization" in each
        if is_quantised and (model_type, method) != ("gpt_oss", "mxfp4"):
            raise unsupported("weights that are already quantised")
    family = MODEL_TYPES[model_type]
    document = document.with_defaults(family.defaults)
    document.require(_FIXED | dict(family.fixed))
    return family, Config.of(document)


def _common_settings(config: Config) -> dict[str, Value]:
    document = config.document
    epsilon = document.first("layer_norm_epsilon", "norm_eps", "rms_norm_eps")
    settings: dict[str, Value] = {
        "block_count": config.layers,
        "context_length": document.count("max_position_embeddings"),
        "embedding_length": config.width,
        "vocab_size": config.vocabulary,
        "attention.head_count": config.heads,
        "attention.head_count_kv": config.kv_heads,
        "attention.key_length": config.head_size,
        "attention.value_length": config.head_size,
        "attention.layer_norm_rms_epsilon": document.positive(epsilon, 1e-6),
    }
    if "intermediate_size" in document:
        settings["feed_forward_length"] = document.count("intermediate_size")
    return settings


def _usual_name(name: str) -> str:
    for pattern, replacement in _SPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name


def read_processor(folder: Path) -> Document:
    """transformers 5 keeps the image processor's settings within the whole processor's."""
    older, newer = (Document.read(folder / name, optional=True) for name in PROCESSOR_FILES)
    return newer.part("image_processor").with_defaults(older.fields)
