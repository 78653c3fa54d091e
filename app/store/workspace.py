"""The data sets that a request may see.

datasets/ID/record.json            name, design and reading choices
            uploads/               the files as they arrived
            design/                a design file that is loaded but not yet confirmed
            sets/                  files of sets
            experiments/ID.zip     what they were read into
            tasks/ID/              record.json and output.zip
            runs/ID/               an analysis: record.json, result.zip and its own tasks/
annotation/                        what was fetched from UniProt: see model/annotation/kept.py
"""

import io
import shutil
from dataclasses import dataclass
from pathlib import Path

from meltscope.app.store import storage
from meltscope.app.store.analysis import Job
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.demos import DEMO_FILE, DEMOS, FIRST_DEMO
from meltscope.app.store.limits import LAB, SPARE_DISK, Limits, in_words
from meltscope.app.store.stored import checked_name
from meltscope.model.core.errors import InputError
from meltscope.model.stored.records import DatasetRecord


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

    def new_dataset_path(self) -> Path:
        if len(self.datasets()) >= self.limits.datasets:
            raise InputError(
                f"There is room for {self.limits.datasets:,} data sets here. Delete one first."
            )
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
        dataset = self.create_dataset(demo.name, simulated=True)
        dataset.add_file(DEMO_FILE, io.BytesIO(demo.table().to_csv(index=False).encode()))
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
