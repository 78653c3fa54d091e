"""A page of an exact size, and the settings under which it is drawn and saved."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from meltscope.app.export.paper import MILLIMETRES_PER_INCH, POINTS_PER_INCH, TEXT_PIXELS
from meltscope.app.figures import style

_PRINT_DPI, _NOTEBOOK_DPI = 600, 150
_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans")
_FALLBACK_FONTS = ("DejaVu Sans", "Noto Sans CJK JP")
_SETTINGS = {
    "text.parse_math": False,  # A name such as $a$ stays as it is.
    "font.family": ["sans-serif", *(name for name in _FALLBACK_FONTS if name in get_font_names())],
    "font.sans-serif": _FONTS,
    # Text stays text, which a drawing program can edit.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",  # Or text is measured narrower than a PDF draws it.
    "savefig.dpi": _PRINT_DPI,
    "lines.solid_capstyle": "butt",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": style.INK,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
}
_one_at_a_time = threading.RLock()


@contextmanager
def house_style(font_size: float = TEXT_PIXELS) -> Iterator[None]:
    """Matplotlib's settings are global: a notebook's must neither reach ours nor be changed."""
    settings: list[Any] = ["default", _SETTINGS, {"font.size": font_size}]
    with _one_at_a_time, matplotlib.style.context(settings):
        yield


def points(pixels: float) -> float:
    """A length on screen as one on paper, in proportion to the text of the `house_style`."""
    return pixels * matplotlib.rcParams["font.size"] / TEXT_PIXELS


class Sheet(Figure):
    """A matplotlib figure that keeps its size and its editable text when it is saved."""

    def __init__(self, width: float, height: float, font_size: float, title: str = "") -> None:
        """The size is in millimetres. Its display units are points."""
        inches = (width / MILLIMETRES_PER_INCH, height / MILLIMETRES_PER_INCH)
        super().__init__(inches, POINTS_PER_INCH)
        self.font_size, self.title = font_size, title

    def savefig(self, *arguments: Any, **settings: Any) -> None:
        with house_style(self.font_size):
            super().savefig(*arguments, **settings)

    def to_bytes(self, format: str, **settings: Any) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format=format, metadata={"Title": self.title}, **settings)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png", dpi=_NOTEBOOK_DPI)
