"""A stored data set: the uploaded files, how they were read, and the runs on them."""

import hashlib
import json
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

import pandas as pd

from meltscope.app.store import storage
from meltscope.app.store.analysis import Analysis, Job, Task, experiment_path
from meltscope.app.store.stored import Stored, checked_name, design_record
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.read.files.limits import LIMITS, InputLimits

_READ_AS = ("experiment", "design", "choices")
_reading = threading.BoundedSemaphore(2)  # A large file takes gigabytes while it is read.


@dataclass(frozen=True)
class Dataset(Stored):
    limits: InputLimits = field(default=LIMITS, compare=False)

    @property
    def files(self) -> list[Path]:
        return sorted((self.path / "uploads").glob("[!.]*"))

    def add_file(self, name: str, stream: IO[bytes]) -> None:
        """The file keeps its name, which designs refer to and guesses rest on."""
        check_file_name(name)
        with storage.replacing(self.path / "uploads" / name) as file:
            shutil.copyfileobj(stream, file, 1 << 20)

    @property
    def simulated(self) -> bool:
        return bool(self.record["simulated"])

    @property
    def ready(self) -> bool:
        return self.record["experiment"] is not None

    @property
    def problem(self) -> str | None:
        """Why the files could not be read, while the data set is not ready."""
        problem: str | None = self.record["problem"]
        return problem

    @property
    def summary(self) -> dict[str, Any]:
        """ids, points and conditions, without loading the tables. Empty until ready."""
        return dict(self.record["summary"])

    @property
    def experiment(self) -> Experiment:
        experiment: Experiment = storage.read_tables(
            experiment_path(self.path, self._version()), Experiment
        )
        return experiment

    def _version(self) -> str:
        if not self.ready:
            raise InputError(self.problem or "This data set has not been read yet.")
        return str(self.record["experiment"])

    def read(self, design: pd.DataFrame | None = None, **choices: Any) -> None:
        """Read the files, and keep the experiment with the design and choices that made it.

        `choices` are JSON values for `read_experiment`. On InputError an earlier experiment stays.
        """
        from meltscope.model.read.load import read_experiment

        stored = design_record(design)
        try:
            with _reading:
                experiment = read_experiment(
                    self.files, design=design, limits=self.limits, **choices
                )
        except InputError as error:
            if not self.ready:
                self.update(problem=str(error), design=stored, choices=choices)
            raise
        self.save_experiment(experiment, design=stored, choices=choices)

    def save_experiment(self, experiment: Experiment, **changes: Any) -> None:
        """Runs made earlier keep the experiment that they were fitted to."""
        earlier, version = self.record["experiment"], storage.new_id()
        storage.write_tables(experiment_path(self.path, version), experiment)
        self.update(experiment=version, summary=summary_of(experiment), problem=None, **changes)
        if earlier and all(job.record["experiment"] != earlier for job in self.jobs()):
            experiment_path(self.path, earlier).unlink(missing_ok=True)

    def analyses(self) -> list[Analysis]:
        """Newest first."""
        return Analysis.listed(self.path / "runs")

    def jobs(self) -> list[Job]:
        return [*self.analyses(), *Task.listed(self.path / "tasks")]

    def analysis(self, id: str) -> Analysis:
        return Analysis.opened(self.path / "runs", id)

    def task(self, id: str) -> Task:
        return Task.opened(self.path / "tasks", id)

    def new_analysis(
        self, options: Options, name: str | None = None, like: Analysis | None = None
    ) -> Analysis:
        """`like` takes the experiment of that run instead of the current one."""
        record = self._job_record(checked_name(name or f"Run {len(self.analyses()) + 1}"))
        if like:
            record |= {key: like.record[key] for key in (*_READ_AS, "files", "points")}
        path = self.path / "runs" / storage.new_id()
        return Analysis.create(path, record | {"options": asdict(options)})

    def task_id(self, function: Callable[..., Any], arguments: dict[str, Any]) -> str:
        """The same question about the same experiment has the same ID."""
        question = json.dumps([self._version(), _name_of(function), arguments], sort_keys=True)
        return hashlib.sha256(question.encode()).hexdigest()[:24]

    def new_task(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Task:
        path = self.path / "tasks" / self.task_id(function, arguments)
        if path.exists():
            return Task(path)
        record = self._job_record(function.__name__)
        return Task.create(path, record | {"function": _name_of(function), "arguments": arguments})

    def _job_record(self, name: str) -> dict[str, Any]:
        self._version()  # Raises unless the files have been read.
        return {
            **{key: value for key, value in self.record.items() if key in _READ_AS},
            "name": name,
            "files": [file.name for file in self.files],
            "points": self.summary["points"],
            "state": "queued",
            "submitted": time.time(),
        }


def summary_of(experiment: Experiment) -> dict[str, Any]:
    return {
        "ids": len(experiment.annotations),
        "points": len(experiment.measurements),
        "conditions": experiment.conditions,
    }


def is_file_name(name: str) -> bool:
    plain = name.isprintable() and not set(name) & set("/\\:") and not name.startswith(".")
    return plain and 0 < len(name.encode()) <= 240


def check_file_name(name: str) -> None:
    if not is_file_name(name):
        raise InputError(f"{name!r} cannot be used as a file name. Rename the file.")


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__qualname__}"
