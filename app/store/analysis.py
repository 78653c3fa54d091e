"""Work that goes through the queue, as it is stored: runs of the analysis, and smaller tasks."""

from pathlib import Path
from typing import Any

from meltscope.app.store import storage
from meltscope.app.store.stored import Stored
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result

FINISHED = ("done", "failed", "cancelled")


class Job(Stored):
    """The record's `state` is queued until the job is done, failed or cancelled."""

    @property
    def experiment(self) -> Experiment:
        """The data as they were read at submission, whatever the design has become since."""
        path = experiment_path(self.path.parents[1], self.record["experiment"])
        experiment: Experiment = storage.read_tables(path, Experiment)
        return experiment


def experiment_path(dataset_path: Path, version: str) -> Path:
    return dataset_path / "experiments" / f"{version}.zip"


class Analysis(Job):
    @property
    def dataset_id(self) -> str:
        return self.path.parents[1].name

    @property
    def options(self) -> Options:
        """As submitted. `result.options` has the guessed control filled in."""
        return Options(**self.record["options"])

    @property
    def result(self) -> Result | None:
        """None until the fits exist; without comparisons until the run is done."""
        path = self.path / "result.zip"
        return storage.read_tables(path, Result) if path.exists() else None

    def save_result(self, result: Result) -> None:
        storage.write_tables(self.path / "result.zip", result)


class Task(Job):
    @property
    def output(self) -> Any:
        """What the task's function returned, or None until it is done."""
        path = self.path / "output.json"
        return storage.read_record(path)["output"] if path.exists() else None

    def save_output(self, output: Any) -> None:
        storage.write_record(self.path / "output.json", {"output": output})
