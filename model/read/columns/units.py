"""The unit of doses, where it has a column of its own."""

import re

from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.numbers import MISSING, is_number
from meltscope.model.read.files.sheet import Sheet

_PREFIXES = {"milli": "m", "micro": "u", "nano": "n", "pico": "p"}
_WRITTEN_OUT = re.compile(r"(milli|micro|nano|pico|[mµμunp])?mol(?:ar|/l)$", re.IGNORECASE)
_MOLAR = re.compile(r"(?i:[mµμunp]M)|M")
_MOST_CONDITIONS = 4  # Doses, with their vehicle, that may be the conditions of melting curves.


def unit_column(sheet: Sheet, doses: str) -> str | None:
    """A unit that is not molar counts only in a series, which it keeps from being read as µM."""
    named = sheet.find("(compound|drug)?(doses?|conc|concentration)units?")
    column = named or sheet.find("units?")
    if column is None:
        return None
    cells = {name: to_labels(each).unique() for name, each in sheet.load([doses, column]).items()}
    is_molar = any(_MOLAR.fullmatch(with_symbol(unit)) for unit in cells[column])
    is_series = len(cells[doses]) > _MOST_CONDITIONS or not sheet.find("temp.*")
    return column if is_molar or (named and is_series) else None


def with_unit(dose: str, unit: str) -> str:
    """A dose that has a unit keeps it, and zero needs none."""
    needs_one = is_number(dose) and dose.strip("0.,") and dose not in MISSING
    return f"{dose} {with_symbol(unit)}" if needs_one and unit not in MISSING else dose


def with_symbol(text: str) -> str:
    """`nanomolar` and `nmol/L` are `nM`."""
    match = _WRITTEN_OUT.search(text)
    if match is None:
        return text
    prefix = (match[1] or "").lower()
    return f"{text[: match.start()]}{_PREFIXES.get(prefix, prefix)}M"
