"""Opens a GGUF model, in one file or in shards, and says where each tensor is."""

import mmap
import re
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine_ext.errors import ModelFileError
from engine_ext.weights import ollama
from engine_ext.weights.header import Header, TensorInfo, parse_header
from engine_ext.weights.metadata import Metadata, printable

__all__ = ["ModelFile", "TensorInfo", "open_model"]

_SHARD_NAME = re.compile(r"(?is)(?P<stem>.*)-[0-9]{5}-of-[0-9]{5}(?P<suffix>\.gguf)")


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A model's checked headers. It holds no file open."""

    paths: tuple[Path, ...]
    metadata: Metadata = field(repr=False)
    tensors: Mapping[str, TensorInfo] = field(repr=False)
    architecture: str
    name: str
    nbytes: int  # of all its files

    @property
    def path(self) -> Path:
        """The only file, or the first shard."""
        return self.paths[0]

    def renamed(self, new_name: Callable[[str], str]) -> "ModelFile":
        """With other names for its tensors. One whose new name is taken keeps its own."""
        tensors = dict(self.tensors)
        for old in self.tensors:
            if (new := new_name(old)) not in tensors:
                tensors[new] = replace(tensors.pop(old), name=new)
        return replace(self, tensors=tensors)


def open_model(path: Path) -> ModelFile:
    """Read the headers of the model that `path` is, or is any shard of."""
    opened = _read(path)
    paths = _shard_paths(path, opened[0].metadata)
    shards = [opened if each == path else _read_shard(each, len(paths)) for each in paths]
    headers = [header for header, _ in shards]

    tensors: dict[str, TensorInfo] = {}
    for tensor in (tensor for header in headers for tensor in header.tensors):
        if tensors.setdefault(tensor.name, tensor) is not tensor:
            raise ModelFileError(
                f"{tensor.path.name} is damaged (the model has two tensors named "
                f"{printable(tensor.name)!r}): download it again."
            )
    if len(paths) > 1:
        _check_shards_agree(headers, len(tensors))

    metadata = ollama.translated(headers[0].metadata, tensors)
    architecture = printable(metadata.text("general.architecture"))
    shard_name = _SHARD_NAME.fullmatch(path.name)
    name = metadata.text("general.name", "").strip()
    name = printable(name or (shard_name["stem"] if shard_name else path.stem))
    file = ModelFile(paths, metadata, tensors, architecture, name, sum(size for _, size in shards))
    return file.renamed(lambda tensor: ollama.tensor_name(architecture, tensor))


def _read(path: Path) -> tuple[Header, int]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise ModelFileError(f"{path} is not a file: choose a GGUF file.")
        if status.st_size == 0:
            raise ModelFileError(f"{path.name} is empty: download it again.")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return parse_header(data, len(data), path), len(data)
    except FileNotFoundError:
        raise ModelFileError(f"{path} does not exist: check the path.") from None
    except OSError as error:
        raise ModelFileError(
            f"{path} cannot be read ({error.strerror}): check its drive and its permissions."
        ) from error


def _read_shard(path: Path, count: int) -> tuple[Header, int]:
    if not path.exists():
        raise ModelFileError(
            f"The shard {path.name} is missing: put all {count} shards in {path.parent}."
        )
    return _read(path)


def _shard_paths(path: Path, metadata: Metadata) -> tuple[Path, ...]:
    count = metadata.integer("split.count", 1)
    if count <= 1:  # a file merged from shards says 0
        return (path,)
    number = metadata.integer("split.no") + 1
    if not 0 < number <= count < 100_000:
        raise ModelFileError(
            f"{path.name} is damaged (it claims to be shard {number:,} of {count:,}): "
            "download it again."
        )
    name = _SHARD_NAME.fullmatch(path.name)
    ending = f"-{number:05}-of-{count:05}.gguf"
    if name is None or not path.name.lower().endswith(ending):
        raise ModelFileError(
            f"{path.name} is shard {number} of {count}, and the others are found by its name: "
            f"give it back the name that ends in {ending}."
        )
    return tuple(
        path.with_name(f"{name['stem']}-{each:05}-of-{count:05}{name['suffix']}")
        for each in range(1, count + 1)
    )


def _check_shards_agree(headers: list[Header], tensor_count: int) -> None:
    first = headers[0].metadata
    expected = first.integer("split.tensors.count", tensor_count)
    for index, header in enumerate(headers):
        shard = header.metadata
        claimed = (
            shard.integer("split.no", -1),
            shard.integer("split.count", -1),
            shard.integer("split.tensors.count", expected),
        )
        if claimed != (index, len(headers), expected):
            raise ModelFileError(
                f"{shard.source} is not shard {index + 1} of this model: download it again."
            )
    if tensor_count != expected:
        raise ModelFileError(
            f"The shards of {first.source} hold {tensor_count:,} tensors, not {expected:,}: "
            "download them all again from one source."
        )
