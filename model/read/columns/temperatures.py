"""Temperatures as people write them, in cells and inside names. None is ever made up."""

import re
from collections.abc import Collection, Sequence

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.core.names import quoted
from meltscope.model.read.files.numbers import MISSING
from meltscope.model.read.names.parts import DEGREES, splits, without
from meltscope.model.read.names.roles import grouped
from meltscope.model.read.names.steps import (
    FEWEST_TEMPERATURES,
    degrees_in,
    recurs,
    temperature_parts,
)

_BRIDGES = "bridge|ref|reference|pool(ed)?|norm|irs"
_SPARES = "carrier|boost(er)?|empty|blank|unused"
BRIDGE_NAME = re.compile(rf"(?<![a-z])({_BRIDGES})(?![a-z])", re.IGNORECASE)
NO_SAMPLE = re.compile(rf"(?<![a-z])({_BRIDGES}|{_SPARES})(?![a-z])", re.IGNORECASE)
_CELL = re.compile(
    rf"[TX]?\s*(\d+(?:[.,]\d*)?(?:e[+-]?\d+)?)(?:{DEGREES}(?:\.\d+)?)?", re.IGNORECASE
)
HOTTEST = 125


def parse_temperature(cell: str) -> str:
    """As a plain number in text, BRIDGE or NO_TEMPERATURE; empty for a blank or a carrier."""
    if cell == NO_TEMPERATURE:
        return cell
    match = _CELL.fullmatch(cell)
    if match is None and BRIDGE_NAME.search(cell):
        return BRIDGE
    if match is None and (cell in MISSING or NO_SAMPLE.search(cell)):
        return ""
    if match is None:
        raise InputError(f"the temperature is {quoted(cell)}, which is not a number of °C.")
    degrees = float(match[1].replace(",", "."))
    if degrees > HOTTEST:
        raise InputError(f"the temperature is {quoted(cell)}, but they are in °C, up to {HOTTEST}.")
    return f"{degrees:.6g}"


def spare_names(names: Collection[str]) -> set[str]:
    """Of bridges, carriers and blanks. "Pool 50" is one, unlike a curve of "empty_vector"."""
    spare = [name for name in names if NO_SAMPLE.search(name)]
    if len(spare) == len(names):
        return set()
    parts, _ = next(splits({"label": spare}, are_runs=False))
    steps = [*temperature_parts(parts), *(part for part in parts if part.kind == "dose")]
    return {name for at, name in enumerate(spare) if not any(part.cells[at] for part in steps)}


def temperatures_in(names: Sequence[str], files: Sequence[str]) -> list[tuple[str, str]] | None:
    """Each name's temperature and what is left of it, if one number runs over a melting range."""
    for parts, _ in splits({"label": names}, are_runs=False):
        for part in temperature_parts(parts):
            rests = without(part, names)
            longest = max(map(len, grouped(part.cells, [rests, files])))
            if part.kind == "temperature" or recurs(part) or longest >= FEWEST_TEMPERATURES:
                return list(zip(degrees_in(part), rests, strict=True))
    return None
