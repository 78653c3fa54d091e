"""Where a job stands, and how far it has come."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from meltscope.app.store.analysis import FINISHED
from meltscope.model.compute.batches import Stage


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
    """Turns counts of batches into the share of the job that is done, with the time left."""

    def __init__(self, report: Callable[[Status], None]) -> None:
        self._report = report
        self._stage: Stage | None = None
        self._pace_from = (time.monotonic(), 0.0)

    def __call__(self, stage: Stage, done: int, total: int) -> None:
        fraction = stage.fraction(done, total)
        # Batches recovered from disk took no time, so they must not count towards the pace.
        if stage != self._stage and (done or self._stage is None):
            self._pace_from = (time.monotonic(), fraction)
        self._stage = stage
        seconds, gained = time.monotonic() - self._pace_from[0], fraction - self._pace_from[1]
        left = seconds * (1 - fraction) / gained if gained > 0 else None
        self._report(Status("running", stage=stage.label, fraction=fraction, seconds_left=left))
