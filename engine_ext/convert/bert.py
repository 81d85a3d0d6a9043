"""Checkpoints of BERT, XLM-RoBERTa and Nomic's BERT, as embedding or reranking models."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine_ext.convert.documents import Document, damaged, unsupported
from engine_ext.convert.tensors import Recipe, Source
from engine_ext.convert.vocabulary import TOKENIZER_FILE, steps_of, tokens_of
from engine_ext.weights.layout import TokenType
from engine_ext.weights.metadata import Value, printable

# transformers' model_type: the GGUF architecture
BERT_TYPES = {"bert": "bert", "xlm-roberta": "bert", "nomic_bert": "nomic-bert"}

# Fields that must have this value, if they are there.
_FIXED = {
    "bert": {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False},
    "nomic-bert": {
        **dict.fromkeys(("causal", "prenorm", "use_rms_norm", "parallel_block"), False),
        **dict.fromkeys(("qkv_proj_bias", "mlp_fc1_bias", "mlp_fc2_bias"), False),
        "activation_function": "swiglu",
        "moe_every_n_layers": 0,
        "rotary_emb_fraction": 1,
        "rotary_emb_interleaved": False,
    },
}
_NOMIC_FIELDS = {
    "n_embd": "hidden_size",
    "n_head": "num_attention_heads",
    "n_layer": "num_hidden_layers",
    "n_inner": "intermediate_size",
    "layer_norm_epsilon": "layer_norm_eps",
    "max_trained_positions": "max_position_embeddings",  # beyond these, it stretches its angles
}
_UNUSED_PARTS = ("pooler.", "cls.", "lm_head.")  # heads from its training


@dataclass(frozen=True)
class BertConfig:
    document: Document
    architecture: str
    reranks: bool
    vocabulary: int
    layers: int
    width: int
    hidden: int
    types: int
    positions: int
    first_position: int  # RoBERTa's begin after the id of its padding token


def read_bert_config(document: Document) -> BertConfig:
    model_type = document.get("model_type", str)
    architecture = BERT_TYPES[model_type]
    document.require(_FIXED[architecture])
    if architecture == "nomic-bert":
        given = {"max_position_embeddings": 2048, **document.fields}
        renamed = {new: given[old] for old, new in _NOMIC_FIELDS.items() if given.get(old)}
        document = Document(given | renamed, document.source)
    name = str(next(iter(document.get("architectures", list, [])), "Model"))
    reranks = name.endswith("ForSequenceClassification") and architecture == "bert"
    if not (reranks or name.endswith(("Model", "ForMaskedLM"))):
        raise unsupported(f"the architecture {printable(name)}")
    if reranks and len(document.part("id2label").fields) != 1:
        raise unsupported("a head that sorts texts into classes")
    return BertConfig(
        document,
        architecture,
        reranks,
        vocabulary=document.count("vocab_size", most=1 << 21),
        layers=document.count("num_hidden_layers", most=1024),
        width=document.count("hidden_size"),
        hidden=document.count("intermediate_size"),
        types=document.count("type_vocab_size", 2),
        positions=document.count("max_position_embeddings"),
        first_position=document.count("pad_token_id", 1) + 1 if model_type == "xlm-roberta" else 0,
    )


def bert_metadata(config: BertConfig) -> dict[str, Value]:
    document = config.document
    keys: dict[str, Value] = {
        "block_count": config.layers,
        "context_length": config.positions - config.first_position,
        "embedding_length": config.width,
        "feed_forward_length": config.hidden,
        "attention.head_count": document.count("num_attention_heads"),
        "attention.layer_norm_epsilon": document.positive("layer_norm_eps", 1e-12),
        "attention.causal": False,
    }
    if config.architecture == "nomic-bert":
        newer = document.part("rope_parameters").positive("rope_theta", 1000)
        keys["rope.freq_base"] = document.positive("rotary_emb_base", newer)
    return {f"{config.architecture}.{key}": value for key, value in keys.items()}


def plan_bert(config: BertConfig, source: Source) -> list[Recipe]:
    """Every tensor of the GGUF."""
    source.rename(_usual_name)
    width, is_bert = config.width, config.architecture == "bert"

    def layer(target: str, name: str, *shape: int, bias: bool = True) -> Iterator[Recipe]:
        yield source.whole(f"{target}.weight", f"{name}.weight", shape)
        if bias:
            yield source.whole(f"{target}.bias", f"{name}.bias", shape[:1])

    def table(target: str, name: str, rows: int) -> Recipe:
        return next(layer(target, f"embeddings.{name}_embeddings", rows, width))

    recipes = [
        table("token_embd", "word", config.vocabulary),
        table("token_types", "token_type", config.types),
        *layer("token_embd_norm", "embeddings.LayerNorm" if is_bert else "emb_ln", width),
    ]
    if is_bert:
        whole = source.take("embeddings.position_embeddings.weight", (config.positions, width))
        count = config.positions - config.first_position
        kept = whole.take(config.first_position, count)
        recipes.append(Recipe("position_embd.weight", (count, width), [kept]))
    for index in range(config.layers):
        prefix = f"encoder.layer.{index}" if is_bert else f"encoder.layers.{index}"
        for target, name, *shape in _block(config):
            biased = is_bert or len(shape) == 1
            recipes += layer(f"blk.{index}.{target}", f"{prefix}.{name}", *shape, bias=biased)
    if config.reranks:
        is_roberta = config.first_position > 0
        recipes += layer("cls", "classifier.dense" if is_roberta else "pooler.dense", width, width)
        recipes += layer(
            "cls.output", "classifier.out_proj" if is_roberta else "classifier", 1, width
        )
    source.drop(*_UNUSED_PARTS)
    return recipes


def _usual_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def _block(config: BertConfig) -> list[tuple[str, str, *tuple[int, ...]]]:
    """Each part's name in GGUF and in the checkpoint, and its shape."""
    width, hidden = config.width, config.hidden
    if config.architecture == "nomic-bert":
        return [
            ("attn_qkv", "attn.Wqkv", 3 * width, width),
            ("attn_output", "attn.out_proj", width, width),
            ("attn_output_norm", "norm1", width),
            ("ffn_up", "mlp.fc11", hidden, width),
            ("ffn_gate", "mlp.fc12", hidden, width),
            ("ffn_down", "mlp.fc2", width, hidden),
            ("layer_output_norm", "norm2", width),
        ]
    return [
        ("attn_q", "attention.self.query", width, width),
        ("attn_k", "attention.self.key", width, width),
        ("attn_v", "attention.self.value", width, width),
        ("attn_output", "attention.output.dense", width, width),
        ("attn_output_norm", "attention.output.LayerNorm", width),
        ("ffn_up", "intermediate.dense", hidden, width),
        ("ffn_down", "output.dense", width, hidden),
        ("layer_output_norm", "output.LayerNorm", width),
    ]


