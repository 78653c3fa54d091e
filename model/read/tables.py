"""Tell the sheets of measurements from designs, and from files that only came along with them."""

from dataclasses import dataclass

from meltscope.model.core.errors import InputError
from meltscope.model.read.columns.wide import numeric_columns
from meltscope.model.read.design.sheets import is_design
from meltscope.model.read.files.containers import Opened
from meltscope.model.read.files.numbers import is_number
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors.generic import VALUES, common_roles
from meltscope.model.read.vendors.recognise import columns_of, known_source

_FEWEST_COLUMNS = 3


@dataclass(frozen=True)
class Tables:
    """set_aside: for each file or sheet that is neither, by name, a sentence that says so."""

    data: list[Sheet]
    designs: list[Sheet]
    set_aside: dict[str, str]


def sort_tables(opened: Opened) -> Tables:
    exports = {sheet: found for sheet in opened.sheets if (found := known_source(sheet))}
    exports = {s: found for s, found in exports.items() if found.quantities or not is_design(s)}
    designs = [sheet for sheet in opened.sheets if sheet not in exports and is_design(sheet)]
    rest = [sheet for sheet in opened.sheets if sheet not in designs]
    named = [sheet for sheet in rest if sheet in exports or common_roles(sheet, ["id"])]
    data = [sheet for sheet in rest if sheet in named or _holds_values(sheet, named, bool(exports))]
    if not rest:
        raise InputError(
            f"{designs[0].name} has no column of protein IDs and values. If it is a design, give "
            f"the measurements with it. {columns_of(designs[0])}"
        )
    others = {
        s.name: f"{s.name} holds no measurements and no design." for s in rest if s not in data
    }
    return Tables(data or rest, designs, opened.set_aside | (others if data else {}))


def _holds_values(sheet: Sheet, named: list[Sheet], beside_exports: bool) -> bool:
    """Of a sheet in which no column is named as IDs are."""
    if any(len(set(sheet.header) & set(other.header)) >= _FEWEST_COLUMNS for other in named):
        return True
    rows = sum(any(map(str.strip, row)) for row in sheet.head[sheet.header_at + 1 :])
    numeric = numeric_columns(sheet, sheet.header)
    filled = [name for name in numeric if 2 * sum(map(is_number, sheet.sample(name))) > rows]
    is_one_sample = len(filled) == 1 and not named and rows >= _FEWEST_COLUMNS
    is_enough = len(filled) >= _FEWEST_COLUMNS or is_one_sample or bool(sheet.find(*VALUES.split()))
    return bool(filled) and is_enough and not beside_exports
