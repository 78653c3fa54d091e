"""Where a job stands, and how far it has come."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from meltscope.app.store.analysis import FINISHED


@dataclass(frozen=True)
class Status:
    state: str  # queued, running or one of FINISHED
    place: int | None = None  # While queued; 1 is next.
    stage: str = ""
    fraction: float = 0.0
    seconds_left: float | None = None
    error: str | None = None

    @property
    def finished(self) -> bool:
        return self.state in FINISHED


class Progress:
    """Turns counts of batches into one fraction that never falls, with the time left."""

    def __init__(self, shares: dict[str, float], report: Callable[[Status], None]) -> None:
        self._shares = {stage: share / sum(shares.values()) for stage, share in shares.items()}
        self._report = report
        self._fraction = 0.0
        self._start = (time.monotonic(), 0.0)
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        within = done / max(total, 1)
        if not self._shares:
            self._fraction = within
        elif stage in self._shares:
            earlier = list(self._shares.values())[: list(self._shares).index(stage)]
            self._fraction = max(self._fraction, sum(earlier) + within * self._shares[stage])
        # Batches recovered from disk took no time, so they must not count towards the pace.
        if stage != self._stage and (done or not self._stage or not self._shares):
            self._start = (time.monotonic(), self._fraction)
        self._stage = stage
        seconds, gained = time.monotonic() - self._start[0], self._fraction - self._start[1]
        left = seconds * (1 - self._fraction) / gained if gained > 0 else None
        self._report(Status("running", None, stage, self._fraction, left))
