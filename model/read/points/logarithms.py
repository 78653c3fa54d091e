"""Bring values to a linear scale, and tell a zero that was measured from one that was not."""

import re

import numpy as np

from meltscope.model.core.errors import InputError
from meltscope.model.read.columns.layout import Family

_BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}
_NAMED = re.compile(r"(?<![a-z])(?:log[ _.(]?(2|10)(?!\d)|(ln)(?![a-z]))", re.IGNORECASE)
_RATIO = re.compile(r"ratio|fold|(?<![a-z])(fc|rel)(?![a-z])|percent|%", re.IGNORECASE)
_LARGEST_LOG = 50
_TYPICAL_RATIO = 4  # Intensities, and their logarithms, lie above it.
_ENOUGH = 200_000


def linearise(values: np.ndarray, family: Family, log: str, file: str) -> tuple[bool, list[str]]:
    """Changes `values` in place. Returns whether they are ratios, and notes on what was done."""
    seen = values[:: max(1, values.size // _ENOUGH) | 1]
    seen = seen[~np.isnan(seen) & (seen != 0)]
    if not len(seen):
        seen = values[~np.isnan(values)]
    if not len(seen):
        return False, []
    is_guess = log == "auto" and not (family.log or _NAMED.search(family.name))
    if log == "auto":
        log = family.log or _from_name(family.name) or _from_values(seen, file)
    percentages = np.mean(seen == 100) > 0.03
    are_ratios = bool(np.median(seen) < _TYPICAL_RATIO or percentages or _RATIO.search(family.name))
    notes = []
    if not are_ratios and (zeros := values == 0).any():
        values[zeros] = np.nan
        notes.append("Zeros among the intensities were taken as not measured.")
    if log != "none":
        if (largest := np.nanmax(values, initial=0)) > 4 * _LARGEST_LOG:
            raise InputError(
                f"{file} holds {largest:g}, which is too large for a {log} value. "
                "Set Logarithm to none (--log none)."
            )
        np.power(_BASES[log], values, out=values)
        notes.append(f"The values {'look like' if is_guess else 'are'} {log} and were un-logged.")
    return are_ratios, notes


def _from_name(name: str) -> str | None:
    match = _NAMED.search(name)
    return None if match is None else "ln" if match[2] else f"log{match[1]}"


def _from_values(seen: np.ndarray, file: str) -> str:
    """Linear values melt to a small part of their start, and only ratios dip below zero."""
    lowest, low, middle, high, highest = np.quantile(seen, [0.02, 0.1, 0.5, 0.9, 0.98])
    if highest > _LARGEST_LOG or (lowest >= 0 and (seen == seen.round()).all()):
        return "none"
    if -lowest > 0.35 * highest or (seen.min() < 0 and highest > _TYPICAL_RATIO):
        return "log2"
    if len(seen) < 10 or low == high or middle < _TYPICAL_RATIO or low < 0.3 * high:
        return "none"
    if highest < 11:
        raise InputError(
            f"The values of {file} lie between {lowest:.3g} and {highest:.3g}, so they may be "
            "log2, log10 or no logarithm. Say which under Design (--log)."
        )
    return "log2"
