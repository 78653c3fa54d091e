"""Find the samples that each row of a design means. By name, never by position."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted, stem, words
from meltscope.model.read.columns.channels import as_channel, channels_including
from meltscope.model.read.design.samples import OPTIONAL_FIELDS, SAMPLE, describe
from meltscope.model.read.design.sheets import DesignSheet

Index = dict[str, set[int]]
Way = tuple[Callable[[str], str], Index]  # How to spell a design's cell, and where to look it up.
_KEYS = ("file", "column", "run", "plex", "name")
_GIVEN = (*SAMPLE, *OPTIONAL_FIELDS, "left_out", "hint")
_MOST_FOLDERS = 4
_MOST_COMPARED = 2000


@dataclass(frozen=True)
class Matched:
    """fields: those that the design gives, for the samples that it names.
    problem: a message, if some of its rows fit no sample.
    untied: the experiments of a config that name no file, with the temperatures of 2D-TPP.
    """

    fields: pd.DataFrame
    problem: str | None
    untied: dict[str, list[str]]


def apply_design(samples: pd.DataFrame, design: DesignSheet) -> Matched:
    """A row that names more, such as a file and a channel, overrides one that names less."""
    rows = design.rows
    samples = _with_channels_named(samples, rows)
    matcher = _Matcher(samples)
    # A plex is first of all a field. It selects samples only if no file or run does.
    keys = [
        key for key in _KEYS if key in rows and (key != "plex" or not {"file", "run"} & set(rows))
    ]
    fields = [each for each in _GIVEN if each in rows]
    chosen: dict[int, tuple[int, int, tuple[str, ...]]] = {}
    unknown = []
    for number, row in zip(rows.index, rows.to_dict("records"), strict=True):
        given = {key: row[key] for key in keys if row[key]}
        found, lacking = matcher.find(given)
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
    given_fields = [entry[2] for entry in chosen.values()]
    problem = _not_found(design.name, unknown, samples) if unknown else None
    untied = _untied(
        rows.loc[[n for n, key, cells in unknown if key == "name" and "column" in cells]]
    )
    if untied and problem:
        problem += " Say which file holds it under Design (--experiments NAME,FILE)."
    return Matched(pd.DataFrame(given_fields, list(chosen), fields, dtype="str"), problem, untied)


def _untied(rows: pd.DataFrame) -> dict[str, list[str]]:
    if rows.empty:
        return {}
    degrees = rows["temperature"] if {"temperature", "dose"} <= set(rows) else rows["name"].str[:0]
    return {
        str(name): list(filter(None, own.unique()))
        for name, own in degrees.groupby(rows["name"], sort=False)
    }


def _with_channels_named(samples: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Reporters that are only numbered take the names of the kit that the design speaks of."""
    named = set(map(as_channel, set(rows.get("column", ())))) - {""}
    if named <= set(samples["channel"]):
        return samples
    kit = channels_including(named, int(samples["place"].max()) + 1)
    channels = samples["place"].map(dict(enumerate(kit))).astype("str")
    return samples.assign(channel=channels.fillna(samples["channel"]))


class _Matcher:
    def __init__(self, samples: pd.DataFrame) -> None:
        self.ways, self.everything = _ways(samples), set(samples.index)
        self.has_channels = bool((samples["channel"] != "").any())
        self.has_runs = bool(samples["has_runs"].any())
        self.has_one_column = samples["column"].nunique() == 1

    def find(self, given: dict[str, str]) -> tuple[set[int], str | None]:
        """The samples, or else the key that fits none."""
        found, met = self.everything, set[str]()
        for key, cell in given.items():
            matches = (index.get(spell(cell), set()) for spell, index in self.ways[key])
            narrowed = (each if found is self.everything else each & found for each in matches)
            if members := next(filter(None, narrowed), None):
                found, met = members, met | {key}
            elif not self._is_only_a_label(key, given, met, len(found)):
                return set(), key
        return (found, None) if met else (set(), next(iter(given), "column"))

    def _is_only_a_label(self, key: str, given: dict[str, str], met: set[str], count: int) -> bool:
        """Whether a cell that fits no sample merely describes one that other cells select."""
        match key:
            case "file":  # Beside a name, a path may be a placeholder.
                return "name" in given
            case "column" if self.has_one_column:
                return not self.has_channels and len(given) > 1 and not as_channel(given[key])
            case "column":  # A report that names its samples has forgotten their channels.
                return not self.has_channels and "name" in given and bool(as_channel(given[key]))
            case "run":
                return "name" in given and not self.has_runs
            case "plex":
                return "name" in given or count == 1
            case "name":
                return bool(met & {"file", "run"}) or count == 1
        return False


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

    def end_of_path(folders: int, path: str) -> str:
        return loose(" ".join(re.split(r"[\\/]", path)[-folders - 1 :]))

    def number_of(channel: str) -> str:
        return plain(re.sub(r"(?i)^(channel|reporter)", "", channel))

    whole_names = index("file", lambda cell: [loose(cell)])
    files: list[Way] = [
        by_name("file")[0],
        *((partial(end_of_path, folders), whole_names) for folders in range(_MOST_FOLDERS, 0, -1)),
        by_name("file")[1],
        (plain, index("file", lambda cell: map(plain, re.findall(r" \[(.+)\]$", cell)))),
        (plain, index("file", starts)),
    ]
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
        (number_of, index("alias", lambda cell: [plain(cell)])),
    ]
    partly: list[Way] = [(plain, index("name", starts)), (plain, index("column", ends))]
    return {
        "file": [*files, *runs, *columns[1:3], columns[4]],
        "column": [*columns, *runs, partly[1]],
        "run": [*runs, *columns[1:3], columns[4], *partly],
        "plex": [*runs, *files, columns[4], partly[0]],
        "name": [*columns, *runs, *files, *partly],
    }


def _not_found(
    design: str, unknown: list[tuple[int, str, dict[str, str]]], samples: pd.DataFrame
) -> str:
    number, key, given = unknown[0]
    names = listed(quoted(cells.get(key, "")) for _, kind, cells in unknown if kind == key)
    kind = {"name": "file, column or run"}.get(key, key)
    is_in_file = key != "file" and given.keys() & {"file", "name"} == {"file"}
    where = f" in {given['file']}" if is_in_file else ""
    if key in ("name", "plex"):
        key = next((each for each in ("file", "run") if samples[each].nunique() > 1), "column")
    known = list(filter(None, samples[key].unique()))
    nearest = get_close_matches(given.get(unknown[0][1], ""), known[:_MOST_COMPARED], 4, 0)
    offer = f" The data have {listed(map(quoted, nearest))}" if known else ""
    offer += f", among {len(known):,}." if len(known) > len(nearest) else "." * bool(known)
    return f"{design}, row {number}: there is no {kind} named {names}{where}.{offer}"
