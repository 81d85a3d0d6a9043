"""The tiny fixture models, opened as they are or with changes."""

from dataclasses import replace
from pathlib import Path

import gguf

from engine_ext.events import Failed, Sampled
from engine_ext.request import Request
from engine_ext.weights.metadata import Metadata
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import write_gguf
from tests.support.gguf_files import copied_tensor, f32_values

Q8_0 = gguf.GGMLQuantizationType.Q8_0
FIXTURES = Path(__file__).parents[1] / "fixtures"
FLASH_NEXT = FIXTURES / "flash-next-tiny" / "tiny.gguf"
TINY = {path.stem: path for path in sorted((FIXTURES / "tiny").glob("*.gguf"))}


def with_headers(file, keys=None, tensors=None):
    """The opened file with some keys or tensors replaced; None takes one out."""

    def changed(before, changes):
        return {k: v for k, v in {**before, **(changes or {})}.items() if v is not None}

    metadata = Metadata(changed(file.metadata, keys), file.path.name)
    return replace(file, metadata=metadata, tensors=changed(file.tensors, tensors))


def rewritten(source, path, keys=None, tensors=()):
    """A copy of the file with some keys, and some tensors (as `TensorData`), replaced."""
    file = with_headers(open_model(source), keys)
    copies = {name: copied_tensor(info) for name, info in file.tensors.items()}
    write_gguf(path, dict(file.metadata), [*(copies | {t.name: t for t in tensors}).values()])
    return path


def reply_ids(engine, prompt, sampling, cancel=None, **more):
    """A reply's tokens, and its last event."""
    return _tokens_and_end(*engine.generate(Request(prompt, sampling, **more), cancel))


def replies_together(engine, requests):
    """Each one's tokens and last event, when all are added at once."""
    ids = [engine.add(each) for each in requests]
    events = {id: [] for id in ids}
    while engine.is_busy:
        for id, event in engine.step():
            events[id].append(event)
    return [_tokens_and_end(*events[id]) for id in ids]


def _tokens_and_end(*events):
    if isinstance(events[-1], Failed):
        raise events[-1].error
    return [each.token for each in events if isinstance(each, Sampled)], events[-1]


def quantised(source, path):
    """A copy with its matrices in Q8_0, so that the kernels for quantised weights run."""
    tensors = [
        replace(
            copied_tensor(info), type_id=Q8_0.value, nbytes=blocks.nbytes, pieces=[blocks.tobytes()]
        )
        for name, info in open_model(source).tensors.items()
        if len(info.shape) > 1 and info.shape[0] % 32 == 0 and info.format.name == "F32"
        if not any(word in name for word in ("conv", "gate_inp", "norm"))
        for blocks in [gguf.quantize(f32_values(info), Q8_0)]
    ]
    assert tensors
    return rewritten(source, path, tensors=tensors)
