"""Doses as people write them, in cells and inside names. None is ever made up.

A dose in text is a plain number, followed by its unit if that was given: `0.5` or `100 nM`.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from meltscope.model.core.conditions import CONTROL_WORDS
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import quoted
from meltscope.model.read.columns.temperatures import NO_SAMPLE, Found
from meltscope.model.read.files.numbers import MISSING

MICROMOLAR = {"pM": 1e-6, "nM": 1e-3, "uM": 1.0, "mM": 1e3, "M": 1e6}
VEHICLE = "0"
FEWEST_DOSES = 3  # Beside the vehicle. Fewer are conditions like any others.
HEADER = "(compound|drug)?(doses?|conc|concentration)(in)?([mμunp]?m)?"

_UNIT = r"(?:(?i:[mµμunp]M)|M)(?![a-z])"
_EXPONENT = r"(?:[eE][+-]?\d{1,2})?"
_CELL = re.compile(rf"X?(\d*[.,p]?\d+\.?{_EXPONENT})[ _]?({_UNIT})?")
_WITH_UNIT = re.compile(rf"(\d+(?:[.,p]\d+)?{_EXPONENT})[ _.]?({_UNIT})")
_BARE = re.compile(rf"(?<![^\W_X])(\d+(?:[.,p]\d+)?{_EXPONENT})()(?![^\W_])")
_IN_HEADER = re.compile(r"(?:(?<![a-z])|(?<=dose)|(?<=conc)|(?<=tion))([mµμunp]?M)\W*$", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d00")
_MOST_NUMBERS = 6
_DILUTION = 10  # The least span of a series that nothing calls one of doses.


def parse_dose(cell: str, unit: str = "") -> str:
    """Empty for no dose. `unit` is that of a number that has none."""
    match = _CELL.fullmatch(cell)
    if match:
        return _as_text(match, unit)
    if CONTROL_WORDS.search(cell.casefold()):
        return VEHICLE
    if cell in MISSING or NO_SAMPLE.search(cell):
        return ""
    raise InputError(
        f"the dose is {quoted(cell)}, which is neither a number nor a molar concentration."
    )


def dose_parser(cells: Collection[str], unit: str = "") -> Callable[[str], str]:
    """`parse_dose` for these cells. 1,000 is refused unless another has a decimal comma."""
    numbers = (match[1] for match in map(_CELL.fullmatch, set(cells)) if match)
    decimals = "".join(each for each in numbers if not _THOUSANDS.fullmatch(each))

    def parse(cell: str) -> str:
        match = _CELL.fullmatch(cell)
        grouped = match and _THOUSANDS.fullmatch(match[1])
        if grouped and grouped[1] not in decimals:
            raise InputError(
                f"the dose is {quoted(cell)}, where the mark may be a decimal one or separate "
                "thousands. Write it without the mark or its last zeros."
            )
        return parse_dose(cell, unit)

    return parse


def _as_text(match: re.Match[str], unit: str = "") -> str:
    number = float(re.sub("[,p]", ".", match[1]))
    unit = _spelled(match[2]) if match[2] else unit
    return f"{number:.6g} {unit}".strip() if number else VEHICLE


def _spelled(unit: str) -> str:
    return re.sub("[µμ]", "u", unit[:-1].lower()) + "M"


def unit_in(header: str) -> str:
    match = _IN_HEADER.search(header)
    return _spelled(match[1]) if match else ""


def number_of(dose: str) -> float:
    return float(dose.partition(" ")[0])


def in_micromolar(dose: str, unit: str) -> str:
    """`unit` is that of a dose that has none."""
    return dose and f"{number_of(dose) * MICROMOLAR[dose.partition(' ')[2] or unit]:.6g}"


def holds_doses(cells: Collection[str]) -> bool:
    """All of the distinct cells are doses, or so many that any other must be a slip."""
    filled = {cell for cell in cells if cell not in MISSING}
    numbers = set(filter(_CELL.fullmatch, filled))
    words = [cell for cell in filled - numbers if not CONTROL_WORDS.search(cell.casefold())]
    return len(numbers) > FEWEST_DOSES + 1 or (bool(numbers) and not words)


def is_dilution(cells: Collection[str]) -> bool:
    """Whether numbers that could be temperatures are doses: they start at zero or span decades."""
    matches = list(filter(None, map(_CELL.fullmatch, cells)))
    numbers = sorted(number_of(_as_text(match)) for match in matches)
    if not numbers or any(match[2] for match in matches):
        return bool(numbers)
    could_melt = sum(20 <= number <= 110 for number in numbers) > 0.7 * len(numbers)
    return not could_melt and numbers[-1] >= _DILUTION * numbers[0]


def doses_in(names: Sequence[str], bare: bool = False) -> list[tuple[str, str]] | None:
    """Each name's dose and what is left of it. A name without one may be a vehicle's.

    `bare` allows for numbers without a unit, if just one of them runs over a dilution series.
    """
    with_unit = [list(_WITH_UNIT.finditer(name)) for name in names]
    if any(with_unit):
        # Beside the series there may be a second compound at a fixed dose.
        readings = [_read(names, found) for found in _slots(with_unit)]
        return max(readings, key=lambda reading: len({dose for dose, _ in reading}))
    readings = []
    for found in _slots([list(_BARE.finditer(name)) for name in names]) if bare else ():
        reading = _read(names, found)
        if _is_series({dose for dose, _ in reading}) and reading not in readings:
            readings.append(reading)
    return min(readings, key=lambda each: sum(not dose for dose, _ in each), default=None)


def _slots(numbers: list[list[re.Match[str]]]) -> Iterator[Found]:
    """Each number, counted from either end. A vehicle that lacks one has no dose among them."""
    most = min(max(map(len, numbers)), _MOST_NUMBERS)
    for slot in (*range(most), *range(-most, 0)):
        yield [
            row[slot] if -len(row) <= slot < len(row) and not _lacks_dose(row, most) else None
            for row in numbers
        ]


def _lacks_dose(numbers: list[re.Match[str]], most: int) -> bool:
    return len(numbers) < most and bool(CONTROL_WORDS.search(numbers[0].string.casefold()))


def _read(names: Sequence[str], found: Found) -> list[tuple[str, str]]:
    return [
        (_as_text(match), f"{name[: match.start()]} {name[match.end() :]}")
        if match
        else _as_vehicle(name)
        for name, match in zip(names, found, strict=True)
    ]


def _as_vehicle(name: str) -> tuple[str, str]:
    """Zero needs no unit."""
    zero = next((each for each in _BARE.finditer(name) if _as_text(each) == VEHICLE), None)
    if zero:
        return _read([name], [zero])[0]
    return VEHICLE if CONTROL_WORDS.search(name.casefold()) else "", name


def _is_series(doses: set[str]) -> bool:
    """Sample numbers rise in equal steps, and doses in ever larger ones."""
    numbers = sorted(map(number_of, doses - {"", VEHICLE}))
    if len(numbers) < FEWEST_DOSES or numbers[-1] < _DILUTION * numbers[0]:
        return False
    return numbers[-1] - numbers[-2] > 3 * (numbers[1] - numbers[0]) and (
        numbers[-1] >= 1.5 * numbers[-2]
    )
