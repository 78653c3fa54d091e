"""The files of sets that were uploaded for a data set. All its analyses use them."""

import hashlib
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from meltscope.app.store import storage
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.inputs import check_file_name
from meltscope.model.annotation.gene_names import with_uploaded_names
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import Result

if TYPE_CHECKING:
    from meltscope.model.annotation.sets import Collection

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
            sets = self._read([trial])
        with storage.explaining_full_disk():
            self.dataset.sets_folder.mkdir(exist_ok=True)
        with storage.replacing(self.dataset.sets_folder / name) as file:
            file.write(content)
        for analysis in self.dataset.analyses():
            if analysis.record.state == "done" and "gene" in sets[0].members:
                analysis.change_result(lambda result: _named(result, sets))

    def remove(self, name: str) -> None:
        check_file_name(name)
        (self.dataset.sets_folder / name).unlink(missing_ok=True)

    def digests(self) -> dict[str, str]:
        """By name. An answer holds for as long as these are the same."""
        return {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self.dataset.set_files
        }

    def with_names(self, result: Result) -> Result:
        """With the gene names that the files give. A damaged file must not cost a fit."""
        with suppress(InputError):
            result = _named(result, self.read())
        return result

    def read(self) -> list["Collection"]:
        return self._read(self.dataset.set_files)

    def _read(self, paths: list[Path]) -> list["Collection"]:
        from meltscope.model.annotation.set_files import read_set_files  # It imports SciPy.

        return read_set_files(paths, self.dataset.limits)


def _named(result: Result, sets: list["Collection"]) -> Result:
    return replace(result, fits=with_uploaded_names(result.fits, sets))
