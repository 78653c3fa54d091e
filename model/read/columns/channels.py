"""TMT channels under their several spellings."""

import re

CHANNEL = r"1(?:2[6-9]|3[0-5])(?:[_\s.-]?[NCLH]D?|[_\s.-]?D)?"
_IN_TEXT = re.compile(
    rf"(?:(?<![^\W_])|(?<=tmt)|(?<=\bX))({CHANNEL})(?![^\W_]|\.\d)", re.IGNORECASE
)
_PRO = ["126", *(f"{mass}{kind}" for mass in range(127, 135) for kind in "NC"), "135N"]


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
    channel, rest = find_channel(text.removesuffix(".0"))
    return channel if re.fullmatch(r"[\W_]*(tmt(pro)?\d*(plex)?)?[\W_]*", rest, re.I) else ""


def channels_of_plex(count: int) -> list[str]:
    """In order of mass, as MaxQuant numbers them. Empty if no kit has that many."""
    if count == 6:
        return ["126", "127", "128", "129", "130", "131N"]
    return _PRO[:count] if count in (10, 11, 16, 18) else []
