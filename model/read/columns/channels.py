"""The channels of TMT and iTRAQ under their several spellings."""

import re
from collections.abc import Collection

CHANNEL = r"1(?:2[6-9]|3[0-5])(?:[_\s.-]?[NCLH]D?|[_\s.-]?D)?"
ITRAQ = r"11[3-9]|121"
_IN_TEXT = re.compile(
    rf"(?:(?<![^\W_])|(?<=tmt)|(?<=\bX))({CHANNEL})(?![^\W_]|\.\d)", re.IGNORECASE
)
_PRO = ["126", *(f"{mass}{kind}" for mass in range(127, 135) for kind in "NC"), "135N"]
_KITS = (
    ("126", "127", "128", "129", "130", "131N"),
    ("114", "115", "116", "117"),
    ("113", "114", "115", "116", "117", "118", "119", "121"),
)


def find_channel(text: str) -> tuple[str, str]:
    """The channel in a name, spelled as `127N`, and the rest of the name."""
    match = _IN_TEXT.search(text)
    if match is None:
        return "", text
    spelled = re.sub(r"[_ .-]", "", match[1].upper()).replace("L", "N").replace("H", "C")
    # Ten-plex kits call 131N just 131, and sixteen-plex kits do so with 134N.
    usual = {"126C": "126", "126N": "126", "131": "131N", "134": "134N", "135": "135N"}
    before = re.sub(r"(?i:tmt)$|^X$", "", text[: match.start()])
    return usual.get(spelled, spelled), before + text[match.end() :]


def as_channel(text: str) -> str:
    """Empty unless the text is a channel and no more."""
    if match := re.fullmatch(rf"(?i:X|itraq(?:[48]plex)?[\W_]*)?({ITRAQ})(\.0)?", text):
        return match[1]
    channel, rest = find_channel(text.removesuffix(".0"))
    return channel if re.fullmatch(r"[\W_]*(tmt(pro)?\d*(plex)?)?[\W_]*", rest, re.I) else ""


def usual_channels(count: int) -> list[str]:
    """In order of mass, as MaxQuant numbers them. Empty if no TMT kit has that many."""
    return list(_KITS[0]) if count == 6 else _PRO[:count] if count in (10, 11, 16, 18) else []


def channels_including(named: Collection[str], count: int) -> list[str]:
    """The channels of `count` numbered reporters, of which a design has named some or all."""
    if len(named) == count:
        return sorted(named, key=_by_mass)
    kits = (*map(list, _KITS), _PRO[:count])
    return next((kit for kit in kits if len(kit) == count and set(named) <= set(kit)), [])


def _by_mass(channel: str) -> tuple[str, bool, bool]:
    """Nitrogen is lighter than carbon, and both are lighter than deuterium."""
    return channel[:3], "D" in channel, "N" not in channel
