"""Find the IDs that a pasted list names: a line, a row or a column from a spreadsheet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from meltscope.model.annotation.identity import other_symbols
from meltscope.model.annotation.spellings import BETWEEN_NAMES

# An ID may itself hold commas and spaces, so text is cut up only where it names nothing whole.
_SEPARATORS = (r"[\r\n\t]+", BETWEEN_NAMES, r"\s+")
_QUOTES = "\"' "


@dataclass(frozen=True)
class Found:
    """positions: rows of the listing. names, missing: what was and was not found, as pasted."""

    positions: list[int]
    names: list[str]
    missing: list[str]


def find_pasted(text: str, rows: pd.DataFrame) -> Found:
    positions = _positions(rows, {_plain(piece) for piece in _all_pieces(text)})

    def entries(text: str, depth: int = 0) -> Iterator[str]:
        for piece in _pieces(text, depth):
            if _plain(piece) in positions or depth + 1 == len(_SEPARATORS):
                yield piece
            elif depth == 0 or any(_plain(word) in positions for word in _pieces(piece, depth + 1)):
                yield from entries(piece, depth + 1)
            else:  # Such as a heading: one missing name, not several.
                yield piece

    pasted = list(dict.fromkeys(entries(text)))
    names = [name for name in pasted if _plain(name) in positions]
    missing = [name for name in pasted if _plain(name) not in positions]
    return Found([at for name in names for at in positions[_plain(name)]], names, missing)


def _pieces(text: str, depth: int) -> list[str]:
    return [name for piece in re.split(_SEPARATORS[depth], text) if (name := piece.strip(_QUOTES))]


def _all_pieces(text: str, depth: int = 0) -> Iterator[str]:
    for piece in _pieces(text, depth) if depth < len(_SEPARATORS) else ():
        yield piece
        yield from _all_pieces(piece, depth + 1)


def _plain(name: str) -> str:
    return " ".join(name.lower().split())


def _positions(rows: pd.DataFrame, wanted: set[str]) -> dict[str, list[int]]:
    """A name that the data do not use may be an earlier or a later symbol of their genes."""
    positions = _positions_by_spelling(rows, wanted)
    others = other_symbols(wanted - positions.keys())
    by_other = _positions_by_spelling(rows, {_plain(name) for name in chain(*others.values())})
    for name, symbols in others.items():
        if found := sorted({at for each in symbols for at in by_other.get(_plain(each), ())}):
            positions[_plain(name)] = found
    return positions


def _positions_by_spelling(rows: pd.DataFrame, wanted: set[str]) -> dict[str, list[int]]:
    by_row = pc.split_pattern(pa.array(rows["spellings"]), "\t")
    spellings = pc.list_flatten(by_row)
    found = pc.is_in(spellings, pa.array(wanted, spellings.type))
    found_rows = pc.list_parent_indices(by_row).filter(found).to_pylist()
    positions = defaultdict(list)
    for spelling, at in zip(spellings.filter(found).to_pylist(), found_rows, strict=True):
        positions[spelling].append(at)
    return dict(positions)
