"""What the names of a repository's files mean, and which are safe to use."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from app.errors import AppError

DEFAULT_QUANT = "Q8_0"
PREFERRED_QUANTS = (DEFAULT_QUANT, "Q4_K_M", "Q4_0", "F16", "BF16", "F32")
_PROJECTOR_QUANTS = ("F16", "BF16", "Q8_0", "F32")
_DRAFT_QUANTS = ("Q4_0", "Q4_K_M", "Q8_0")  # every draft is verified, so the smallest will do

_FORBIDDEN_IN_FILES = re.compile(r'[\\:*?"<>|\x00-\x1f]')
_SHARD = re.compile(r"(.+)-(\d{5})-of-(\d{5})")
_QUANT = re.compile(
    r"(?<![A-Z\d])(?:[IT]?Q\d(?:_[A-Z\d]+)*|BF16|FP?(?:8(?:_E4M3)?|16|32)|(?:MX|NV)FP4)(?![A-Z\d])"
)
_PROJECTOR = re.compile(r"mmproj", re.IGNORECASE)
# Google calls Gemma's head its assistant. With any other name, that is a model which chats.
_DRAFT = re.compile(r"^mtp(?![a-z])|gemma.*\Wit\W(qat\W.*)?assistant", re.IGNORECASE)
_CALIBRATION = re.compile(r"^imatrix|imatrix$", re.IGNORECASE)


@dataclass(frozen=True)
class Variant:
    """One model among a repository's GGUF files."""

    name: str
    quant: str  # the name, where that shows no quant
    shards: tuple[str, ...]  # all that it should have, whether they are listed or not


def is_safe_file(name: str) -> bool:
    """Whether a server's file name stays inside the folder that it is joined to, on any system."""
    return not _FORBIDDEN_IN_FILES.search(name) and all(
        part and part[-1] not in ". " and not _is_windows_device(part) for part in name.split("/")
    )


def folder_name(name: str) -> str:
    """Windows drops the dots and spaces that end a folder's name, and reserves some names."""
    return name if is_safe_file(name) else f"_{_FORBIDDEN_IN_FILES.sub('_', name)}_"


def _is_windows_device(name: str) -> bool:
    return re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", name) is not None


def is_gguf(file_name: str) -> bool:
    return file_name.lower().endswith(".gguf")


def model_name(file_name: str) -> str:
    """A GGUF file's name without its folder, shard number and extension."""
    stem = PurePosixPath(file_name).stem
    shard = _SHARD.fullmatch(stem)
    return shard[1] if shard else stem


def is_later_shard(file_name: str) -> bool:
    shard = _SHARD.fullmatch(PurePosixPath(file_name).stem)
    return shard is not None and int(shard[2]) != 1


def is_companion(file_name: str) -> bool:
    """Whether the engine would look at this file, if it lay beside a model."""
    return is_gguf(file_name) and any(each.search(file_name) for each in (_PROJECTOR, _DRAFT))


def quant_in(name: str) -> str | None:
    quants: list[str] = _QUANT.findall(name.upper())
    return quants[-1].replace("FP16", "F16").replace("FP32", "F32") if quants else None


def checkpoint_name(folder: Path) -> str:
    """The folder's name, or the model's if the folder is a commit in the hub's own cache."""
    if folder.parent.name == "snapshots":
        return folder.parent.parent.name.rpartition("--")[2]
    return folder.name


def gguf_variants(listing: Iterable[str]) -> list[Variant]:
    """The models in a listing, without projectors, draft heads and calibration data."""
    variants = []
    for path in map(PurePosixPath, sorted(listing)):
        name = model_name(path.name)
        if not is_gguf(path.name) or is_companion(path.name) or _CALIBRATION.search(name):
            continue
        if is_later_shard(path.name):
            continue
        shards = [path]
        if shard := _SHARD.fullmatch(path.stem):
            numbers = range(2, int(shard[3]) + 1)
            shards += [path.with_stem(f"{name}-{each:05}-of-{shard[3]}") for each in numbers]
        quant = quant_in(f"{path.parent}/{name}") or name
        variants.append(Variant(name, quant, tuple(map(str, shards))))
    return variants


def choose_variant(variants: list[Variant], quant: str | None) -> Variant | None:
    """The variant that has this quant or this name; with neither given, the one we recommend."""
    if quant is None and len(variants) == 1:
        return variants[0]
    for wanted in [quant.upper()] if quant else PREFERRED_QUANTS:
        matches = [each for each in variants if wanted in (each.quant.upper(), each.name.upper())]
        if len({each.name for each in matches}) > 1:
            names = ", ".join(each.name for each in matches)
            raise AppError(f"Several models there are {wanted}: give one of {names} as the quant.")
        if matches:
            return matches[0]
    return None


def choose_projector(listing: Iterable[str], model: str) -> str | None:
    return _choose_companion(listing, model, _PROJECTOR, _PROJECTOR_QUANTS)


def choose_draft(listing: Iterable[str], model: str) -> str | None:
    return _choose_companion(listing, model, _DRAFT, _DRAFT_QUANTS)


def _choose_companion(
    listing: Iterable[str], model: str, kind: re.Pattern[str], quants: tuple[str, ...]
) -> str | None:
    """A repository may hold several models, so the likeness of the names comes before the quant."""

    def words(name: str) -> set[str]:
        return set(re.findall(r"[A-Z\d.]+", _QUANT.sub("", model_name(name).upper())))

    def merit(name: str) -> tuple[int, int]:
        quant = quant_in(model_name(name))
        place = quants.index(quant) if quant in quants else len(quants)
        return len(words(name) & words(f"{model}.gguf")), -place

    found = (each for each in sorted(listing) if is_gguf(each) and kind.search(model_name(each)))
    return max(found, key=merit, default=None)
