"""How long a job will still take."""

import time
from collections import deque

from meltscope.model.compute.batches import Stage

_LEAST_SHARE = 0.05  # Of the job. Less says nothing of the pace of the rest.


class Pace:
    """It is measured over the later half of the work that was done so far.

    The first steps also pay for imports and for starting the workers. In a long job they are a
    tiny share, and their pace would overstate the rest many times.
    """

    def __init__(self) -> None:
        self._stage: Stage | None = None
        self._start = 0.0
        self._marks: deque[tuple[float, float]] = deque()  # (share of the job, time)

    def seconds_left(self, stage: Stage, done: int, total: int) -> float | None:
        """Call it as a stage begins and after each batch. None while it is too early to tell."""
        share, now = stage.fraction(done, total), time.monotonic()
        # Batches recovered from disk took no time, so they must not count towards the pace.
        if stage != self._stage and (done or self._stage is None):
            self._start, self._marks = share, deque()
        self._stage = stage
        self._marks.append((share, now))
        if share - self._start < _LEAST_SHARE:
            return None
        while self._marks[1][0] <= (self._start + share) / 2:
            self._marks.popleft()
        earlier_share, earlier = self._marks[0]
        return (now - earlier) * (1 - share) / (share - earlier_share)
