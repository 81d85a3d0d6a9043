"""What makes a checkpoint a model for search: its pooling, or its head for reranking."""

from pathlib import Path

from engine_ext.convert.documents import Document, damaged, read_text, unsupported
from engine_ext.convert.tensors import Recipe, StoredRows
from engine_ext.weights.layout import Pooling
from engine_ext.weights.metadata import printable

MODULES_FILE = "modules.json"
POOLING_FILE = "1_Pooling/config.json"

_MODES = {"mean": Pooling.MEAN, "cls": Pooling.CLS, "lasttoken": Pooling.LAST}


def read_pooling(folder: Path) -> Pooling | None:
    """From the files of sentence-transformers, if the checkpoint has them."""
    if not (folder / POOLING_FILE).exists():
        return None
    if (folder / MODULES_FILE).exists():
        listed = Document.parse(f'{{"all": {read_text(folder / MODULES_FILE)}}}', MODULES_FILE)
        for module in listed.parts("all"):
            kind = module.get("type", str).rpartition(".")[2]
            if kind not in ("Transformer", "Pooling", "Normalize"):
                raise unsupported(f"a {printable(kind)} module after its transformer")
    stated = Document.read(folder / POOLING_FILE)
    older = (
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, value in stated.fields.items()
        if key.startswith("pooling_mode_") and value
    )
    mode = stated.get("pooling_mode", str, " and ".join(older))
    if mode not in _MODES:
        raise unsupported(f"pooling by {printable(mode or 'nothing')}")
    return _MODES[mode]


def yes_or_no(output: Recipe, tokens: list[str]) -> Recipe:
    """Qwen3's rerankers answer with one word, so two rows of the output matrix are their head."""
    if "yes" not in tokens or "no" not in tokens:
        raise damaged("tokenizer.json", 'it lacks "yes" or "no"')
    (whole,) = output.sources
    assert isinstance(whole, StoredRows)
    rows = [whole.take(tokens.index(x), 1) for x in ("yes", "no")]
    return Recipe("cls.output.weight", (2, output.shape[1]), rows)
