"""Carrier channels: they boost a plex's signal, and are no point of a melting curve."""

import numpy as np

from meltscope.model.core.profiles import RunProfiles, Sample

_CARRIER = 2.5  # Times every other sample of its replicate.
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
    for replicate in profiles.runs.index:
        if profiles.can_judge(replicate) and not profiles.rises(replicate):
            steps = profiles.steps(replicate)
            position = carrier_position(profiles.medians[replicate, steps])
            if position is not None and steps[position] > 0:
                found.append(profiles.sample(replicate, steps[position]))
    return found
