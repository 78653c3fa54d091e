"""Where a job stands, and how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass

from meltscope.app.store.analysis import FINISHED
from meltscope.model.compute.batches import Stage
from meltscope.model.compute.pace import Pace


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
        self._pace = Pace()

    def __call__(self, stage: Stage, done: int, total: int) -> None:
        fraction, left = stage.fraction(done, total), self._pace.seconds_left(stage, done, total)
        self._report(Status("running", stage=stage.label, fraction=fraction, seconds_left=left))
