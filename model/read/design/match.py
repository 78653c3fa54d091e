"""Find the samples that each row of a design means. By name, never by position."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted, stem, words
from meltscope.model.read.columns.channels import as_channel
from meltscope.model.read.design.samples import FIELDS, describe
from meltscope.model.read.design.sheets import KEYS, DesignSheet

Index = dict[str, set[int]]
Way = tuple[Callable[[str], str], Index]  # How to spell a design's cell, and where to look it up.


def apply_design(samples: pd.DataFrame, design: DesignSheet) -> pd.DataFrame:
    """The fields that the design gives, for the samples that it names.

    A row that names more, such as a file and a channel, overrides one that names a channel alone.
    """
    ways, rows = _ways(samples), design.rows
    keys, fields = [key for key in KEYS if key in rows], [each for each in FIELDS if each in rows]
    everything = set(samples.index)
    chosen: dict[int, tuple[int, int, tuple[str, ...]]] = {}
    unknown = []
    for number, row in zip(rows.index, rows.to_dict("records"), strict=True):
        given = {key: row[key] for key in keys if row[key]}
        found, lacking = _find(given, ways, everything)
        if lacking and row.get("temperature") != "":
            unknown.append((number, lacking, given))
        entry = (len(given), number, tuple(row[field] for field in fields))
        for sample in found:
            earlier = chosen.setdefault(sample, entry)
            if earlier[0] == entry[0] and earlier[2] != entry[2]:
                raise InputError(
                    f"{design.name}, rows {earlier[1]} and {number}: both describe "
                    f"{describe(samples.loc[sample])}, and they differ."
                )
            chosen[sample] = max(earlier, entry)
    if unknown:
        raise _not_found(design.name, unknown, samples)
    return pd.DataFrame([entry[2] for entry in chosen.values()], list(chosen), fields, dtype="str")


def _find(
    given: dict[str, str], ways: dict[str, list[Way]], everything: set[int]
) -> tuple[set[int], str | None]:
    """The samples, or else the key that fits none."""
    found, met = everything, set[str]()
    for key, cell in given.items():
        matches = (index.get(spell(cell), set()) for spell, index in ways[key])
        narrowed = (each if found is everything else each & found for each in matches)
        if members := next(filter(None, narrowed), None):
            found, met = members, met | {key}
            continue
        # Beside a name, a path may be a placeholder. Once the sample is known, a name is a label.
        is_placeholder = key == "file" and "name" in given
        is_label = key == "name" and (met & {"file", "run"} or len(found) == 1)
        if not (is_placeholder or is_label):
            return set(), key
    return (found, None) if met else (set(), "column")


def _ways(samples: pd.DataFrame) -> dict[str, list[Way]]:
    """For each key, the ways of matching from the strictest to the loosest."""

    @cache
    def plain(name: str) -> str:
        return " ".join(words(stem(name)))

    @cache
    def loose(name: str) -> str:
        """A path whose separators R has made dots cannot be cut, so the whole is compared."""
        return " ".join(words(name))

    def index(column: str, spellings: Callable[..., Iterable[str]]) -> Index:
        found = defaultdict(set)
        for cell, members in samples.groupby(column).groups.items():
            for spelling in filter(None, spellings(cell)):
                found[spelling].update(members)
        return found

    def starts(name: str) -> list[str]:
        parts = plain(name).split()
        return [" ".join(parts[:end]) for end in range(1, len(parts) + 1)]

    def ends(name: str) -> list[str]:
        parts = plain(name).split()
        return [" ".join(parts[start:]) for start in range(len(parts) - 1)]

    def by_name(column: str) -> list[Way]:
        return [
            (str, index(column, lambda cell: [cell])),
            (plain, index(column, lambda c: [plain(c)])),
        ]

    files: list[Way] = [*by_name("file"), (plain, index("file", starts))]
    runs: list[Way] = [
        *by_name("run"),
        *by_name("name"),
        (plain, index("hint", lambda c: [plain(c)])),
    ]
    columns: list[Way] = [
        (str, index("column", lambda cell: [cell])),
        (loose, index("spellings", lambda cells: map(loose, cells))),
        (plain, index("spellings", lambda cells: map(plain, cells))),
        (as_channel, index("channel", lambda cell: [cell])),
        (plain, index("sample", lambda cell: [plain(cell)])),
        (plain, index("alias", lambda cell: [plain(cell)])),
    ]
    partly: list[Way] = [(plain, index("name", starts)), (plain, index("column", ends))]
    return {
        "file": [*files, *runs, *columns[1:3], columns[4]],
        "column": [*columns, *runs, partly[1]],
        "run": [*runs, *columns[1:3], columns[4], *partly],
        "name": [*columns, *runs, *files, *partly],
    }


def _not_found(
    design: str, unknown: list[tuple[int, str, dict[str, str]]], samples: pd.DataFrame
) -> InputError:
    number, key, given = unknown[0]
    names = listed(quoted(cells.get(key, "")) for _, kind, cells in unknown if kind == key)
    kind = {"name": "file, column or run"}.get(key, key)
    where = (
        f" in {given['file']}"
        if key != "file" and given.keys() & {"file", "name"} == {"file"}
        else ""
    )
    offered = samples[
        "file" if key == "name" and samples["file"].nunique() > 1 else key.replace("name", "column")
    ]
    known = listed(map(quoted, filter(None, offered.unique())), 4)
    return InputError(
        f"{design}, row {number}: there is no {kind} named {names}{where}."
        + (f" The data have {known}." if known else "")
    )
