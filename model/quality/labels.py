"""Replicates that carry another condition's label."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from meltscope.model.core.findings import Finding
from meltscope.model.core.profiles import MANY_CURVES, RunProfiles
from meltscope.model.quality.evidence import Evidence

_CLOSER = 0.75  # The distance to another condition, relative to that to its own.
_APART = 2.0  # The least gap between two conditions, relative to the largest within them.


def wrong_labels(evidence: Evidence) -> list[Finding]:
    profiles, runs = evidence.profiles, evidence.sound_runs
    return list(_exchanged(profiles, runs)) or list(_nearer_another(profiles, runs))


def _swapped(profiles: RunProfiles, run: int, other: str, evidence: str) -> Finding:
    cause = f"{profiles.name(run)}: it looks more like {other}. {evidence}."
    return Finding("swapped", "warning", cause, "Check its label.", profiles.samples_of(run))


def _nearer_another(profiles: RunProfiles, runs: pd.DataFrame) -> Iterator[Finding]:
    """For a treatment that changes most proteins."""
    if profiles.values.shape[1] < MANY_CURVES:
        return
    for run, (own, replicate) in runs.iterrows():
        # Runs of the same number often share a day, which makes them alike in any condition.
        others = runs[runs["replicate"] != replicate]
        by_condition = pd.Series(
            profiles.distances[run, others.index], others["condition"]
        ).dropna()
        nearest, usual = (by_condition.groupby(level=0).agg(how) for how in ("min", "mean"))
        if own in nearest and usual.min() < _CLOSER * nearest[own]:
            evidence = (
                f"Its distance is {usual.min():.3f} to that condition and {nearest[own]:.3f} to "
                "the other replicates of its own, which may also be noisy"
            )
            yield _swapped(profiles, run, usual.idxmin(), evidence)


def _exchanged(profiles: RunProfiles, runs: pd.DataFrame) -> Iterator[Finding]:
    """For one that changes few: more IDs part the conditions if two runs change places."""

    def parted(one: list[int], other: list[int]) -> int:
        within = [profiles.gaps[a, b] for side in (one, other) for a, b in combinations(side, 2)]
        between = profiles.gaps[np.ix_(one, other)].min(axis=(0, 1))
        return int((between > _APART * np.max(within, axis=0)).sum())

    sides = {
        name: dict(zip(own["replicate"], own.index, strict=True))
        for name, own in runs.groupby("condition")
    }
    for (name, one), (other_name, other) in combinations(sides.items(), 2):
        if min(len(one), len(other)) < 2:
            continue
        labelled = parted(list(one.values()), list(other.values()))
        counts = {
            label: parted(
                list((one | {label: other[label]}).values()),
                list((other | {label: one[label]}).values()),
            )
            for label in reversed(one)
            if label in other
        }
        best = max(counts, key=counts.__getitem__, default=None)
        # Twice as many, and four standard deviations more than a coin would give.
        if best and counts[best] - labelled > max(labelled, 4 * np.sqrt(counts[best] + labelled)):
            evidence = (
                f"{counts[best]} IDs tell the two conditions apart if their replicates {best} are "
                f"exchanged, and {labelled} as labelled"
            )
            yield _swapped(profiles, one[best], other_name, evidence)
            yield _swapped(profiles, other[best], name, evidence)
