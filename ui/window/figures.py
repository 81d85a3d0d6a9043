"""Numbers as people read them."""

from ui.window.translation import grouped, tr

_UNITS = ("KiB", "MiB", "GiB", "TiB")


def size(count: float) -> str:
    """A number of bytes."""
    power = next((power for power in (4, 3, 2) if count >= 1024**power * 0.9765), 1)
    return f"{number(count / 1024**power)} {_UNITS[power - 1]}"


def number(value: float) -> str:
    return grouped(f"{value:,.0f}") if value >= 99.95 else f"{value:.1f}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def milliseconds(seconds: float) -> str:
    """For the short times of a step, where the digits after the point matter."""
    value = seconds * 1000
    return f"{value:.{3 if value < 1 else 2 if value < 100 else 0}f} ms"


def joules(value: float) -> str:
    return f"{value:.2f} J" if value < 0.995 else f"{number(value)} J"


def tokens(count: int) -> str:
    return tr("1 token") if count == 1 else tr("{0} tokens", f"{count:,}")


def files(count: int) -> str:
    return tr("1 file") if count == 1 else tr("{0} files", f"{count:,}")
