"""How things are kept on disk: versioned JSON and Parquet, replaced atomically, never pickled."""

import errno
import json
import os
import re
import secrets
import shutil
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from cachetools import LRUCache, cached

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result

FORMAT = 1
DISK_FULL = "The disk is full. Delete data sets or runs that you no longer need, then try again."
_UNFINISHED = ".unfinished-"
_RECORD = "record.json"
_CACHE_BYTES = 1_200_000_000


class NotFound(InputError):
    """A data set, run or task that does not exist, or no longer does."""

    def __str__(self) -> str:
        return "This data set or run does not exist. It may have been deleted."


def new_id() -> str:
    return secrets.token_hex(12)


def is_id(text: object) -> bool:
    """IDs arrive in URLs and become folder names, so nothing else may pass for one."""
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{24}", text) is not None


def scratch_path(folder: Path) -> Path:
    """A name that listings ignore and `sweep` removes."""
    return folder / f"{_UNFINISHED}{new_id()}"


def is_full_disk(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def explaining_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            raise InputError(DISK_FULL) from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Readers see the old file or the whole new one, whenever the writer dies."""
    scratch = scratch_path(path.parent)
    try:
        with explaining_full_disk():
            with scratch.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """The folder appears with all its content or not at all."""
    scratch = scratch_path(path.parent)
    try:
        with explaining_full_disk():
            path.parent.mkdir(exist_ok=True)
            scratch.mkdir()
            yield scratch
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """The folder vanishes at once, even if emptying it is interrupted."""
    shutil.rmtree(path.rename(scratch_path(path.parent)), ignore_errors=True)


def sweep(folder: Path) -> None:
    """Remove what killed writers left behind."""
    for path in list(folder.rglob(f"{_UNFINISHED}*")):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def write_record(path: Path, record: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(_encode(record))


def read_record(path: Path) -> dict[str, Any]:
    try:
        return _decode(path.read_bytes())
    except FileNotFoundError:
        raise NotFound from None


def _encode(record: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **record}, indent=1).encode()


def _decode(content: bytes) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(content)
    if (found := record.pop("format")) != FORMAT:
        raise InputError(
            f"This was stored in format {found!r}, and this Meltscope reads format {FORMAT}. "
            "Upgrade Meltscope to open it."
        )
    return record


def write_tables(path: Path, value: Experiment | Result) -> None:
    """One zip file: a Parquet member per table, and the other fields as JSON."""
    record = {}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as bundle:
        for field in fields(value):
            item = getattr(value, field.name)
            if isinstance(item, pd.DataFrame):
                bundle.writestr(f"{field.name}.parquet", item.to_parquet())
            else:
                record[field.name] = asdict(item) if isinstance(item, Options) else item
        bundle.writestr(_RECORD, _encode(record))


def _identity(path: Path, kind: type) -> tuple[int, int, int]:
    """The same for links to one file, and new when a file is replaced."""
    try:
        status = path.stat()
    except FileNotFoundError:
        raise NotFound from None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _weight(value: Experiment | Result) -> int:
    """Bytes, bounded so that the cache holds from 4 large to 16 small values."""
    tables = [item for item in vars(value).values() if isinstance(item, pd.DataFrame)]
    size = sum(int(table.memory_usage().sum()) for table in tables)
    return min(max(size, _CACHE_BYTES // 16), _CACHE_BYTES // 4)


@cached(LRUCache(_CACHE_BYTES, _weight), key=_identity, condition=threading.Condition())
def read_tables(path: Path, kind: type) -> Any:
    """The result is shared between requests: copy a table before changing it."""
    with zipfile.ZipFile(path) as bundle:
        record = _decode(bundle.read(_RECORD))
        values = {key: tuple(x) if isinstance(x, list) else x for key, x in record.items()}
        for name in bundle.namelist():
            if name != _RECORD:
                values[Path(name).stem] = pd.read_parquet(pa.BufferReader(bundle.read(name)))
    if kind is Result:
        values["options"] = Options(**record["options"])
    return kind(**values)
