"""Bring values to a linear scale, and tell a zero that was measured from one that was not."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import AssayName, is_point
from meltscope.model.core.names import listed
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.samples import SAMPLE_ROLES
from meltscope.model.read.files.labels import hashes_of
from meltscope.model.read.questions import Question

_BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}
_NAMED = re.compile(r"(?<![a-z])(?:log[ _.(]?(2|10)(?!\d)|(ln)(?![a-z]))", re.IGNORECASE)
_RATIO = re.compile(r"ratio|fold|(?<![a-z])(fc|rel)(?![a-z])|percent|%", re.IGNORECASE)
_LARGEST_LOG = 50
_LARGEST_LOG10 = 11
_USUAL_LN, _LARGEST_LN = 16, 22  # Of a typical intensity. Only label-free ones lie between.
_LARGEST_COLD_LN = 25  # Nothing has melted yet, and a protein may be the sum of many peptides.
_TYPICAL_RATIO = 4  # Intensities, and their logarithms, lie above it.
_LARGEST_LOG10_MELT = 2.25  # Of the typical fall from cold to hot.
_LARGEST_LN_MELT = 4.0  # A larger one would leave under 2% of the typical protein.
_ENOUGH = 200_000


def choose_logarithms(
    sheets: Sequence[Rows], samples: pd.DataFrame, log: str, assay: AssayName
) -> tuple[list[str], list[str], list[Question]]:
    """Each sheet's logarithm, notes on them, and a question if the values leave it in doubt."""
    logs = [_stated(rows) if log == "auto" else log for rows in sheets]
    notes = [f"The values are {each} and were un-logged." for each in set(logs) if each in _BASES]
    small = [at for at, rows in enumerate(sheets) if not logs[at] and _could_be_logs(rows.values)]
    if assay == "melting" and len(small) < logs.count(
        None
    ):  # Linear values are small in a file of hot samples.
        temperatures = samples[is_point(samples)].groupby("sheet")["temperature"].nunique()
        small = [at for at in small if temperatures.get(at, 0) > 2]
    curves, judge = pd.DataFrame(), _judge if assay == "melting" else _judge_by_size
    if small and assay == "melting":
        curves = _some_curves(sheets, small, samples)
    elif small and len(small) == logs.count(None):
        curves = pd.DataFrame(np.concatenate([_some_values(sheets[at].values) for at in small]))
    if curves.empty:
        return [each or "none" for each in logs], notes, []
    guess, is_sure = judge(curves)
    chosen = [guess if at in small else each or "none" for at, each in enumerate(logs)]
    notes += [f"The values look like {guess} and were un-logged."] * (guess != "none")
    lowest, highest = np.nanquantile(curves, [0.02, 0.98])
    files = listed((sheets[at].file for at in small), 2)
    text = (
        f"The values of {files} lie between {lowest:.3g} and {highest:.3g}, so they may be log2, "
        f"log10, ln or no logarithm. The guess is {'no logarithm' if guess == 'none' else guess}. "
        "Set Logarithm (--log) to say which."
    )
    return chosen, notes, [Question("logarithm", text, guess, ("none", *_BASES))] * (not is_sure)


def _stated(rows: Rows) -> str | None:
    match = _NAMED.search(rows.quantity.name)
    return rows.quantity.log or (match and ("ln" if match[2] else f"log{match[1]}"))