def bert_vocabulary(folder: Path, config: BertConfig) -> dict[str, Value]:
    spec = Document.read(folder / TOKENIZER_FILE)
    model = spec.part("model")
    is_unigram = isinstance(model.fields.get("vocab"), list)  # old files do not state their type
    if not is_unigram and (kind := model.get("type", str, "WordPiece")) != "WordPiece":
        raise unsupported(f"a {printable(kind)} tokenizer")
    keys = (_unigram if is_unigram else _word_piece)(spec, config.vocabulary)
    keys |= {"pre": "default", "token_type_count": config.types}
    return {f"tokenizer.ggml.{key}": value for key, value in keys.items()}


def _word_piece(spec: Document, size: int) -> dict[str, Value]:
    match [step.fields for step in steps_of(spec, "normalizer", "normalizers")]:
        case [{"type": "BertNormalizer", "lowercase": bool(lowercase), **rest}] if (
            rest.get("handle_chinese_chars") is not False
        ):
            strip = rest.get("strip_accents")
        case _:
            raise unsupported("a WordPiece tokenizer that does not normalise as BERT's does")
    tokens, types = tokens_of(spec, spec.part("model").get("vocab", dict), size, spacing=True)
    roles = {"bos": "[CLS]", "seperator": "[SEP]", "eos": "[SEP]", "unknown": "[UNK]"}
    marked = [
        token if kind == TokenType.CONTROL else token[2:] if token[:2] == "##" else f"▁{token}"
        for token, kind in zip(tokens, types, strict=True)
    ]
    return {
        "model": "bert",
        "tokens": marked,
        "token_type": np.array(types, np.int32),
        "normalizer.lowercase": lowercase,
        "normalizer.strip_accents": lowercase if strip is None else bool(strip),
        **_roles(tokens, roles),
    }


def _unigram(spec: Document, size: int) -> dict[str, Value]:
    ids, scores = {}, np.zeros(size, np.float32)
    for index, entry in enumerate(spec.part("model").get("vocab", list)):
        match entry:
            case [str(piece), int() | float() as score] if index < size and abs(score) < 1e30:
                ids[piece], scores[index] = index, score
            case _:
                raise damaged(spec.source, f"the token {index} is not valid")
    tokens, types = tokens_of(spec, ids, size, spacing=True)
    keys: dict[str, Value] = {
        "model": "t5",
        "tokens": tokens,
        "token_type": np.array(types, np.int32),
        "scores": scores,
        **dict.fromkeys(("add_space_prefix", "remove_extra_whitespaces"), True),
        **dict.fromkeys(("add_bos_token", "add_eos_token"), True),
        **_roles(tokens, {"bos": "<s>", "seperator": "</s>", "eos": "</s>", "unknown": "<unk>"}),
    }
    for step in steps_of(spec, "normalizer", "normalizers"):
        kind = step.get("type", str)
        if kind == "Precompiled":
            try:
                charsmap = base64.b64decode(step.get("precompiled_charsmap", str))
            except ValueError:
                raise step.invalid("precompiled_charsmap") from None
            keys["precompiled_charsmap"] = np.frombuffer(charsmap, np.uint8)
        elif kind != "Strip" and step.fields.get("pattern") != {"Regex": " {2,}"}:
            raise unsupported(f"a tokenizer that normalises by {printable(kind)}")
    return keys


def _roles(tokens: list[str], roles: dict[str, str]) -> dict[str, Value]:
    """GGUF does spell "seperator" so."""
    if lacking := set(roles.values()).difference(tokens):
        raise unsupported(f"a tokenizer without {min(lacking)}")
    return {f"{role}_token_id": tokens.index(token) for role, token in roles.items()}
