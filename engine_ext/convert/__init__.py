"""Imports a safetensors checkpoint as a GGUF file, without torch and in bounded memory.

Whatever the GGUF could not express faithfully is refused.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from engine_ext.convert.bert import (
    BERT_TYPES,
    BertConfig,
    bert_metadata,
    bert_vocabulary,
    plan_bert,
    read_bert_config,
)
from engine_ext.convert.config import CONFIG_FILE, sampling_metadata
from engine_ext.convert.decoder import (
    PROCESSOR_FILES,
    imagine_decoder,
    plan_decoder,
    read_processor,
)
from engine_ext.convert.documents import Document, unsupported
from engine_ext.convert.encoding import RecipeEncoder, with_formats
from engine_ext.convert.safetensors import (
    INDEX_FILE,
    SINGLE_FILE,
    find_tensors,
    is_plain_name,
)
from engine_ext.convert.search import MODULES_FILE, POOLING_FILE, read_pooling, yes_or_no
from engine_ext.convert.tensors import Recipe, Source
from engine_ext.convert.vocabulary import VOCABULARY_FILES, vocabulary_metadata
from engine_ext.errors import EngineError, ModelFileError
from engine_ext.weights.header import TensorInfo
from engine_ext.weights.layout import Pooling
from engine_ext.weights.metadata import Metadata, Value
from engine_ext.weights.model_file import ModelFile
from engine_ext.weights.writer import write_gguf

__all__ = [
    "QUANTS",
    "check_config",
    "check_vocabulary",
    "checkpoint_files",
    "import_checkpoint",
    "outline_of",
    "projector_path",
]

_FILE_TYPES = {"F16": 1, "Q8_0": 7, "Q4_0": 2}  # general.file_type
QUANTS = tuple(_FILE_TYPES)

_GENERATION_FILE = "generation_config.json"


def checkpoint_files(listing: Iterable[str]) -> list[str]:
    """Which of a repository's files an import needs: none if it has no safetensors weights."""
    names = {name for name in listing if is_plain_name(name) or name == POOLING_FILE}
    if SINGLE_FILE in names:
        weights = [SINGLE_FILE]
    elif INDEX_FILE in names:
        shards = (name for name in names if name.endswith(".safetensors"))
        weights = [INDEX_FILE, *sorted(name for name in shards if name.startswith("model"))]
    else:
        return []
    documents = [CONFIG_FILE, _GENERATION_FILE, *PROCESSOR_FILES, *VOCABULARY_FILES]
    documents += (MODULES_FILE, POOLING_FILE)
    return [name for name in documents if name in names] + weights


def outline_of(config: object, name: str = "", quant: str = "Q8_0") -> ModelFile:
    """The header that an import would have, less its vocabulary, from what config.json holds.

    So a model can be refused or planned before its weights are downloaded. BERT's has no tensors.
    """
    document = Document(config, CONFIG_FILE)
    if bert := _bert_config(document):
        architecture, settings, recipes = bert.architecture, bert_metadata(bert), []
    else:
        decoder = imagine_decoder(document)
        architecture, settings = decoder.plan.architecture, decoder.metadata()
        recipes = decoder.plan.root.recipes
    path, offset, tensors = Path(f"{name}.gguf"), 0, {}
    for recipe, format in with_formats(recipes, quant):
        nbytes = format.row_bytes(math.prod(recipe.shape))
        tensors[recipe.name] = TensorInfo(
            recipe.name, format, recipe.shape[::-1], path, offset, nbytes
        )
        offset += nbytes
    metadata = Metadata({"general.architecture": architecture, **settings}, name)
    return ModelFile((path,), metadata, tensors, architecture, name, offset)


def check_config(folder: Path, name: str = "", quant: str = "Q8_0") -> ModelFile:
    """The same from the folder's config.json."""
    return outline_of(Document.read(folder / CONFIG_FILE).fields, name, quant)


def check_vocabulary(folder: Path) -> None:
    """Refuse a model for its tokenizer, from every file but the weights."""
    read_pooling(folder)
    config = Document.read(folder / CONFIG_FILE)
    if bert := _bert_config(config):
        bert_vocabulary(folder, bert)
    else:
        generation = Document.read(folder / _GENERATION_FILE, optional=True)
        vocabulary_metadata(folder, imagine_decoder(config).config, generation)


