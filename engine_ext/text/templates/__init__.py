"""A file's chat template. Ollama keeps its own outside the file, so ours stand in for them."""

from pathlib import Path

from engine_ext.weights.metadata import Metadata

FOLDER = Path(__file__).parent

# By architecture: the template, and a token without which the model has another format.
_STAND_INS = {
    "deepseek2": ("glm", "<|observation|>"),
    "gemma3": ("gemma3", "<start_of_turn>"),
    "gemma4": ("gemma4", "<|turn>"),
    "gpt-oss": ("gpt-oss", "<|channel|>"),
    "mistral3": ("mistral3", "[ARGS]"),
}


def chat_template(metadata: Metadata) -> str:
    """Empty for a model that has none, such as a base model."""
    own = metadata.text("tokenizer.chat_template", "")
    stand_in = _STAND_INS.get(metadata.text("general.architecture", ""))
    is_ollamas = "general.name" not in metadata  # every other converter gives a name
    if own.strip() or not (stand_in and is_ollamas and "tokenizer.ggml.tokens" in metadata):
        return own
    name, token = stand_in
    if token not in metadata.strings("tokenizer.ggml.tokens"):
        return own
    is_small = metadata.integer("gemma4.embedding_length_per_layer_input", 0) > 0
    source = (FOLDER / f"{name}.jinja").read_text("utf-8")
    return "{% set is_small = true %}" + source if is_small else source
