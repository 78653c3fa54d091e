"""The size of a figure in print."""

from dataclasses import dataclass

from meltscope.model.core.errors import InputError

FORMATS = ("pdf", "svg", "png")
TWO_COLUMNS = 180.0
MILLIMETRES_PER_INCH, POINTS_PER_INCH = 25.4, 72
TEXT_PIXELS = 11  # The size on screen of the text that `font_size` sets.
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
    def pixels_per_millimetre(self) -> float:
        """Pixels are the unit of app/figures."""
        return POINTS_PER_INCH / MILLIMETRES_PER_INCH * TEXT_PIXELS / self.font_size

    def size(self, wanted_pixels: float | None = None) -> tuple[float, float]:
        """Width and height, for a figure that may ask for a height of its own."""
        if self.height or not wanted_pixels:
            return self.width, self.height or round(40 + 0.4 * self.width)
        return self.width, min(
            round(wanted_pixels / self.pixels_per_millimetre), _LIMITS["height"][1]
        )
