"""IDs that a ratio assay sees on one side only, or a dose series only above or below a dose.

The trials and their chances are those of `quality.detection`. This module picks the two sides.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import group_sum, positive_log
from meltscope.model.core.conditions import Pair, find
from meltscope.model.core.curves import PLAIN_LEVELS, steps_of
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.quality.detection import detections_table, least_likely, misses


def response_detections(
    experiment: Experiment, options: Options, pairs: list[Pair]
) -> pd.DataFrame:
    """A row per ID and comparison in DETECTION_COLUMNS, the least likely first.

    Empty under the swap, whose labels are not the true ones.
    """
    if options.swap:
        return detections_table([])
    seen = _Sightings.of(experiment, options)
    if not seen.is_missed.any():
        return detections_table([])
    of_pair = _along_doses if experiment.has_doses else _on_either_side
    return detections_table(
        least_likely(list(of_pair(seen, pair)), seen.ids, pair) for pair in pairs
    )


@dataclass(frozen=True)
class _Sightings:
    """The arrays are (samples, IDs).

    logs: NaN where an ID is not seen. kept: NaN also where the user has excluded its value.
    is_missed: not seen, though its plex has it. Absence from a whole plex is no miss.
    """

    samples: pd.DataFrame
    ids: np.ndarray
    logs: np.ndarray
    kept: np.ndarray
    is_missed: np.ndarray

    @classmethod
    def of(cls, experiment: Experiment, options: Options) -> "_Sightings":
        points = experiment.measurements
        rows, samples = steps_of(points, (*PLAIN_LEVELS, *experiment.axes))
        samples, ids = experiment.described(samples), points["id"].cat.categories
        logs = np.full((len(samples), len(ids)), np.nan)
        logs[rows, points["id"].cat.codes] = positive_log(points["value"].to_numpy())

        is_excluded = _excluded(samples, ids, options)
        in_use = ~is_excluded.all(axis=1)  # An excluded replicate is taken as never measured.
        is_plex = samples["plex"].duplicated(keep=False)  # A label-free run holds one sample.
        plexes = pd.factorize(samples["plex"].where(is_plex, ""))[0]
        is_missed = np.isnan(logs) & (group_sum(~np.isnan(logs), plexes) > 0)[plexes]
        kept = np.where(is_excluded, np.nan, logs)
        samples = samples.assign(plex=plexes)[in_use].reset_index(drop=True)
        return cls(samples, ids.to_numpy(), logs[in_use], kept[in_use], is_missed[in_use])

    def misses(self, seen: np.ndarray, other: np.ndarray) -> Iterator[pd.DataFrame]:
        """Of what the samples in the rows `seen` see, by those in the rows `other`."""
        if not (len(seen) and self.is_missed[other].any()):
            return
        degrees = self.samples["temperature"].to_numpy(float)
        temperatures = np.unique(degrees[np.r_[seen, other]])

        def by_temperature(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
            """(IDs, temperatures, samples)."""
            places = temperatures.searchsorted(degrees[rows])
            steps = [rows[places == at] for at in range(len(temperatures))]
            stacked = np.full((len(self.ids), len(steps), max(map(len, steps))), np.nan)
            for at, own in enumerate(steps):
                stacked[:, at, : len(own)] = values[own].T
            return stacked

        others = by_temperature(self.logs, other)
        tries = (~np.isnan(others) | (by_temperature(self.is_missed, other) == 1)).sum(axis=2)
        yield from misses(by_temperature(self.kept, seen), others, temperatures, tries)


def _excluded(samples: pd.DataFrame, ids: pd.Index, options: Options) -> np.ndarray:
    """(samples, IDs)."""
    is_excluded = np.zeros((len(samples), len(ids)), bool)
    for condition, replicate, *id in options.exclude:
        is_named = [
            samples[level] == find(name, list(samples[level].unique()), level)
            for level, name in zip(PLAIN_LEVELS, (condition, replicate), strict=True)
        ]
        columns = ids.get_loc(find(id[0], list(ids), "id")) if id else slice(None)
        is_excluded[np.logical_and.reduce(is_named), columns] = True
    return is_excluded


def _on_either_side(seen: _Sightings, pair: Pair) -> Iterator[pd.DataFrame]:
    """A condition is set against the control samples of its own plexes, if they have any."""
    treated, controls = (np.flatnonzero(seen.samples["condition"] == name) for name in pair)
    plexes = seen.samples["plex"].to_numpy()
    if (is_beside := np.isin(plexes[controls], plexes[treated])).any():
        controls = controls[is_beside]
    for name, sides in zip(pair, ((treated, controls), (controls, treated)), strict=True):
        for table in seen.misses(*sides):
            yield table.assign(seen_in=name)


def _along_doses(seen: _Sightings, pair: Pair) -> Iterator[pd.DataFrame]:
    """The series is cut between each two doses. An ID counts at the cut that it is seen next to."""
    compound, vehicle = pair
    rows = np.flatnonzero(seen.samples["condition"] == compound)
    doses = seen.samples["dose"].to_numpy()[rows]
    temperatures = seen.samples["temperature"].to_numpy(float)[rows]
    for below, above in pairwise(np.unique(doses)):
        lower, higher = rows[doses <= below], rows[doses >= above]
        cuts = ((compound, above, higher, lower), (vehicle, below, lower, higher))
        for name, dose, *sides in cuts:
            for table in seen.misses(*sides):
                at_dose = doses == dose
                if not np.isnan(temperature := table["temperature"].iloc[0]):
                    at_dose &= temperatures == temperature
                is_seen_there = ~np.isnan(seen.kept[rows[at_dose]]).all(axis=0)
                yield table[is_seen_there[table["id"]]].assign(seen_in=name, dose=dose)
