"""A shift that most proteins share. Normalisation takes it for a difference between runs."""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from meltscope.model.core.arrays import half_crossing, ratio, row_mean, row_median
from meltscope.model.core.findings import Finding
from meltscope.model.core.profiles import MANY_CURVES
from meltscope.model.quality.evidence import Evidence

_LEAST_SHIFT = 0.4  # °C
_MEDIAN_ERROR = 1.86  # The standard error of a median, in MADs over the root of n.


def global_shift(evidence: Evidence) -> Iterator[Finding]:
    """From the values as uploaded. The interval rests on replicates, not on proteins."""
    if not evidence.experiment.has_melting_points:
        return
    runs = evidence.sound_runs
    for condition, control in evidence.pairs:
        sides = [runs[runs["condition"] == name] for name in (condition, control)]
        if min(map(len, sides)) < 2:
            continue
        points = _melting_points(
            evidence.sound_values[[*sides[0].index, *sides[1].index]], evidence
        )
        points = points[:, ~np.isnan(points).any(axis=0)]
        if points.shape[1] < MANY_CURVES:
            continue
        is_paired = list(sides[0]["replicate"]) == list(sides[1]["replicate"])
        shift, reach = _shift(points[: len(sides[0])], points[len(sides[0]) :], is_paired)
        if abs(shift) > max(_LEAST_SHIFT, reach):
            yield Finding(
                "global shift",
                "note",
                f"Before normalisation, the typical protein melts {abs(shift):.1f} °C "
                f"{'higher' if shift > 0 else 'lower'} in {condition} than in {control} (shift "
                f"{shift:+.2f} °C, 95% interval {shift - reach:+.2f} to {shift + reach:+.2f}).",
                "The treatment or the heating may be the cause. Unless a note says that it was "
                "kept, normalisation takes it out of every ΔTm; to keep it, set Normalise to none.",
            )


def _melting_points(values: np.ndarray, evidence: Evidence) -> np.ndarray:
    """(runs, IDs): where each curve first falls to half, between its measured points."""
    shared = (~np.isnan(values)).any(axis=1).all(axis=0)
    if shared.sum() <= values.shape[2] / 3:
        return np.empty((len(values), 0))
    values = values[..., shared]  # Interpolating on unlike grids would differ.
    return half_crossing(evidence.profiles.temperatures[shared], ratio(values, values[..., :1]))


def _shift(condition: np.ndarray, control: np.ndarray, is_paired: bool) -> tuple[float, float]:
    """The median shift and half its interval, from each run's median over the same IDs."""
    changes = condition.mean(axis=0) - control.mean(axis=0)
    shift = np.median(changes)
    least_error = _MEDIAN_ERROR * np.median(np.abs(changes - shift)) / np.sqrt(len(changes))
    one, other = (row_median(side - side.mean(axis=0)) for side in (condition, control))
    if is_paired and _share_days(condition, control):
        freedom, error = len(one) - 1, np.std(one - other, ddof=1) / np.sqrt(len(one))
    else:
        freedom = len(one) + len(other) - 2
        variance = (one.var() * len(one) + other.var() * len(other)) / freedom
        error = np.sqrt(variance * (1 / len(one) + 1 / len(other)))
    return float(shift), float(stdtrit(freedom, 0.975) * max(error, least_error))


def _share_days(condition: np.ndarray, control: np.ndarray) -> bool:
    """Whether same-named replicates stray together. The proteins say so, not the runs' medians."""
    one, other = (side - side.mean(axis=0) for side in (condition, control))
    agree = np.sign(one - row_median(one)[:, None]) * np.sign(other - row_median(other)[:, None])
    return bool(row_mean(agree.ravel()) > max(0.2, 4 / np.sqrt(agree.shape[1])))
