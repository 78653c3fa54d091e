"""Recognise from the values themselves that curves do not show how much of a protein is left."""

import numpy as np
import pandas as pd

from meltscope.model.core.experiment import Distortion, Experiment, is_point
from meltscope.model.read.design.plexes import curves_span_plexes, is_bridge

_ENOUGH_POINTS = 200_000
_FEWEST_CURVES = 20
_MELTING = 2.5  # A proteome's median falls by more than this factor, or else nothing rises.
_RISE = np.log(1.15)
_JUMP = 0.1  # In natural logarithms.
_BEYOND_NOISE = 1.5
_UNMELTED = np.log(0.5)


def find_distortion(experiment: Experiment, samples: pd.DataFrame) -> Distortion:
    curves = _some_log_curves(experiment)
    if curves_span_plexes(samples) and not is_bridge(samples).any():
        points = samples[is_point(samples)].astype({"temperature": float})
        plexes = points.groupby(["condition", "replicate", "temperature"])["plex_number"].min()
        if _jumps_between_plexes(curves, plexes):
            return "plex effects"
    return "flattened" if any(map(_is_flattened, curves.values())) else "none"


def _some_log_curves(experiment: Experiment) -> dict[tuple[str, str], pd.DataFrame]:
    """For each condition and replicate, a row per curve and a column per temperature."""
    points = experiment.measurements
    step = max(1, len(points) // _ENOUGH_POINTS)
    points = points[(points["id"].array.codes % step == 0) & (points["value"] > 0)]
    logs = np.log(points.set_index(["id", *experiment.levels, "temperature"])["value"]).unstack()
    replicates = logs.groupby(["condition", "replicate"], observed=True)
    return {key: own.dropna(axis=1, how="all") for key, own in replicates}


def _is_flattened(logs: pd.DataFrame) -> bool:
    """Evening out the samples' totals holds the median up, and so lifts the stable proteins."""
    logs = logs.loc[:, logs.count() >= _FEWEST_CURVES]
    if logs.shape[1] < 4:
        return False
    changes = logs.sub(logs.iloc[:, 0], axis=0)
    medians, rises = changes.median(), changes.quantile(0.85)
    noise = rises.iloc[1] - medians.iloc[1]
    is_level = medians.max() - medians.min() < np.log(_MELTING)
    return bool(
        is_level and rises.iloc[len(rises) // 2 :].median() > max(_RISE, _BEYOND_NOISE * noise)
    )


def _jumps_between_plexes(curves: dict[tuple[str, str], pd.DataFrame], plexes: pd.Series) -> bool:
    """Heat never adds protein, so a curve rises only by noise or where its plex changes.

    With too few curves to tell, plexes are taken to differ, as they nearly always do.
    """
    steps: dict[tuple[bool, float], list[pd.Series]] = {}
    for replicate, logs in curves.items():
        is_unmelted = logs.sub(logs.bfill(axis=1).iloc[:, 0], axis=0) > _UNMELTED
        rises = logs.diff(axis=1).where(is_unmelted.shift(axis=1, fill_value=False))
        is_new = plexes.loc[replicate].reindex(logs.columns).diff() != 0
        for degrees in logs.columns[1:]:
            steps.setdefault((is_new[degrees], degrees), []).append(rises[degrees].dropna())
    pooled = {key: pd.concat(each) for key, each in steps.items()}
    tops = {key: each.quantile(0.9) for key, each in pooled.items() if len(each) >= _FEWEST_CURVES}
    between = [top for (is_new, _), top in tops.items() if is_new]
    noise = next((tops[key] for key in sorted(tops) if not key[0]), 0)  # The coldest within a plex.
    return not between or max(between) > max(_JUMP, _BEYOND_NOISE * noise)
