"""Work that goes through the queue, as it is stored: runs of the analysis, and smaller tasks."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from meltscope.app import storage
from meltscope.model.errors import InputError
from meltscope.model.options import Options
from meltscope.model.result import Result
from meltscope.model.tables.experiment import Experiment

LONGEST_NAME = 200
_updating = threading.RLock()


@dataclass(frozen=True)
class Stored:
    """A folder with a record. Properties read the disk, so an instance never goes stale."""

    path: Path

    @classmethod
    def create(cls, path: Path, record: dict[str, Any], folders: Sequence[str] = ()) -> Self:
        with storage.creating_folder(path) as scratch:
            storage.write_record(scratch / "record.json", record | {"created": time.time()})
            for folder in folders:
                (scratch / folder).mkdir()
        return cls(path)

    @classmethod
    def opened(cls, parent: Path, id: object) -> Self:
        if not storage.is_id(id) or not (parent / str(id)).is_dir():
            raise storage.NotFound
        return cls(parent / str(id))

    @classmethod
    def listed(cls, parent: Path) -> list[Self]:
        """Newest first."""
        created = {}
        for path in parent.glob("[!.]*/"):
            with suppress(storage.NotFound):  # Deleted while we were listing.
                created[cls(path)] = cls(path).created
        return sorted(created, key=created.__getitem__, reverse=True)

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def record(self) -> dict[str, Any]:
        return storage.read_record(self.path / "record.json")

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def created(self) -> datetime:
        return datetime.fromtimestamp(self.record["created"]).astimezone()

    def update(self, **changes: Any) -> None:
        with _updating:
            storage.write_record(self.path / "record.json", self.record | changes)

    def rename(self, name: str) -> None:
        self.update(name=checked_name(name))

    def delete(self) -> None:
        """The queue notices, and stops any work on it."""
        storage.remove_folder(self.path)


def checked_name(name: str) -> str:
    if not name.strip():
        raise InputError("A name cannot be empty.")
    return " ".join(name.split())[:LONGEST_NAME]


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


class Run(Job):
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
