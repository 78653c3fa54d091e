"""From an experiment's measurements to the scaled curves that are fitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.core.curves import Curves, positive_log
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options
from meltscope.model.core.result import is_fitted
from meltscope.model.prepare.factors import NO_FACTORS, remove_hidden_factors
from meltscope.model.prepare.normalisation import median_curves, normalise
from meltscope.model.prepare.scaling import scale, units
from meltscope.model.prepare.selection import statuses, with_counts
from meltscope.model.prepare.swap import balanced_swap


@dataclass(frozen=True)
class Prepared:
    """uploaded: every curve, with its `status`. `normalised` and `scaled` have the same shape."""

    uploaded: Curves
    normalised: np.ndarray
    scaled: np.ndarray
    normalisation: pd.DataFrame
    factors: pd.DataFrame
    notes: list[str]

    @property
    def usable(self) -> np.ndarray:
        return is_fitted(self.uploaded.keys)

    def curves(self, scaling: str) -> Curves:
        """What is fitted, with each curve's `unit` and log value at the `lowest` temperature."""
        curves = self.uploaded.with_values(self.scaled).take(self.usable)
        lowest = _log_abundances(self.normalised[self.usable, :1].ravel())
        return curves.with_facts(unit=units(curves, scaling), lowest=lowest)


def select(points: pd.DataFrame, levels: tuple[str, ...], options: Options) -> Curves:
    """Every curve, with its `status`."""
    curves = with_counts(Curves.from_points(points, levels), points)
    return curves.with_facts(status=statuses(curves, options))


def prepare(uploaded: Curves, options: Options, pairs: list[tuple[str, str]]) -> Prepared:
    if options.swap:
        if not pairs:
            raise InputError("The balanced swap needs a condition and a control.")
        uploaded = balanced_swap(uploaded.take(is_fitted(uploaded.keys)), pairs[0])
    usable = is_fitted(uploaded.keys)
    if not usable.any():
        reasons = ", ".join(uploaded.keys["status"].unique()) or "no measurements"
        raise InputError(f"No curve is left to fit ({reasons}).")
    before = after = uploaded.take(usable)
    factors = NO_FACTORS
    notes: list[str] = []
    if options.normalise == "auto":
        after, notes = normalise(before)
        if options.method == "moderated":
            after, factors, more = remove_hidden_factors(after)
            notes += more
    normalised = np.full_like(uploaded.values, np.nan)
    normalised[usable] = after.values
    uploaded, scaled = with_scaling(uploaded, normalised, options)
    if not is_fitted(uploaded.keys).any():
        raise InputError(f"No curve has enough values above zero for {options.scaling} scaling.")
    if lost := int((~np.isnan(normalised) & np.isnan(scaled)).sum()):
        notes.append(
            f"{lost:,} values were left out: {options.scaling} scaling needs values above zero."
        )
    return Prepared(uploaded, normalised, scaled, median_curves(before, after), factors, notes)


def with_scaling(
    uploaded: Curves, normalised: np.ndarray, options: Options
) -> tuple[Curves, np.ndarray]:
    """The scaled values, and the curves with a new status where too few points can be scaled."""
    usable = is_fitted(uploaded.keys)
    scaled = np.full_like(normalised, np.nan)
    if usable.any():
        scaled[usable] = scale(uploaded.with_values(normalised).take(usable), options.scaling)
    lost = usable & (np.isfinite(scaled).sum(axis=1) < options.min_points)
    scaled[lost] = np.nan
    status = uploaded.keys["status"].mask(lost, f"too few values for {options.scaling} scaling")
    return uploaded.with_facts(status=status), scaled


def _log_abundances(lowest: np.ndarray) -> np.ndarray:
    """NaN for fold changes or percentages, which have lost the abundance."""
    logs = positive_log(lowest)
    if np.isnan(logs).all():
        return logs
    low, middle, high = np.nanquantile(logs, [0.25, 0.5, 0.75])
    relative = high - low < 0.4 and min(abs(middle), abs(middle - np.log(100))) < 0.4
    return np.full_like(logs, np.nan) if relative else logs
