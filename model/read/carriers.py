"""Carrier channels: they boost a plex's signal, and are no point of a melting curve."""

import numpy as np

from meltscope.model.core.profiles import RunProfiles, Sample

_CARRIER = 2.5  # Times every other sample of its run.
_MELTING = 0.7  # The third sample over the second, in a curve that falls from its start.


def carrier_position(medians: np.ndarray) -> int | None:
    """Which point of a median curve stands far above all others, if any."""
    top, second = np.argsort(-medians)[:2]
    # The coldest sample may be the only one that has not melted.
    is_start = top == 0 and medians[2] < _MELTING * medians[1]
    return int(top) if 0 < _CARRIER * medians[second] < medians[top] and not is_start else None


def carriers(profiles: RunProfiles) -> list[Sample]:
    """But for the coldest sample, which may be abundant for good reason."""
    found = []
    for run in profiles.runs.index:
        if profiles.can_judge(run) and not profiles.rises(run):
            steps = profiles.steps(run)
            position = carrier_position(profiles.medians[run, steps])
            if position is not None and steps[position] > 0:
                found.append(profiles.sample(run, steps[position]))
    return found
