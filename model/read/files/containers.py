"""Open files by what they hold, not by their extension."""

import bz2
import gzip
import io
import lzma
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from meltscope.model.core.errors import InputError
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.files.sheet import HEAD_ROWS, NotATable, Sheet
from meltscope.model.read.files.text import LineCount, decoded, text_sheet
from meltscope.model.read.files.workbook import check_packed_size, workbook_sheets

_PACKINGS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_OTHER_CONTAINERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"RDX", b"X\n\0\0\0")
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Opened:
    """set_aside: for each file that is no table, by name, a sentence that says so."""

    sheets: list[Sheet]
    set_aside: dict[str, str] = field(default_factory=dict)


def open_files(files: Sequence[Path], limits: InputLimits) -> Opened:
    """At least one of the files must be a table."""
    if len({path.resolve() for path in files}) < len(files):
        raise InputError("The same file is given twice.")
    size, sheets, set_aside = 0, [], {}
    for path, name in zip(files, distinct_names(files), strict=True):
        try:
            with _explaining_damage(name):
                opener = _opener(path)
                size = _add_size(size, path, opener, limits)
                with opener(path, "rb") as file:
                    sheets += _sheets(name, file.read(), limits)
        except NotATable as error:
            set_aside[name] = str(error)
    if not sheets:
        raise InputError(next(iter(set_aside.values()), "No file is given."))
    return Opened(sheets, set_aside)


def distinct_names(files: Sequence[Path]) -> list[str]:
    """Files with the same name are named after as many of their folders as tell them apart."""
    # Unlike `resolve`, this keeps a link's own name.
    paths = [Path(os.path.normpath(path.absolute())) for path in files]
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path.parts)

    def name(path: Path) -> str:
        rivals, depth = namesakes[path.name], 1
        while len({parts[-depth:] for parts in rivals}) < len(rivals):
            depth += 1
        return " ".join(path.parts[-depth:])

    return list(map(name, paths))


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    """Each format's library has errors of its own for a damaged file, and none documents all."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.") from None
    except Exception as error:
        raise InputError(
            f"{name} is damaged, cut off or locked with a password. Copy or export it again."
        ) from error


def open_text(path: Path, limits: InputLimits) -> str:
    """For a file whose lines need not be the rows of a table."""
    with _explaining_damage(path.name):
        return decoded(_unpacked(path, limits))


def open_table(path: Path, limits: InputLimits) -> Sheet:
    """The file's first table."""
    with _explaining_damage(path.name):
        return _sheets(path.name, _unpacked(path, limits), limits)[0]


def _unpacked(path: Path, limits: InputLimits) -> bytes:
    opener = _opener(path)
    with opener(path, "rb") as file:
        content: bytes = file.read(limits.unpacked_bytes + 1)
    limits.check("unpacked_bytes", len(content), path.name)
    return content


def _opener(path: Path) -> Callable[..., Any]:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener for mark, opener in _PACKINGS.items() if start.startswith(mark)), open)


def _add_size(size: int, path: Path, opener: Callable[..., Any], limits: InputLimits) -> int:
    """A file is first unpacked into nothing, so that a refusal needs no memory."""
    where, advice = f"With {path.name}, the input" if size else path.name, "Export fewer columns."
    if opener is open:
        limits.check("unpacked_bytes", size + path.stat().st_size, where, advice)
    with opener(path, "rb") as file:
        chunk = file.read(_CHUNK_BYTES)
        lines = None if chunk.startswith(_OTHER_CONTAINERS) else LineCount(path.name, limits)
        while chunk:
            size += len(chunk)
            limits.check("unpacked_bytes", size, where, advice)
            if lines:
                lines.add(chunk)
            chunk = file.read(_CHUNK_BYTES)
    return size


def _sheets(name: str, content: bytes, limits: InputLimits) -> list[Sheet]:
    if content.startswith(b"PK\x03\x04"):
        check_packed_size(name, content, limits)
        return workbook_sheets(name, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return workbook_sheets(name, content)
    if content.startswith(b"PAR1"):
        return [_parquet_sheet(name, content, limits)]
    if content.startswith((b"RDX2\n", b"RDX3\n", b"X\n\0\0\0")):
        return _r_sheets(name, content, limits)
    return [text_sheet(name, content, limits)]


def _parquet_sheet(name: str, content: bytes, limits: InputLimits) -> Sheet:
    schema = pyarrow.parquet.read_schema(pa.BufferReader(content))
    names = [each.name for each in schema if not pa.types.is_nested(each.type)]
    # As dictionaries, a long text that fills a column is unpacked once and not for every row.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    limits.check("rows", file.metadata.num_rows, name)
    limits.check("columns", len(names), name)
    limits.check("unpacked_bytes", sum(group.total_byte_size for group in groups), name)
    start = next(file.iter_batches(HEAD_ROWS, columns=names), None)

    def fetch(skip: int, positions: list[int]) -> list[pa.ChunkedArray]:
        limits.check("values", file.metadata.num_rows * len(positions), name)
        with _explaining_damage(name):
            return file.read([names[position] for position in positions]).slice(skip - 1).columns

    rows = [] if start is None else [list(row.values()) for row in start.to_pylist()]
    return Sheet(name, _head(names, rows), 0, fetch)


def _r_sheets(name: str, content: bytes, limits: InputLimits) -> list[Sheet]:
    import rdata  # It takes a second to import.

    limits.check("workbook_bytes", len(content), name, "Write it out as CSV.")
    with warnings.catch_warnings(action="ignore"):
        found = rdata.conversion.convert(rdata.parser.parse_file(io.BytesIO(content)))
    frames = list(_frames_in(found, ""))
    if not frames:
        raise InputError(f"{name} holds no data frame.")
    several = len(frames) > 1
    return [
        frame_sheet(f"{name} [{key}]" if several else name, frame, limits, several)
        for key, frame in frames
    ]


def _frames_in(item: object, key: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Also those in lists, as the TPP package keeps its experiments."""
    if isinstance(item, pd.DataFrame):
        yield key, item
    elif isinstance(item, dict):
        for name, member in item.items():
            yield from _frames_in(member, str(name))
    elif isinstance(item, list):
        for number, member in enumerate(item, 1):
            yield from _frames_in(member, f"{key} {number}".strip())


def frame_sheet(
    name: str, frame: pd.DataFrame, limits: InputLimits, optional: bool = False
) -> Sheet:
    limits.check("rows", len(frame), name)
    limits.check("columns", frame.shape[1], name)
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)

    def fetch(skip: int, positions: list[int]) -> list[pa.ChunkedArray]:
        columns = (frame.iloc[skip - 1 :, position] for position in positions)
        typed = (column.astype("str") if column.dtype == object else column for column in columns)
        return [pa.table({"cells": pa.array(column)})["cells"] for column in typed]

    start = frame.head(HEAD_ROWS).astype(object)
    rows = start.where(start.notna(), None).to_numpy().tolist()
    return Sheet(name, _head(list(frame.columns), rows), 0, fetch, optional)


def _head(names: list[Any], rows: list[list[Any]]) -> list[list[str]]:
    return [["" if cell is None else str(cell) for cell in row] for row in [names, *rows]]
