"""Single samples that stand out from the melting curve of their run."""

from collections.abc import Iterator

import numpy as np

from meltscope.model.core.findings import Finding
from meltscope.model.core.profiles import MANY_CURVES, RunProfiles
from meltscope.model.quality.evidence import Evidence
from meltscope.model.read.carriers import carrier_position

_DIP = 3.0  # Times below the samples on both sides.


def carriers_and_failed_samples(evidence: Evidence) -> Iterator[Finding]:
    profiles = evidence.profiles
    for run in evidence.sound_runs.index:
        if not profiles.can_judge(run):
            continue
        steps = profiles.steps(run)
        medians = profiles.medians[run, steps]
        if (top := carrier_position(medians)) is not None:
            times = medians[top] / np.delete(medians, top).max()
            cause = f"it is {times:.1f} times as abundant as any other sample of its run."
            yield _finding(
                profiles, "carrier", run, steps[top], f"{cause} It is probably a carrier."
            )
            steps = np.delete(steps, top)
        yield from _failed(profiles, run, steps)


def _failed(profiles: RunProfiles, run: int, steps: np.ndarray) -> Iterator[Finding]:
    medians, counts = profiles.medians[run, steps], profiles.counts[run, steps]
    for at, step in enumerate(steps[:-1]):
        # Heat only takes away, so a sample should hold as much as a hotter one.
        beside = [at + 1, at - 1 if at else 2]
        median, count = medians[beside].min(), counts[beside].min()
        if median > max(_DIP * medians[at], 0.2 * medians.max()):
            share = f"{medians[at] / median:.0%} of the signal"
        elif count > max(_DIP * counts[at], MANY_CURVES, counts.max() / 4):
            share = f"{counts[at] / count:.0%} of the IDs"
        else:
            continue
        cause = f"it has {share} of the samples beside it. It has probably failed."
        yield _finding(profiles, "failed", run, step, cause)


def _finding(profiles: RunProfiles, kind: str, run: int, step: int, cause: str) -> Finding:
    sample = profiles.sample(run, step)
    cause = f"{profiles.name(run)}, {sample[2]} °C: {cause}"
    return Finding(kind, "warning", cause, "Leave this sample out.", (sample,))
