"""A data set with its runs as one zip file, to move it to another server.

An archive is an upload like any other, so only known members are unpacked and every record is
built anew. Tasks stay behind: their records name functions to call.
"""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from meltscope.app.store import storage
from meltscope.app.store.analysis import FINISHED, Analysis
from meltscope.app.store.dataset import Dataset, is_file_name, summary_of
from meltscope.app.store.limits import in_words
from meltscope.app.store.stored import Stored, checked_name, design_record
from meltscope.app.store.workspace import Workspace
from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading

SUFFIX = ".meltscope"
_ID = "[0-9a-f]{24}"
_MEMBER = re.compile(
    rf"record\.json|uploads/(?P<upload>.+)|experiments/{_ID}\.zip"
    rf"|runs/{_ID}/(record\.json|result\.zip)"
)
_LARGEST_RECORD = 20_000_000
_MOST_MEMBERS = 10_000
_CHUNK = 1 << 20


def exported(dataset: Dataset) -> Iterator[bytes]:
    """The archive in pieces. Nothing is written to disk, so a full one does not stop it."""
    sink = _Sink()
    with zipfile.ZipFile(sink, "w") as archive:
        for path in sorted(dataset.path.rglob("[!.]*")):
            name = path.relative_to(dataset.path).as_posix()
            if _is_member(name):
                with path.open("rb") as file, archive.open(name, "w", force_zip64=True) as member:
                    while chunk := file.read(_CHUNK):
                        member.write(chunk)
                        yield sink.take()
    yield sink.take()


def imported(workspace: Workspace, stream: IO[bytes]) -> Dataset:
    """The data set gets a new ID, so importing never overwrites anything."""
    path = workspace.new_dataset_path()
    with storage.creating_folder(path) as scratch:
        packed = scratch / "packed"
        with packed.open("wb") as file:
            shutil.copyfileobj(stream, file, _CHUNK)
        try:
            _unpack(packed, scratch, workspace)
            packed.unlink()
            _rebuild_dataset(Dataset(scratch))
        except Exception as error:  # Damage can surface as almost any error.
            explained = isinstance(error, InputError) and not isinstance(error, storage.NotFound)
            if explained or storage.is_full_disk(error):
                raise
            raise InputError(
                "This is not a data set exported by Meltscope, or it is damaged."
            ) from error
    return Dataset(path)


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _is_member(name: str) -> bool:
    match = _MEMBER.fullmatch(name)
    return match is not None and (not match["upload"] or is_file_name(match["upload"]))


def _unpack(packed: Path, folder: Path, workspace: Workspace) -> None:
    allowed = workspace.limits.archive_bytes
    with zipfile.ZipFile(packed) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        _require(len(members) <= _MOST_MEMBERS and all(_is_member(m.filename) for m in members))
        if (size := sum(member.file_size for member in members)) > allowed:
            raise InputError(f"This unpacks to {in_words(size)}; the limit is {in_words(allowed)}.")
        workspace.check_room(size)
        archive.extractall(folder, members)
    for name in ("uploads", "experiments"):
        (folder / name).mkdir(exist_ok=True)
    for path in [*folder.glob("record.json"), *folder.glob("runs/*/record.json")]:
        _require(path.stat().st_size <= _LARGEST_RECORD)
    for path in [*folder.glob("experiments/*.zip"), *folder.glob("runs/*/result.zip")]:
        if (size := _size_in_memory(path)) > 4 * allowed:
            raise InputError(f"These tables need {in_words(size)} of memory, too much for here.")


def _size_in_memory(path: Path) -> int:
    """From the tables' own metadata, before any is loaded."""
    size = 0
    with zipfile.ZipFile(path) as bundle:
        for member in bundle.infolist():
            _require(member.compress_type == zipfile.ZIP_STORED)
            if member.filename.endswith(".parquet"):
                table = pq.read_metadata(pa.BufferReader(bundle.read(member)))
                size += 8 * table.num_rows * table.num_columns
                size += sum(table.row_group(i).total_byte_size for i in range(table.num_row_groups))
    return size


def _rebuild_dataset(dataset: Dataset) -> None:
    record = _shared_fields(dataset)
    _require(record["experiment"] is None or storage.is_id(record["experiment"]))
    record |= {
        "simulated": dataset.simulated,
        "problem": dataset.problem and str(dataset.problem),
        "summary": summary_of(dataset.experiment) if dataset.ready else {},
    }
    storage.write_record(dataset.path / "record.json", record)
    for path in dataset.path.glob("runs/*"):
        _rebuild_analysis(Analysis(path))


def _rebuild_analysis(analysis: Analysis) -> None:
    """A run that was unfinished arrives as cancelled, to be run again with one click."""
    given, record = analysis.record, _shared_fields(analysis)
    _require(storage.is_id(record["experiment"]))
    _require(analysis.result is not None or given["state"] != "done")
    record |= {
        "files": [str(name) for name in given["files"]],
        "options": asdict(analysis.options),
        "points": len(analysis.experiment.measurements),
        "state": given["state"] if given["state"] in FINISHED else "cancelled",
        "error": given.get("error") and str(given["error"]),
        "submitted": record["created"],
    }
    storage.write_record(analysis.path / "record.json", record)


def _shared_fields(item: Stored) -> dict[str, Any]:
    Reading(**item.choices)  # Raises if they are not valid.
    return {
        "name": checked_name(item.name),
        "created": item.created.timestamp(),
        "experiment": item.record["experiment"],
        "design": design_record(item.design),
        "choices": item.choices,
    }


def _require(condition: bool) -> None:
    if not condition:
        raise zipfile.BadZipFile
