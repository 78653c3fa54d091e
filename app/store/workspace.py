"""The projects and data sets that a request may see.

datasets/ID/record.json            name, design and reading choices
            uploads/               the files as they arrived
            design/                a design file that is loaded but not yet confirmed
            sets/                  files of sets
            experiments/ID.zip     what they were read into
            tasks/ID/              record.json and output.zip
            runs/ID/               an analysis: record.json, result.zip and its own tasks/
projects/ID/record.json            name, notes and which data sets it holds
annotation/                        what was fetched from UniProt: see model/annotation/kept.py
"""

import io
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from meltscope.app.store import storage
from meltscope.app.store.analysis import Job
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.demos import DEMO_FILE, DEMO_PROJECT, DEMOS, FIRST_DEMO
from meltscope.app.store.limits import LAB, SPARE_DISK, Limits, in_words
from meltscope.app.store.project import Project
from meltscope.app.store.stored import checked_name, lock_of
from meltscope.model.core.errors import InputError
from meltscope.model.stored.records import DatasetRecord, Membership, ProjectRecord


@dataclass(frozen=True)
class Workspace:
    path: Path
    limits: Limits = LAB

    def datasets(self) -> list[Dataset]:
        """Newest first."""
        return [self._limited(dataset) for dataset in Dataset.listed(self.path / "datasets")]

    def dataset(self, id: str) -> Dataset:
        return self._limited(Dataset.opened(self.path / "datasets", id))

    def _limited(self, dataset: Dataset) -> Dataset:
        return Dataset(dataset.path, self.limits.reading)

    def unfinished_jobs(self) -> list[Job]:
        jobs = [job for dataset in self.datasets() for job in dataset.jobs()]
        return [job for job in jobs if job.record.state == "queued"]

    def projects(self) -> list[Project]:
        """Newest first."""
        return Project.listed(self.path / "projects")

    def project(self, id: str) -> Project:
        return Project.opened(self.path / "projects", id)

    def project_of(self, dataset_id: str) -> Project | None:
        return next((each for each in self.projects() if each.holds(dataset_id)), None)

    def create_project(self, name: str, *, is_demo: bool = False) -> Project:
        record = ProjectRecord(name=checked_name(name), is_demo=is_demo)
        return Project.create(self.new_project_path(), record)

    def new_project_path(self) -> Path:
        if len(self.projects()) >= (most := self.limits.datasets):
            raise InputError(f"There is room for {most:,} projects here. Delete one first.")
        with storage.explaining_full_disk():
            self.path.mkdir(parents=True, exist_ok=True)
        return self.path / "projects" / storage.new_id()

    def move(self, dataset: Dataset, project: Project | None) -> None:
        """Into that project and out of any other, with its choices. None leaves it loose."""
        with lock_of(self.path):
            if (earlier := self.project_of(dataset.id)) == project:
                return
            member = earlier.member(dataset.id) if earlier else Membership(dataset.id)
            if earlier:
                earlier.remove(dataset.id)
            if project:
                project.add(member)

    def check_room_for_datasets(self, count: int) -> None:
        if (excess := len(self.datasets()) + count - self.limits.datasets) > 0:
            room = f"There is room for {self.limits.datasets:,} data sets here"
            needed = f", and this takes {count:,}" if count > 1 else ""
            raise InputError(f"{room}{needed}. Delete {'one' if excess == 1 else excess} first.")

    def new_dataset_path(self) -> Path:
        self.check_room_for_datasets(1)
        with storage.explaining_full_disk():
            self.path.mkdir(parents=True, exist_ok=True)
        return self.path / "datasets" / storage.new_id()

    def create_dataset(self, name: str, *, simulated: bool = False) -> Dataset:
        record = DatasetRecord(name=checked_name(name), simulated=simulated)
        folders = ("uploads", "experiments")
        return self._limited(Dataset.create(self.new_dataset_path(), record, folders))

    def demo_dataset(self, key: str = FIRST_DEMO) -> Dataset:
        """One of the simulated data sets, made on first use."""
        demo = DEMOS[key]
        for dataset in self.datasets():
            if dataset.simulated and dataset.ready and dataset.name == demo.name:
                return dataset
        return self._simulated_dataset(demo.name, demo.table())

    def demo_project(self) -> Project:
        """Made on first use. Its data sets are read, and not yet fitted."""
        from meltscope.model.simulate_projects import demo_project

        with lock_of(self.path):
            if made := next((x for x in self.projects() if x.record.is_demo and x.members), None):
                return made
            experiments = demo_project()
            # Those of a demo that was deleted serve again.
            loose = {x.name: x for x in self.datasets() if x.simulated and x.ready}
            loose = {name: x for name, x in loose.items() if not self.project_of(x.id)}
            self.check_room_for_datasets(sum(each.name not in loose for each in experiments))
            project = self.create_project(DEMO_PROJECT, is_demo=True)
            for each in experiments:
                dataset = loose.get(each.name) or self._simulated_dataset(each.name, each.table)
                dataset.update(material=each.material)
                self.move(dataset, project)
            return project

    def _simulated_dataset(self, name: str, table: pd.DataFrame) -> Dataset:
        dataset = self.create_dataset(name, simulated=True)
        dataset.add_file(DEMO_FILE, io.BytesIO(table.to_csv(index=False).encode()))
        dataset.read()
        return dataset

    def check_room(self, size: int) -> None:
        """Refuse before writing, so that records can still be written when the disk fills."""
        allowed = self.limits.stored_bytes
        if allowed is not None and storage.bytes_in(self.path) + size > allowed:
            raise InputError(
                f"There is room for {in_words(allowed)} here. Delete a data set or an analysis."
            )
        nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
        if shutil.disk_usage(nearest).free < size + SPARE_DISK:
            raise InputError(storage.DISK_FULL)


def current_workspace() -> Workspace:
    """The lab's workspace, or under --demo the visitor's own. Works in background callbacks."""
    from flask import g

    workspace: Workspace = g.workspace
    return workspace