def projector_path(out: Path) -> Path:
    """Where the projector of the model at `out` is written."""
    return out.with_name(f"mmproj-{out.name}")


def import_checkpoint(
    folder: Path, out: Path, quant: str = "Q8_0", progress: Callable[[float], None] | None = None
) -> None:
    """Write `out`, and the projector of a model that sees, whole or not at all.

    `progress` gets the share done, and may raise to cancel.
    """
    if quant not in QUANTS:
        raise EngineError(f"A model can be imported as {', '.join(QUANTS)}, but not as {quant}.")
    try:
        _import(folder, out, quant, progress or (lambda _: None))
    except OSError as error:
        raise ModelFileError(
            f"{out.name} could not be made from {folder} ({error.strerror}): "
            "check the free space and the permissions of both places."
        ) from error


def _import(folder: Path, out: Path, quant: str, progress: Callable[[float], None]) -> None:
    progress(0)
    config = Document.read(folder / CONFIG_FILE)
    bert = _bert_config(config)
    plan = _plan_bert(folder, bert) if bert else _plan_decoder(folder, config, out.name)
    recipes, tower = plan.recipes, plan.tower
    metadata: dict[str, Value] = {
        "general.architecture": plan.architecture,
        "general.type": "model",
        "general.file_type": _FILE_TYPES[quant],
        "general.quantization_version": 2,
        **plan.metadata,
    }
    encode = RecipeEncoder(recipes + tower, progress)
    tensors = [encode(*each) for each in with_formats(recipes, quant)]
    with ExitStack() as undo:
        if tower:  # first, so that the model is never seen without it
            keys = plan.projector | {"general.file_type": _FILE_TYPES["F16"]}
            write_gguf(
                projector_path(out), keys, [encode(*each) for each in with_formats(tower, "F16")]
            )
            undo.callback(projector_path(out).unlink)
        write_gguf(out, metadata, tensors)
        undo.pop_all()


@dataclass(frozen=True)
class _Plan:
    architecture: str
    metadata: dict[str, Value]
    recipes: list[Recipe]
    tower: list[Recipe] = field(default_factory=list)
    projector: dict[str, Value] = field(default_factory=dict)  # the tower's metadata


def _bert_config(document: Document) -> BertConfig | None:
    return read_bert_config(document) if document.get("model_type", str) in BERT_TYPES else None


def _plan_bert(folder: Path, config: BertConfig) -> _Plan:
    source = Source(find_tensors(folder))
    recipes = plan_bert(config, source)
    source.check_all_used()
    # Without a word on it, sentence-transformers takes the mean too.
    pooling = Pooling.RANK if config.reranks else read_pooling(folder) or Pooling.MEAN
    metadata = bert_metadata(config) | bert_vocabulary(folder, config)
    metadata[f"{config.architecture}.pooling_type"] = int(pooling)
    return _Plan(config.architecture, metadata, recipes)


def _plan_decoder(folder: Path, config: Document, name: str) -> _Plan:
    architecture, pooling = imagine_decoder(config).plan.architecture, read_pooling(folder)
    if pooling and architecture != "qwen3":
        raise unsupported(f"pooling over the architecture {architecture}")
    source = Source(find_tensors(folder))
    decoder = plan_decoder(config, read_processor(folder), source, logits=not pooling)
    recipes, tower = decoder.plan.root.recipes, decoder.tower
    generation = Document.read(folder / _GENERATION_FILE, optional=True)
    metadata = decoder.metadata() | sampling_metadata(generation)
    metadata |= vocabulary_metadata(folder, decoder.config, generation)
    # Nothing but its name tells Qwen3's reranker from a chat model.
    if architecture == "qwen3" and "reranker" in name.lower() and not pooling:
        output = recipes.pop() if recipes[-1].name == "output.weight" else recipes[0]
        recipes.append(yes_or_no(output, Metadata(metadata).strings("tokenizer.ggml.tokens")))
        metadata["qwen3.classifier.output_labels"] = ["yes", "no"]
        pooling = Pooling.RANK
    if pooling:
        metadata["qwen3.pooling_type"] = int(pooling)
    if tower is None:
        return _Plan(architecture, metadata, recipes)
    return _Plan(architecture, metadata, recipes, tower.root.recipes, tower.metadata())
