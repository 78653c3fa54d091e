"""What projects, data sets, analyses and tasks have in common: a folder with a record."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast
from weakref import WeakValueDictionary

import pandas as pd

from meltscope.app.store import formats, storage
from meltscope.model.core.errors import InputError
from meltscope.model.stored import encoding
from meltscope.model.stored.records import Named, Record

LONGEST_NAME = 200

SomeNamed = TypeVar("SomeNamed", bound=Named)
SomeRecord = TypeVar("SomeRecord", bound=Record)

# One server owns a workspace and only its threads change records, so thread locks are enough.
_locks: "WeakValueDictionary[Path, threading.RLock]" = WeakValueDictionary()
_finding_lock = threading.Lock()


@dataclass(frozen=True)
class Stored(Generic[SomeNamed]):
    """Properties read the disk, so an instance never goes stale."""

    schema: ClassVar[type[Named]]
    path: Path

    @classmethod
    def create(cls, path: Path, record: SomeNamed, folders: Sequence[str] = ()) -> Self:
        with storage.creating_folder(path) as scratch:
            formats.write_record(scratch / encoding.RECORD, record)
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
        """Newest first, and without those that cannot be read, so that they harm no other."""
        created = {}
        for item in cls.in_folder(parent):
            with suppress(formats.Unreadable, storage.NotFound):  # Or deleted meanwhile.
                item.check()
                created[item] = item.created
        return sorted(created, key=created.__getitem__, reverse=True)

    @classmethod
    def in_folder(cls, parent: Path) -> list[Self]:
        return [cls(path) for path in sorted(parent.glob("*/")) if storage.is_id(path.name)]

    def check(self) -> None:
        """Raise Unreadable if a file is seen to be so without loading any table."""
        for path in self._bundles():
            formats.check_bundle(path)

    def _bundles(self) -> list[Path]:
        """The bundles that its record refers to."""
        raise NotImplementedError

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def record(self) -> SomeNamed:
        return cast(SomeNamed, formats.read_record(self.path / encoding.RECORD, self.schema))

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def created(self) -> datetime:
        return datetime.fromtimestamp(self.record.created).astimezone()

    def update(self, **changes: Any) -> None:
        """Set these fields of the record, and keep the others as they are at that moment."""
        with self._locked():
            formats.write_record(self.path / encoding.RECORD, replace(self.record, **changes))

    def rename(self, name: str) -> None:
        self.update(name=checked_name(name))

    def delete(self) -> None:
        """The queue notices, and stops any work on it."""
        storage.remove_folder(self.path)

    def _locked(self) -> AbstractContextManager[Any]:
        return lock_of(self.path)


class FromFiles(Stored[SomeRecord]):
    @property
    def design(self) -> pd.DataFrame | None:
        """The design that the files were read with, unless it was guessed."""
        design = self.record.design
        return None if design is None else design.frame()

    @property
    def choices(self) -> dict[str, Any]:
        """The fields of `Reading` that the files were read with."""
        return self.record.choices


def lock_of(path: Path) -> AbstractContextManager[Any]:
    with _finding_lock:
        return _locks.setdefault(path, threading.RLock())


def checked_name(name: str) -> str:
    if not name.strip():
        raise InputError("A name cannot be empty.")
    return " ".join(name.split())[:LONGEST_NAME]
