"""The files of sets that were uploaded for a data set. All its analyses use them."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from meltscope.app.store import storage
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.inputs import check_file_name
from meltscope.model.annotation.set_files import read_set_files
from meltscope.model.annotation.sets import Collection
from meltscope.model.core.errors import InputError

MOST_FILES = 20


@dataclass(frozen=True)
class SetFiles:
    dataset: Dataset

    def add(self, name: str, content: bytes) -> None:
        """A file that cannot be read is not kept. One of the same name is replaced."""
        check_file_name(name)
        if len({name, *(path.name for path in self.dataset.set_files)}) > MOST_FILES:
            raise InputError(f"A data set takes {MOST_FILES} files of sets. Remove one first.")
        with tempfile.TemporaryDirectory() as scratch:
            (trial := Path(scratch, name)).write_bytes(content)
            read_set_files([trial], self.dataset.limits)
        with storage.explaining_full_disk():
            self.dataset.sets_folder.mkdir(exist_ok=True)
        with storage.replacing(self.dataset.sets_folder / name) as file:
            file.write(content)

    def remove(self, name: str) -> None:
        check_file_name(name)
        (self.dataset.sets_folder / name).unlink(missing_ok=True)

    def digests(self) -> dict[str, str]:
        """By name. An answer holds for as long as these are the same."""
        return {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self.dataset.set_files
        }

    def read(self) -> list[Collection]:
        return read_set_files(self.dataset.set_files, self.dataset.limits)
