"""How each run of a dose series or a ratio assay looks before fitting."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import positive_log, row_mean, row_median
from meltscope.model.core.curves import steps_of
from meltscope.model.core.experiment import NO_TEMPERATURE, Experiment
from meltscope.model.core.findings import Sample
from meltscope.model.core.plexes import ratio_blocks
from meltscope.model.core.profiles import RunProfiles
from meltscope.model.core.vehicles import SERIES


class ResponseProfiles(RunProfiles):
    """A step is a temperature and a dose, which are the rows of `axes`. Changes are in log2.

    blocks: (runs, steps), the same number for samples that are set against each other: a dose
        series at one temperature, or the conditions at one temperature in one plex.
    """

    def __init__(self, experiment: Experiment, excluded: Collection[tuple[str, str]] = ()) -> None:
        super().__init__(experiment, excluded)
        _, self.axes = steps_of(experiment.measurements, experiment.axes)
        grid = self.runs.merge(self.axes, how="cross")
        grid = grid.merge(experiment.plexes.drop_duplicates(list(grid)), how="left")
        if experiment.has_doses:
            blocks = grid.groupby(SERIES, dropna=False).ngroup()
        else:  # A bridge leaves its own noise in its plex, so plexes are always kept apart.
            is_label_free = experiment.plexes["plex"].is_unique
            blocks = ratio_blocks(grid, common_scale=is_label_free)
        self.blocks = blocks.to_numpy().reshape(self.counts.shape)

    @cached_property
    def logs(self) -> np.ndarray:
        return np.asarray(positive_log(self.values) / np.log(2))

    @cached_property
    def _from_block(self) -> np.ndarray:
        """(runs, steps, IDs): from each ID's median in the block."""
        logs = self.logs.transpose(0, 2, 1).copy()
        for block in np.unique(self.blocks):
            own = logs[self.blocks == block]
            has_company = (~np.isnan(own)).sum(axis=0) > 1
            logs[self.blocks == block] = np.where(has_company, own - row_median(own.T), np.nan)
        return logs

    @cached_property
    def medians(self) -> np.ndarray:
        """(runs, steps): by what factor the median ID differs from the sample's block."""
        return np.asarray(2 ** row_median(self._from_block))

    @cached_property
    def changes(self) -> np.ndarray:
        """(runs, IDs, steps): within the block, without what all IDs of a sample share."""
        changes = self._from_block - np.log2(self.medians)[..., None]
        for block in np.unique(self.blocks):
            changes[self.blocks == block] -= row_mean(changes[self.blocks == block].T)
        return np.asarray(changes.transpose(0, 2, 1))

    @cached_property
    def is_reference(self) -> np.ndarray:
        """(runs, steps): whether the values are ratios to this sample, which is one throughout."""
        return np.asarray(row_mean(np.abs(self.logs.transpose(0, 2, 1))) == 0)

    @cached_property
    def gaps(self) -> np.ndarray:
        """(runs, runs, IDs): the root mean square gap between changes."""
        changes = self.changes.astype(np.float32)
        gaps = np.sqrt([row_mean((changes - own) ** 2) for own in changes])
        gaps[np.diag_indices(len(gaps))] = np.nan
        return np.asarray(gaps)

    def sample(self, run: int, step: int) -> Sample:
        degrees, *dose = self.axes.iloc[step]
        named = NO_TEMPERATURE if np.isnan(degrees) else f"{degrees:g}"
        return *self.runs.iloc[run], named, *(f"{each:g}" for each in dose)

    def samples(self) -> pd.DataFrame:
        """With `median` as in `medians`, and the share `missing`."""
        runs, steps = self.counts.nonzero()
        return self.runs.take(runs).assign(
            **{name: axis.to_numpy()[steps] for name, axis in self.axes.items()},
            median=self.medians[runs, steps],
            missing=1 - self.counts[runs, steps] / self.values.shape[1],
        )