def _some_values(values: np.ndarray) -> np.ndarray:
    seen = values[:: max(1, values.size // _ENOUGH) | 1]
    seen = seen[~np.isnan(seen) & (seen != 0)]
    return seen if len(seen) else values[~np.isnan(values)]


def _could_be_logs(values: np.ndarray) -> bool:
    seen = _some_values(values)
    are_counts = (seen >= 0).all() and (seen == seen.round()).all()
    return not are_counts and bool(np.quantile(seen, 0.98) <= _LARGEST_LOG)


def _some_curves(sheets: Sequence[Rows], chosen: list[int], samples: pd.DataFrame) -> pd.DataFrame:
    """A row per curve and a column per temperature, for the same few IDs in every sheet."""
    step = np.uint64(max(1, sum(sheets[at].values.size for at in chosen) // _ENOUGH))
    used = samples[is_point(samples)]
    curves = used.groupby(["condition", "replicate"]).ngroup().reindex(samples.index).to_numpy()
    degrees = used["temperature"].astype(float).reindex(samples.index).to_numpy()
    parts = []
    for at in chosen:
        rows, own = sheets[at], np.flatnonzero(samples["sheet"] == at)
        ids = hashes_of(rows.labels["id"].array)
        few = np.flatnonzero(ids % step == 0)
        cells = own.reshape(-1, rows.values.shape[1])[rows.groups(*SAMPLE_ROLES)[few]].ravel()
        points = {"id": ids[few].repeat(rows.values.shape[1]), "value": rows.values[few].ravel()}
        parts.append(pd.DataFrame(points | {"curve": curves[cells], "degrees": degrees[cells]}))
    table = pd.concat(parts).dropna().query("value != 0 or degrees == degrees.min()")
    table = table.groupby(["id", "curve", "degrees"])["value"].median().unstack()
    return table[table.count(axis=1) > 1]


def _judge(curves: pd.DataFrame) -> tuple[str, bool]:
    """The likeliest logarithm, and whether it is beyond doubt.

    Melting multiplies linear values, so they draw together as they fall. It subtracts from
    logarithms, so that those keep their distances.
    """
    cold, hot = curves.bfill(axis=1).iloc[:, 0], curves.ffill(axis=1).iloc[:, -1]
    lowest, low, high, highest = np.nanquantile(curves, [0.02, 0.1, 0.9, 0.98])
    start, fall = cold.median(), (cold - hot).median()
    # Ratios and shares have lost the IDs' abundances, which logarithms of intensities keep.
    has_abundances = min(_spread(cold), _spread(curves.mean(axis=1))) > 0.3
    keep_distances = has_abundances and _spread(hot) > 0.5 * _spread(cold)
    if -lowest > 0.35 * highest:
        if abs(start) < 0.2 * abs(fall):  # Ratios to the coldest sample.
            return "log2", bool(abs(fall) > _LARGEST_LN_MELT)
        deviation = np.nanstd(curves)
        if abs(deviation - 1) < 0.1:  # Z-scores.
            return "none", False
        return "log2", bool(deviation > 1.2 and fall > _LARGEST_LN_MELT)
    if keep_distances and lowest < 0 and highest > _TYPICAL_RATIO:
        return "log2", bool(fall > _LARGEST_LN_MELT)
    if start < _TYPICAL_RATIO:
        are_logs = keep_distances and len(curves) >= 40 and cold.corr(hot, "spearman") > 0.6
        return "log2" if are_logs else "none", not are_logs
    if low >= 0.3 * high and _spread(curves.mean(axis=1)) > 0.02 * start:
        if start > _USUAL_LN and (exact := _base_of_round_numbers(cold.to_numpy())):
            return exact, True
        if highest >= _LARGEST_LOG10:
            return "log2", bool(start > _LARGEST_COLD_LN or fall > _LARGEST_LN_MELT)
        return "log2" if fall > _LARGEST_LOG10_MELT else "log10", False
    if keep_distances:
        return "log2", False
    return "none", bool(hot.median() < 0.3 * start and lowest > -0.1 * highest)


def _base_of_round_numbers(logs: np.ndarray) -> str | None:
    """Search engines round their intensities, and only the right base gives those numbers back.

    By chance, fewer than one value in a hundred comes this close to a number of ten digits.
    """
    logs = np.unique(logs[logs != logs.round()])  # Any whole power of two is round.
    for name in ("log2", "ln") if len(logs) else ():
        values = _BASES[name] ** logs
        digits = values / 10 ** (np.floor(np.log10(values)) - 9)
        if np.mean(np.isclose(digits, digits.round(), rtol=2e-13, atol=0)) > 0.5:
            return name
    return None


def _judge_by_size(values: pd.DataFrame) -> tuple[str, bool]:
    """As `_judge`, where nothing melts: ratios lie about one, and their logarithms about zero."""
    lowest, low, middle, high, highest = np.quantile(values, [0.02, 0.1, 0.5, 0.9, 0.98])
    if -lowest > 0.2 * highest:
        return "log2", False
    if middle < _TYPICAL_RATIO:
        return "none", bool(middle < 2 and lowest >= 0)
    if low < 0.3 * high:
        return "none", False
    return "log2" if highest >= _LARGEST_LOG10 else "log10", bool(middle > _LARGEST_LN)


def _spread(values: pd.Series) -> float:
    return float(values.quantile(0.75) - values.quantile(0.25))


def linearise(values: np.ndarray, rows: Rows, log: str) -> tuple[bool, list[str]]:
    """Changes `values` in place. Returns whether they are ratios, and notes on what was done."""
    if not len(seen := _some_values(values)):
        return False, []
    percentages = np.mean(seen == 100) > 0.03
    named = _RATIO.search(rows.quantity.name)
    are_ratios = bool(np.median(seen) < _TYPICAL_RATIO or percentages or named)
    notes = []
    if not are_ratios and (zeros := values == 0).any():
        values[zeros] = np.nan
        notes.append("Zeros among the intensities were taken as not measured.")
    if log != "none":
        if (largest := np.nanmax(values, initial=0)) > 4 * _LARGEST_LOG:
            raise InputError(
                f"{rows.file} holds {largest:g}, which is too large for a {log} value. "
                "Set Logarithm to none (--log none)."
            )
        np.power(_BASES[log], values, out=values)
    return are_ratios, notes
