"""Temperatures as people write them, in cells and inside names. None is ever made up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.core.names import quoted
from meltscope.model.read.files.numbers import MISSING

_BRIDGES = "bridge|ref|reference|pool(ed)?|norm|irs"
_SPARES = "carrier|boost(er)?|empty|blank|unused"
BRIDGE_NAME = re.compile(rf"(?<![a-z])({_BRIDGES})(?![a-z])", re.IGNORECASE)
NO_SAMPLE = re.compile(rf"(?<![a-z])({_BRIDGES}|{_SPARES})(?![a-z])", re.IGNORECASE)
_UNIT = r"\s*(?:[°º˚]\s*C?|o\s*C|℃|deg(?:rees?)?\s*C?|\.?C(?:elsius)?)(?![a-z])"
_CELL = re.compile(rf"[TX]?\s*(\d+(?:[.,]\d*)?(?:e[+-]?\d+)?)(?:{_UNIT}(?:\.\d+)?)?", re.IGNORECASE)
_WITH_UNIT = re.compile(rf"(?<![\d.,])(\d\d(?:[.,p]\d)?){_UNIT}", re.IGNORECASE)
# 37.5 is tried as a decimal first, then as 37 and 5, and last 37_5 as a decimal.
_NUMBERS = (r"\d+(?:[.,p]\d+)?", r"\d+", r"(?<!\d)\d\d(?:[.,p_-]\d(?!\d))?(?!\d)")
HOTTEST = 125

Found = list[re.Match[str] | None]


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


def temperatures_in(names: Sequence[str], files: Sequence[str]) -> list[tuple[str, str]] | None:
    """Each name's temperature and what is left of it, if one number runs over a melting range."""
    for number in _NUMBERS:
        pattern = re.compile(rf"(?:(?<![a-z])(?:temp_?|T|X))?({number})({_UNIT})?", re.IGNORECASE)
        readings = []
        for found in _slots([list(pattern.finditer(name)) for name in names]):
            reading = [_cut(name, match) for name, match in zip(names, found, strict=True)]
            if _is_series(found, reading, files) and reading not in readings:
                if all(match and match[2] for match in found):
                    return reading  # Every name has it with its unit.
                readings.append(reading)
        if readings:
            fewest = min(sum(not degrees for degrees, _ in each) for each in readings)
            best = [each for each in readings if sum(not degrees for degrees, _ in each) == fewest]
            return best[0] if len(best) == 1 else None
    return None


def temperature_with_unit(name: str) -> tuple[str, str]:
    """The name's temperature, if its unit marks one, and what is left of the name."""
    return _cut(name, _WITH_UNIT.search(name))


def _slots(numbers: list[list[re.Match[str]]]) -> Iterator[Found]:
    """The number with a unit, the number after a T, and each one counted from either end."""
    yield [next((match for match in row if match[2]), None) for row in numbers]
    yield [next((match for match in row if match[0][0] in "Tt"), None) for row in numbers]
    most = min(max(map(len, numbers), default=0), 12)
    for slot in range(-most, most):
        matches = [row[slot] if -len(row) <= slot < len(row) else None for row in numbers]
        yield [None if match and _is_other(match) else match for match in matches]


def _is_other(match: re.Match[str]) -> bool:
    """A dose or a time, or the number of a reference."""
    unit = re.match(r"[ _]?([mµμunp]M|[mµμun]g|min|h|hr)(?![a-z])", match.string[match.end() :])
    return bool(unit or (NO_SAMPLE.search(match.string) and _degrees(match) < 20))


def _degrees(match: re.Match[str]) -> float:
    return float(re.sub(r"\D", ".", match[1]))


def _cut(name: str, match: re.Match[str] | None) -> tuple[str, str]:
    if match is None:
        return "", name
    return f"{_degrees(match):.6g}", f"{name[: match.start()]} {name[match.end() :]}"


def _is_series(found: Found, reading: list[tuple[str, str]], files: Sequence[str]) -> bool:
    """Without a unit, sample numbers could pass for temperatures, so more is asked."""
    matches = [match for match in found if match]
    values = sorted({_degrees(match) for match in matches})
    if len(values) < 3 or not 40 <= values[-1] <= 110:
        return False
    if all(match[2] for match in matches):
        return True
    curves = defaultdict(set)
    for (degrees, rest), file in zip(reading, files, strict=True):
        if degrees:
            curves[file, re.sub(r"\d{3,}", "", rest)].add(degrees)
    steps = [b - a for a, b in pairwise(values)]
    in_range = values[0] <= 50 and values[1] >= 20 and median(steps) > 1
    # Where each name has a serial number or a well of its own, the same few numbers still recur.
    recur = (
        len(values) > 3 and values[0] >= 20 and min(Counter(map(_degrees, matches)).values()) > 1
    )
    return in_range and (recur or median(map(len, curves.values())) >= 3)
