"""What each colour of the graphs means. The names are the theme's."""

from PySide6.QtGui import QColor

from engine_ext import Home
from ui.window import theme

USES = {
    "weights": "accent",
    "experts": "teal",
    "mirror": "teal",
    "cache": "amber",
    "buffers": "violet",
    "draft": "danger",
    "others": "faint",
}
PHASES = {"prefill": "amber", "decode": "accent"}
_GPUS = ("accent", "teal", "amber", "danger")


def of_gpu(number: int) -> str:
    """Beside several cards, what belongs to none of them has the number -1."""
    return "muted" if number < 0 else _GPUS[number % len(_GPUS)]


def of_home(home: Home, best: Home) -> str:
    """RAM is a second best only if some experts are in VRAM."""
    return "danger" if home == Home.DISK else "accent" if home == best else "amber"


def paint(name: str, opacity: float = 1) -> QColor:
    colour = QColor(getattr(theme.current(), name))
    colour.setAlphaF(opacity)
    return colour
