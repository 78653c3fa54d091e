"""What data sets, runs and tasks have in common: a folder with a record."""

import json
import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd

from meltscope.app.store import storage
from meltscope.model.core.errors import InputError

LONGEST_NAME = 200
_updating = threading.RLock()

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stored:
    """Properties read the disk, so an instance never goes stale."""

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
            try:
                created[cls(path)] = cls(path).created
            except storage.NotFound:  # Deleted while we were listing.
                continue
            except json.JSONDecodeError:
                log.warning("%s is left out: its record is damaged. Restore it.", path)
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

    @property
    def design(self) -> pd.DataFrame | None:
        """The design that the files were read with, unless it was guessed."""
        design = self.record["design"]
        return None if design is None else pd.DataFrame(**design)

    @property
    def choices(self) -> dict[str, Any]:
        """The fields of `Reading` that the files were read with."""
        return dict(self.record["choices"])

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


def design_record(design: pd.DataFrame | None) -> Any:
    return None if design is None else json.loads(design.to_json(orient="split", index=False))
