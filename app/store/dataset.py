"""A stored data set: the uploaded files, how they were read, and the analyses of them."""

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import IO, Any

import pandas as pd

from meltscope.app.store import formats, storage
from meltscope.app.store.analysis import ANALYSES_FOLDER, Analysis, Job, TaskOwner, experiment_path
from meltscope.app.store.records import AnalysisRecord, DatasetRecord, DesignTable, Summary
from meltscope.app.store.stored import checked_name
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.read.files.limits import LIMITS, InputLimits

DesignAndChoices = tuple[pd.DataFrame | None, dict[str, Any]]

_reading = threading.BoundedSemaphore(2)  # A large file takes gigabytes while it is read.


@dataclass(frozen=True)
class Dataset(TaskOwner[DatasetRecord]):
    schema = DatasetRecord
    limits: InputLimits = field(default=LIMITS, compare=False)

    @property
    def files(self) -> list[Path]:
        return sorted((self.path / "uploads").glob("[!.]*"))

    @property
    def sets_folder(self) -> Path:
        return self.path / "sets"

    @property
    def set_files(self) -> list[Path]:
        return sorted(self.sets_folder.glob("[!.]*"))

    def add_file(self, name: str, stream: IO[bytes]) -> None:
        """The file keeps its name, which designs refer to and guesses rest on."""
        check_file_name(name)
        with storage.replacing(self.path / "uploads" / name) as file:
            shutil.copyfileobj(stream, file, 1 << 20)

    @property
    def simulated(self) -> bool:
        return self.record.simulated

    @property
    def ready(self) -> bool:
        return self.record.experiment is not None

    @property
    def problem(self) -> str | None:
        """Why the files could not be read, while the data set is not ready."""
        return self.record.problem

    @property
    def summary(self) -> Summary:
        """Empty until ready."""
        return self.record.summary

    @property
    def experiment(self) -> Experiment:
        path = experiment_path(self.path, self._job_fields()["experiment"])
        experiment: Experiment = formats.read_bundle(path, Experiment)
        return experiment

    def read(self, design: pd.DataFrame | None = None, **choices: Any) -> None:
        """Read the files, and keep the experiment with the design and choices that made it.

        `choices` are JSON values for `read_experiment`. On InputError an earlier experiment stays.
        """
        stored = DesignTable.of(design)
        try:
            experiment = self.read_files(design, choices)
        except InputError as error:
            if not self.ready:
                self.update(problem=str(error), design=stored, choices=choices)
            raise
        self.save_experiment(experiment, design=stored, choices=choices)

    def read_files(self, design: pd.DataFrame | None, choices: dict[str, Any]) -> Experiment:
        from meltscope.model.read.load import read_experiment

        with _reading:
            return read_experiment(self.files, design=design, limits=self.limits, **choices)

    def change_reading(self, change: Callable[[], DesignAndChoices]) -> None:
        """Read again as `change` says. It sees the design and choices that the last one stored."""
        with self._locked():
            design, choices = change()
            self.read(design, **choices)

    def save_experiment(self, experiment: Experiment, **changes: Any) -> None:
        """Analyses made earlier keep the experiment that they were fitted to."""
        version = storage.new_id()
        formats.write_bundle(experiment_path(self.path, version), experiment)
        with self._locked():
            earlier = self.record.experiment
            self.update(experiment=version, summary=Summary.of(experiment), problem=None, **changes)
            if earlier and not self._may_be_needed(earlier):
                experiment_path(self.path, earlier).unlink(missing_ok=True)

    def _may_be_needed(self, version: str) -> bool:
        """An analysis that cannot be read just now may need it later."""
        if len(self.analyses()) < len(Analysis.in_folder(self.path / ANALYSES_FOLDER)):
            return True
        return any(job.record.experiment == version for job in self.jobs())

    def _bundles(self) -> list[Path]:
        version = self.record.experiment
        return [experiment_path(self.path, version)] if version else []

    def analyses(self) -> list[Analysis]:
        """Newest first."""
        return Analysis.listed(self.path / ANALYSES_FOLDER)

    def analysis(self, id: str) -> Analysis:
        return Analysis.opened(self.path / ANALYSES_FOLDER, id)

    def jobs(self) -> list[Job]:
        analyses = self.analyses()
        return [*analyses, *self.tasks(), *(task for each in analyses for task in each.tasks())]

    def new_analysis(
        self,
        options: Options,
        name: str | None = None,
        like: Analysis | None = None,
        key: str | None = None,
    ) -> Analysis:
        """`like` takes the experiment of that analysis instead of the current one.

        Asked again with the same `key`, options and experiment, it returns the first analysis.
        """
        with self._locked():
            inherited = (like or self)._job_fields()
            if key and (first := self._submitted(key, options, inherited["experiment"])):
                return first
            name = checked_name(name or self._take_default_name())
            record = AnalysisRecord(name=name, options=options, submission_key=key, **inherited)
            return Analysis.create(self.path / ANALYSES_FOLDER / storage.new_id(), record)

    def _submitted(self, key: str, options: Options, experiment: str) -> Analysis | None:
        submission = (key, options, experiment)
        for analysis in self.analyses():
            record = analysis.record
            if (record.submission_key, record.options, record.experiment) == submission:
                return analysis
        return None

    def _take_default_name(self) -> str:
        names = [analysis.name for analysis in self.analyses()]
        numbers = count(max(self.record.last_analysis_number, len(names)) + 1)
        number = next(number for number in numbers if f"Analysis {number}" not in names)
        self.update(last_analysis_number=number)
        return f"Analysis {number}"

    def _job_fields(self) -> dict[str, Any]:
        record = self.record
        if record.experiment is None:
            raise InputError(record.problem or "This data set has not been read yet.")
        return {
            "experiment": record.experiment,
            "design": record.design,
            "choices": record.choices,
            "files": tuple(file.name for file in self.files),
            "points": record.summary.points,
        }


def is_file_name(name: str) -> bool:
    plain = name.isprintable() and not set(name) & set("/\\:") and not name.startswith(".")
    return plain and 0 < len(name.encode()) <= 240


def check_file_name(name: str) -> None:
    if not is_file_name(name):
        raise InputError(f"{name!r} cannot be used as a file name. Rename the file.")
