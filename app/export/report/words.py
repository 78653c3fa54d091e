"""What the viewer says of every ID in every comparison.

A screen has a million such rows, but few distinct sentences, as numbers are printed with few
digits. So each is worded once, by the dashboard's own functions, and a row stores its number.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.assays import effects, response_words
from meltscope.app.assays.effects import Row
from meltscope.app.assays.verdicts import LEAST_SHIFT, verdict
from meltscope.app.figures.style import number
from meltscope.model.assays.response.fitting.shapes import TOP_DOSE
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import has, listing, pairs

_MELTING_POINTS = {"tm": "Tm", "tm_control": "Tm of the control", "tm_condition": "Tm, treated"}
_MEANINGS = {
    "delta_tm": "How far the melting point moves",
    "abc": "Between the two curves",
    "log2_change": "+1 is twice as much, −1 half",
    "pec50": "6 is 1 µM, 9 is 1 nM",
    "abundance_change": "There before anything melts",
    "stability_change": "What takes heat to show",
    **dict.fromkeys(_MELTING_POINTS, "Where half has melted"),
}


@dataclass
class Wording:
    """reads(rows): the columns of a listing that `say` needs, for each row. Rows that are alike in
    `printed(rows)` get the same text."""

    say: Callable[[Row], str]
    reads: Callable[[pd.DataFrame], pd.DataFrame]
    printed: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows
    texts: list[str] = field(default_factory=list)
    _known: pd.Index = field(default_factory=lambda: pd.Index([], dtype="uint64"))

    def codes(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's position in `texts`, which grows as needed."""
        rows = self.reads(rows)
        keys = pd.Index(pd.util.hash_pandas_object(self.printed(rows), index=False))
        is_new = (self._known.get_indexer(keys) < 0) & ~keys.duplicated()
        self.texts += map(self.say, records(rows[is_new]))
        self._known = self._known.append(keys[is_new])
        return self._known.get_indexer(keys)


def records(rows: pd.DataFrame) -> Iterator[Row]:
    """Several times as fast as `to_dict`."""
    names = list(rows)
    cells = zip(*(rows[name].tolist() for name in names), strict=True)
    return (dict(zip(names, row, strict=True)) for row in cells)


def numbers_of(result: Result) -> list[dict[str, Any]]:
    """What stands under a verdict, beside the q-value. Those `in_table` are in that of hits too."""
    rows = listing(result)
    reported = effects.reported(result) if pairs(result) else []
    titles = {each.column: effects.heading(each) for each in reported}
    melting = {name: f"{x} (°C)" for name, x in _MELTING_POINTS.items() if has(rows, name)}
    headlines = effects.headlines(result)
    return [
        {
            "name": name,
            "title": title,
            "hint": _MEANINGS.get(name, ""),
            "in_table": name in headlines or not reported,
        }
        for name, title in (titles | melting).items()
    ]


def wordings(result: Result) -> dict[str, Wording]:
    """By the name of the viewer's column. A number NAME has its interval in NAME_interval."""
    found = {"verdict": Wording(_verdict, lambda rows: rows, _own)}
    if pairs(result):
        found = {
            "verdict": Wording(_verdict, lambda rows: rows, _in_verdict),
            "caution": Wording(
                caution, _columns("fragile", "outliers", "dose_response", "cautions")
            ),
            "q": Wording(
                lambda row: number(row["q_value"], ".2g"), _columns("q_value"), _two_digits
            ),
        }
    for name in (each["name"] for each in numbers_of(result)):
        ends = f"{name}_low", f"{name}_high"
        digits = int(effects.format_of(name)[-2])
        found[name] = Wording(
            partial(_estimate, name), partial(_without_interval, name), partial(_rounded, digits)
        )
        found[f"{name}_interval"] = Wording(
            partial(effects.interval, column=name), _columns(*ends), partial(_rounded, digits)
        )
    return found


def caution(row: Row) -> str:
    doubts = {"rests on one replicate": row["fragile"], "has an outlier": row["outliers"] > 0}
    found = [text for text, holds in doubts.items() if holds]
    return "; ".join(filter(None, [*found, *response_words.form_phrases(row), row["cautions"]]))


def _verdict(row: Row) -> str:
    return " ".join(verdict(row))


def _estimate(name: str, row: Row) -> str:
    """Or its bound, or why there is none."""
    return effects.with_interval(row, name)


def _columns(*names: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda rows: rows.reindex(columns=list(names))


def _without_interval(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The ends are kept only where one of them is a bound."""
    rows, ends = _columns(name, f"{name}_note", f"{name}_low", f"{name}_high")(rows), slice(2, None)
    rows.iloc[rows[name].notna().to_numpy(), ends] = np.nan
    return rows


def _rounded(digits: int, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.round(digits)


def _two_digits(rows: pd.DataFrame) -> pd.DataFrame:
    logs = np.log10(rows["q_value"].astype(float).clip(lower=np.finfo(float).tiny))
    return pd.DataFrame({"power": np.floor(logs), "digits": (10 ** (logs % 1)).round(1)})


def _own(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.filter(["status", "tm", "tm_low", "tm_high"]).round(1)


def _in_verdict(rows: pd.DataFrame) -> pd.DataFrame:
    """One that was tested and is no hit prints only its interval. Any other is told by its own
    numbers, or by why it has none."""
    is_plain = rows["q_value"].notna() & ~rows["hit"]
    names = [f"{x}{end}" for x in ("delta_tm", "log2_change") for end in ("", "_low", "_high")]
    shifts, changes = np.hsplit(rows.reindex(columns=names).to_numpy(float), 2)
    printed = pd.DataFrame(
        np.c_[shifts[:, 1:].round(1), np.exp2(changes[:, 1:]).round(2)], rows.index
    )
    is_own = (rows["compared"] & ~is_plain).to_numpy()
    own = np.zeros(len(rows), np.uint64)
    own[is_own] = pd.util.hash_pandas_object(rows.loc[is_own, ["p_value", "signed_effect"]])
    has_estimate = np.isfinite(shifts[:, 0]) | np.isfinite(changes[:, 0])
    reasons = {name: rows[name].array for name in ("status", "compared", "seen_only_in")}
    remarks = {
        "outliers": rows["outliers"].array,
        "falls_at_top": (_columns("dose_response")(rows)["dose_response"] == TOP_DOSE).array,
        "leans": (shifts[:, 1] >= LEAST_SHIFT) | (shifts[:, 2] <= -LEAST_SHIFT),
    }
    return printed.assign(own=own, has_estimate=has_estimate, **reasons, **remarks)
