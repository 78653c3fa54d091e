"""The size of a figure in print, and the name of its file."""

import re
from dataclasses import dataclass

from meltscope.model.core.errors import InputError

FORMATS = ("pdf", "svg", "png")
ONE_COLUMN, TWO_COLUMNS = 85.0, 180.0
MILLIMETRES_PER_INCH, POINTS_PER_INCH = 25.4, 72
TEXT_PIXELS = 11  # The size on screen of the text that `font_size` sets.
_LONGEST_FILE_NAME = 200  # Bytes. File systems take 255.
_LIMITS = {"width": (40, 500, "mm"), "height": (30, 500, "mm"), "font_size": (4, 24, "pt")}


@dataclass(frozen=True)
class Paper:
    """The page in millimetres, and its text in points. Lines and dots scale with the text.

    Without a height, the figure takes one that suits it.
    """

    width: float = TWO_COLUMNS
    height: float | None = None
    font_size: float = 7.0

    def __post_init__(self) -> None:
        for name, (least, most, unit) in _LIMITS.items():
            value = getattr(self, name)
            if (value is not None or name != "height") and not least <= (value or 0) <= most:
                what = name.replace("_", " ")
                raise InputError(f"A figure’s {what} must be from {least} to {most} {unit}.")

    @property
    def _pixels_per_millimetre(self) -> float:
        """Pixels are the unit of app/figures."""
        return POINTS_PER_INCH / MILLIMETRES_PER_INCH * TEXT_PIXELS / self.font_size

    @property
    def pixels(self) -> tuple[float, float | None]:
        scale = self._pixels_per_millimetre
        return self.width * scale, self.height and self.height * scale

    def size(self, wanted_pixels: float | None = None) -> tuple[float, float]:
        """Width and height, for a figure that may ask for a height of its own."""
        if self.height or not wanted_pixels:
            return self.width, self.height or round(40 + 0.4 * self.width)
        return self.width, min(
            round(wanted_pixels / self._pixels_per_millimetre), _LIMITS["height"][1]
        )


def file_name(name: str, format: str) -> str:
    """Safe on every system and in a shell, whatever the conditions and proteins are called."""
    stem = re.sub(r"[^\w.+-]+", "_", name).encode()[:_LONGEST_FILE_NAME].decode(errors="ignore")
    return f"{stem.strip('_.-') or 'figure'}.{format}"
