"""Plotly's text and colours in matplotlib's terms."""

import html
import re
from collections.abc import Mapping
from typing import Any

from matplotlib.colors import to_rgba

from meltscope.app.export.drawing.sheet import points
from meltscope.app.export.paper import TEXT_PIXELS
from meltscope.app.figures import style


def plain(text: object) -> str:
    """Names arrive escaped, so the only tags are the figure's own."""
    raised = re.sub("<sup>(.*?)</sup>", lambda found: found[1].translate(style.RAISED), str(text))
    return html.unescape(re.sub("<[^>]*>", "", raised.replace("<br>", "\n")))


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(style.RAISED)


def font(settings: Mapping[str, Any] | None, text: object = "") -> dict[str, Any]:
    """Journals ask for one size of text, so none is larger than the size that was chosen."""
    settings = settings or {}
    return {
        "size": points(min(settings.get("size", TEXT_PIXELS), TEXT_PIXELS)),
        "color": colour(settings.get("color", style.INK)),
        "weight": "bold" if re.fullmatch("<b>.*</b>", str(text)) else "normal",
    }


def colour(css: str) -> tuple[float, float, float, float]:
    if not css.startswith("rgb"):
        return to_rgba(css)
    red, green, blue, *opacity = map(float, re.findall(r"[\d.]+", css))
    return red / 255, green / 255, blue / 255, opacity[0] if opacity else 1.0
