"""Converts a checkpoint of safetensors to GGUF, through the engine's importer."""

from pathlib import Path

from app.errors import AppError
from app.library.entry import OnPullProgress, PullProgress
from app.library.names import DEFAULT_QUANT
from engine_ext import QUANTS, checkpoint_files, format_named, import_checkpoint


def is_checkpoint(folder: Path) -> bool:
    return bool(checkpoint_files(each.name for each in folder.iterdir()))


def import_quant(asked: str | None) -> str:
    quant = (asked or DEFAULT_QUANT).upper()
    if quant not in QUANTS:
        raise AppError(f"Safetensors cannot be converted to {asked}: choose {', '.join(QUANTS)}.")
    return quant


def converted_bytes(checkpoint_bytes: int, quant: str) -> int:
    """An estimate, for the usual checkpoint of two bytes a weight."""
    return format_named(quant).row_bytes(checkpoint_bytes // 2)


def convert(folder: Path, out: Path, quant: str, report: OnPullProgress) -> list[Path]:
    """`out` needs a folder to itself. Returns it, and then its projector if it has one."""

    def progress(share: float) -> None:
        report(PullProgress("converting", round(share * 1000), 1000))

    out.parent.mkdir(exist_ok=True)
    import_checkpoint(folder, out, quant, progress)
    return [out, *(each for each in out.parent.glob("*.gguf") if each != out)]
