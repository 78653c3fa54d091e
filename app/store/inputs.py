"""A data set's uploaded files, their design with any edits to it, and what they are read into."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pandas as pd

from meltscope.app.store import formats, storage
from meltscope.app.store.analysis import TaskOwner, experiment_path
from meltscope.app.store.edits import Edits, Revision, StaleWindow, Window, cells_of
from meltscope.app.store.records import DatasetRecord, DesignTable, Summary
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import listed
from meltscope.model.read.design.edits import with_left_out
from meltscope.model.read.files.limits import LIMITS, InputLimits

DesignAndChoices = tuple[pd.DataFrame | None, dict[str, Any]]

_reading = threading.BoundedSemaphore(2)  # A large file takes gigabytes while it is read.


@dataclass(frozen=True)
class Inputs(TaskOwner[DatasetRecord]):
    """The part of `Dataset` that leads up to its experiment."""

    schema = DatasetRecord
    limits: InputLimits = field(default=LIMITS, compare=False)

    @property
    def files(self) -> list[Path]:
        return sorted((self.path / "uploads").glob("[!.]*"))

    def await_files(self, names: Iterable[str]) -> None:
        """Nothing is read until each has been added or given up."""
        with self._locked():
            self._forget_reading(awaited={*self.record.awaited, *names})

    def add_file(self, name: str, stream: IO[bytes]) -> None:
        scratch = storage.scratch_path(self.path)
        with storage.replacing(scratch) as file:
            shutil.copyfileobj(stream, file, 1 << 20)
        self.take_file(name, scratch)

    def take_file(self, name: str, source: Path) -> None:
        """Move it in. It keeps its name, which designs refer to and guesses rest on."""
        check_file_name(name)
        with self._locked():
            self._forget_reading(awaited=self.record.awaited)
            source.replace(self.path / "uploads" / name)
            self.update(awaited=tuple(each for each in self.record.awaited if each != name))

    def remove_file(self, name: str) -> None:
        """If the file is awaited it is given up, and one that it was to replace stays."""
        check_file_name(name)
        with self._locked():
            awaited = set(self.record.awaited)
            self._forget_reading(awaited=awaited - {name})
            if name not in awaited:
                (self.path / "uploads" / name).unlink(missing_ok=True)

    def _forget_reading(self, awaited: Iterable[str]) -> None:
        """The files change. A confirmed design lives on as edits, for the rows that remain."""
        record, (design, edits) = self.record, self.being_edited()
        if isinstance(design, pd.DataFrame):
            edits = edits.over(cells_of(design))
        self._replace_experiment(
            None,
            summary=Summary(),
            design=None,
            choices={},
            edits=None if edits == Edits() else edits,
            awaited=tuple(sorted(awaited)),
        )
        if record.experiment:
            versions = (path.stem for path in (self.path / "experiments").glob("*.zip"))
            self.update(of_earlier_files=tuple(sorted(versions)))

    @property
    def design_file(self) -> Path | None:
        """One that has been loaded in the editor, until it is confirmed or discarded."""
        return next((self.path / "design").glob("[!.]*"), None)

    def take_design_file(self, name: str, source: Path) -> None:
        """Move it in, unless it is no design at all."""
        from meltscope.model.read.load import open_design

        check_file_name(name)
        with self._locked(), storage.creating_folder(self.path / "design") as folder:
            with _reading:
                open_design(source.replace(folder / name), self.limits)
            self.remove_design_file()

    def remove_design_file(self) -> None:
        with self._locked():
            shutil.rmtree(self.path / "design", ignore_errors=True)
            self.update(revision=Revision(storage.new_id()))

    @property
    def has_edits(self) -> bool:
        return self.record.edits is not None or self.design_file is not None

    def confirmed(self) -> DesignAndChoices:
        """The design and choices in use, with samples that are left out marked in the design."""
        choices = dict(self.choices)
        if (leave_out := choices.pop("leave_out", None)) and self.ready:
            return with_left_out(self.experiment.design, leave_out), choices
        return self.design, choices

    def being_edited(self) -> tuple[Path | pd.DataFrame | None, Edits]:
        """The design that the editor starts from, and what is laid over it."""
        design, choices = self.confirmed()
        edits = self.record.edits or Edits(choices=choices)
        if (file := self.design_file) is None:
            return design, edits
        return file, edits if design is None else edits.over(cells_of(design, ["left_out"]))

    @contextmanager
    def editing(self, window: Window) -> Iterator[None]:
        """Hold the lock, for a window that has seen every change but its own."""
        with self._locked():
            if window.is_stale(self.record.revision):
                raise StaleWindow
            yield

    def confirm(self, design: pd.DataFrame | None, choices: dict[str, Any]) -> None:
        """Put this in place of the edits. On InputError nothing changes."""
        with self._locked():
            experiment, revision = self.read_files(design, choices), self.record.revision
            self.save_experiment(experiment, design=DesignTable.of(design), choices=choices)
            self.discard_edits()
            self.update(revision=revision)  # The window may repeat its request.

    def discard_edits(self) -> None:
        with self._locked():
            self.update(edits=None)
            self.remove_design_file()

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

    def read_unless_edited(self) -> None:
        """After the files have changed. If they cannot be read, `problem` says why."""
        with self._locked(), suppress(InputError):
            if not (self.ready or self.has_edits):
                self.read(self.design, **self.choices)

    def read_files(self, design: pd.DataFrame | None, choices: dict[str, Any]) -> Experiment:
        from meltscope.model.read.load import read_experiment

        if awaited := self.record.awaited:
            raise InputError(f"The upload is incomplete: it still lacks {listed(awaited)}.")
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
        self._replace_experiment(version, summary=Summary.of(experiment), **changes)

    def _replace_experiment(self, version: str | None, **changes: Any) -> None:
        with self._locked():
            earlier, revision = self.record.experiment, Revision(storage.new_id())
            self.update(experiment=version, problem=None, revision=revision, **changes)
            if earlier and not self._may_be_needed(earlier):
                experiment_path(self.path, earlier).unlink(missing_ok=True)

    def _may_be_needed(self, version: str) -> bool:
        """Whether an experiment must be kept although another has taken its place."""
        raise NotImplementedError

    def _bundles(self) -> list[Path]:
        version = self.record.experiment
        return [experiment_path(self.path, version)] if version else []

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
