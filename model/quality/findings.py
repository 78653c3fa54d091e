"""What is probably wrong with a run or a sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from meltscope.model.core.profiles import RunProfiles, Sample
from meltscope.model.read.carriers import carrier_position

_MANY_CURVES = 30
_DIP = 3.0  # Times below the samples on both sides.
_CLOSER = 0.75  # The distance to another condition, relative to that to its own.
_APART = 2.0  # The least gap between two conditions, relative to the largest within them.


@dataclass(frozen=True)
class Finding:
    """kind: reversed, carrier, failed or swapped. samples: those concerned."""

    kind: str
    text: str
    samples: tuple[Sample, ...]


def findings(profiles: RunProfiles) -> list[Finding]:
    """A run with a fault of its own is not also compared with the others."""
    faults = {run: list(_of_run(profiles, run)) for run in profiles.runs.index}
    sound = profiles.runs.drop([run for run, found in faults.items() if found])
    swaps = list(_exchanged(profiles, sound)) or list(_nearer_another(profiles, sound))
    return [each for found in faults.values() for each in found] + swaps


def _finding(
    profiles: RunProfiles, kind: str, run: int, steps: Iterable[int], text: str
) -> Finding:
    condition, replicate = profiles.runs.iloc[run]
    samples = tuple(profiles.sample(run, step) for step in steps)
    where = f", {samples[0][2]} °C" if len(samples) == 1 else ""
    return Finding(kind, f"{condition}, replicate {replicate}{where}: {text}", samples)


def _of_run(profiles: RunProfiles, run: int) -> Iterator[Finding]:
    if not profiles.can_judge(run):
        return
    steps = profiles.steps(run)
    medians, counts = profiles.medians[run, steps], profiles.counts[run, steps]
    if profiles.rises(run):
        text = "the curves rise with temperature. Its channels are probably in reverse."
        yield _finding(profiles, "reversed", run, steps, text)
        return
    if (top := carrier_position(medians)) is not None:
        times = f"{medians[top] / np.delete(medians, top).max():.1f} times"
        text = f"{times} as abundant as any other sample of its run. It is probably a carrier."
        yield _finding(profiles, "carrier", run, [steps[top]], text)
        steps, medians, counts = (np.delete(each, top) for each in (steps, medians, counts))
    for at, step in enumerate(steps[:-1]):
        # Heat only takes away, so a sample should hold as much as a hotter one.
        beside = [at + 1, at - 1 if at else 2]
        median, count = medians[beside].min(), counts[beside].min()
        if median > max(_DIP * medians[at], 0.2 * medians.max()):
            share = f"{medians[at] / median:.0%} of the signal"
        elif count > max(_DIP * counts[at], _MANY_CURVES, counts.max() / 4):
            share = f"{counts[at] / count:.0%} of the IDs"
        else:
            continue
        text = f"it has {share} of the samples beside it. It has probably failed."
        yield _finding(profiles, "failed", run, [step], text)


def _swapped(profiles: RunProfiles, run: int, other: str, evidence: str) -> Finding:
    text = f"it looks more like {other}. Check its label. {evidence}."
    return _finding(profiles, "swapped", run, np.flatnonzero(profiles.counts[run]), text)


def _nearer_another(profiles: RunProfiles, runs: pd.DataFrame) -> Iterator[Finding]:
    """For a treatment that changes most proteins."""
    if profiles.values.shape[1] < _MANY_CURVES:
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
