"""What a check is given, and how checks are run. An assay chooses which apply."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import group_mean
from meltscope.model.core.conditions import Pair, compared_pairs, find, guess_control
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import Finding
from meltscope.model.core.options import Options
from meltscope.model.core.plexes import are_linked, ratio_blocks
from meltscope.model.core.profiles import RunProfiles
from meltscope.model.quality.residuals import residuals
from meltscope.model.quality.responses.profiles import ResponseProfiles


@dataclass(frozen=True)
class Evidence:
    """profiles: without the excluded replicates. found: by the checks before this one."""

    experiment: Experiment
    options: Options
    profiles: RunProfiles
    found: tuple[Finding, ...] = ()

    @cached_property
    def is_sound(self) -> np.ndarray:
        """(runs, steps): the samples that were measured, and that no finding blames."""
        faulty = {sample for finding in self.found for sample in finding.samples}
        is_sound = self.profiles.counts > 0
        for run, step in np.argwhere(is_sound) if faulty else ():
            is_sound[run, step] = self.profiles.sample(run, step) not in faulty
        return is_sound

    @property
    def sound_runs(self) -> pd.DataFrame:
        """A run that is at fault as a whole is not suspected of more."""
        return self.profiles.runs[self.is_sound.any(axis=1)]

    @property
    def responses(self) -> ResponseProfiles:
        """The profiles, for the checks of dose series and ratio assays."""
        assert isinstance(self.profiles, ResponseProfiles)
        return self.profiles

    @property
    def sound_values(self) -> np.ndarray:
        return np.where(self.is_sound[:, None], self.profiles.values, np.nan)

    @cached_property
    def residuals(self) -> np.ndarray:
        """Averaged over each ID's peptides, which are no independent witnesses."""
        if isinstance(self.profiles, ResponseProfiles):
            own = np.where(self.is_sound[:, None], self.profiles.changes, np.nan)
        else:
            own = residuals(np.where(self.is_sound[:, None], self.profiles.evened, np.nan))
        return group_mean(own.swapaxes(0, 1), self.profiles.ids).swapaxes(0, 1)

    @property
    def pairs(self) -> list[Pair]:
        """The comparisons. While the control is unknown, the first condition stands in."""
        conditions = self.experiment.conditions
        control = self.options.control or guess_control(conditions) or conditions[0]
        return compared_pairs(conditions, replace(self.options, control=control))

    def parted_by_plexes(self, pairs: list[Pair]) -> list[Pair]:
        """Those that could be compared, if only the plexes of a ratio assay were on one scale."""
        if self.experiment.assay != "ratio" or self.experiment.common_scale:
            return []
        samples = self.experiment.samples
        runs = pd.MultiIndex.from_frame(samples[["condition", "replicate"]])
        samples = samples[~runs.isin(_excluded(self.experiment, self.options))]
        as_measured, on_one_scale = (
            are_linked(samples.assign(block=ratio_blocks(samples, common_scale)), pairs)
            for common_scale in (False, True)
        )
        return list(compress(pairs, on_one_scale & ~as_measured))


Check = Callable[[Evidence], Iterable[Finding]]


def examine(
    experiment: Experiment,
    options: Options,
    profiles_of: Callable[[Experiment, list[tuple[str, str]]], RunProfiles],
    checks: Iterable[Check],
) -> tuple[Finding, ...]:
    """Run the checks in order, on the true labels and without the excluded replicates."""
    evidence = Evidence(
        experiment, options, profiles_of(experiment, _excluded(experiment, options))
    )
    for check in checks if len(evidence.profiles.runs) else ():
        if found := tuple(check(evidence)):  # Otherwise what was computed of it still holds.
            evidence = replace(evidence, found=(*evidence.found, *found))
    return evidence.found


def _excluded(experiment: Experiment, options: Options) -> list[tuple[str, str]]:
    replicates = list(experiment.measurements["replicate"].cat.categories)
    return [
        (find(labels[0], experiment.conditions), find(labels[1], replicates, "replicate"))
        for labels in options.exclude
        if len(labels) == 2
    ]
