"""What a check is given, and how checks are run. An assay chooses which apply."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import find
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import Finding, Sample
from meltscope.model.core.options import Options
from meltscope.model.core.profiles import RunProfiles


@dataclass(frozen=True)
class Evidence:
    """profiles: without the excluded replicates. found: by the checks before this one."""

    experiment: Experiment
    options: Options
    profiles: RunProfiles
    found: tuple[Finding, ...] = ()

    @property
    def faulty_samples(self) -> set[Sample]:
        return {sample for finding in self.found for sample in finding.samples}

    @property
    def sound_runs(self) -> pd.DataFrame:
        """A run with one fault is not suspected of another."""
        runs, faulty = self.profiles.runs, {sample[:2] for sample in self.faulty_samples}
        return runs[np.array([tuple(run) not in faulty for run in runs.to_numpy()], dtype=bool)]


Check = Callable[[Evidence], Iterable[Finding]]


def examine(
    experiment: Experiment, options: Options, checks: Iterable[Check]
) -> tuple[Finding, ...]:
    """Run the checks in order, on the true labels and without the excluded replicates."""
    evidence = Evidence(
        experiment, options, RunProfiles(experiment, _excluded(experiment, options))
    )
    for check in checks:
        evidence = replace(evidence, found=(*evidence.found, *check(evidence)))
    return evidence.found


def _excluded(experiment: Experiment, options: Options) -> list[tuple[str, str]]:
    replicates = list(experiment.measurements["replicate"].cat.categories)
    return [
        (find(labels[0], experiment.conditions), find(labels[1], replicates, "replicate"))
        for labels in options.exclude
        if len(labels) == 2
    ]
