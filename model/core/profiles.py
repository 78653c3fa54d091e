"""How each run looks before fitting.

A run is a replicate of a condition, and a sample is a run at one temperature.
"""

from collections.abc import Collection
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import positive_log, ratio, row_mean, row_median
from meltscope.model.core.curves import Curves
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import Sample as Sample

MOST_RUNS = 60
MANY_CURVES = 30
_CURVES = 40_000
_FEWEST_CURVES = 5
_FEWEST_STEPS = 4
_RISE = 1.3  # The hot half over the cold half.


class RunProfiles:
    """Judged on evenly spread IDs of the first MOST_RUNS runs, but for the `excluded` ones.

    runs: their condition and replicate. values: (runs, IDs or peptides, temperatures).
    """

    def __init__(self, experiment: Experiment, excluded: Collection[tuple[str, str]] = ()) -> None:
        curves = Curves.from_points(experiment.measurements, experiment.levels)
        labels = pd.MultiIndex.from_frame(curves.labels[["condition", "replicate"]])
        curves = curves.take(~labels.isin(excluded)) if excluded else curves
        curves = curves.sample(max(1, curves.id_count * _CURVES // max(len(curves), _CURVES)))
        runs = curves.labels[["condition", "replicate"]].drop_duplicates()
        self.runs = runs.sort_values(list(runs)).astype(str).head(MOST_RUNS).reset_index(drop=True)
        self.has_all_runs = len(runs) <= MOST_RUNS
        self.temperatures = curves.temperatures
        numbers = curves.groups("condition", "replicate")
        subjects = curves.groups("id", *experiment.extra_levels)
        self.values = np.full(
            (len(self.runs), subjects.max(initial=0) + 1, len(self.temperatures)), np.nan
        )
        shown = numbers < MOST_RUNS
        self.values[numbers[shown], subjects[shown]] = curves.values[shown]
        self.counts = (~np.isnan(self.values)).sum(axis=1)

    @cached_property
    def medians(self) -> np.ndarray:
        """(runs, temperatures): the median curve, with its mean at one.

        Each temperature is compared with a well-covered one on the IDs that both have, so that
        proteins lost to heat do not lift the hot end.
        """
        anchors = self.values[np.arange(len(self.runs)), :, self.counts.argmax(axis=1)]
        medians = row_median(ratio(self.values, anchors[..., None]).transpose(0, 2, 1))
        return ratio(medians, row_mean(medians)[:, None])

    def steps(self, run: int) -> np.ndarray:
        """The positions of the temperatures at which a run has a median."""
        return np.flatnonzero(~np.isnan(self.medians[run]))

    def can_judge(self, run: int) -> bool:
        steps = self.steps(run)
        return len(steps) >= _FEWEST_STEPS and self.counts[run, steps].max() >= _FEWEST_CURVES

    def rises(self, run: int) -> bool:
        medians = self.medians[run, self.steps(run)]
        half = len(medians) // 2
        return bool(np.median(medians[-half:]) > _RISE * np.median(medians[:half]))

    def sample(self, run: int, step: int) -> Sample:
        condition, replicate = self.runs.iloc[run]
        return condition, replicate, f"{self.temperatures[step]:g}"

    def samples_of(self, run: int) -> tuple[Sample, ...]:
        return tuple(self.sample(run, int(at)) for at in np.flatnonzero(self.counts[run]))

    def name(self, run: int) -> str:
        condition, replicate = self.runs.iloc[run]
        return f"{condition}, replicate {replicate}"

    def samples(self) -> pd.DataFrame:
        """With `median`, relative to the run's lowest temperature, and the share `missing`."""
        runs, steps = self.counts.nonzero()
        starts = self.medians[np.arange(len(self.runs)), (self.counts > 0).argmax(axis=1)]
        return self.runs.take(runs).assign(
            temperature=self.temperatures[steps],
            median=ratio(self.medians, starts[:, None])[runs, steps],
            missing=1 - self.counts[runs, steps] / self.values.shape[1],
        )

    @cached_property
    def gaps(self) -> np.ndarray:
        """(runs, runs, IDs): the root mean square gap between two curves scaled to a mean of one.

        What all IDs of a run share is taken out first, as normalisation would.
        """
        common = np.exp(row_mean(positive_log(self.medians).T))
        evened = self.values * ratio(common, self.medians)[:, None, :]
        gaps = np.full((len(evened), *evened.shape[:2]), np.nan, np.float32)
        for one, other in combinations(range(len(evened)), 2):
            pair = evened[[one, other]]
            shared = ~np.isnan(pair).any(axis=0)
            pair = np.where(shared & (shared.sum(axis=1, keepdims=True) > 2), pair, np.nan)
            scaled = ratio(pair, row_mean(pair)[..., None])
            gaps[one, other] = gaps[other, one] = np.sqrt(row_mean((scaled[0] - scaled[1]) ** 2))
        return gaps

    @cached_property
    def distances(self) -> np.ndarray:
        """(runs, runs): the median gap."""
        return row_median(self.gaps)
