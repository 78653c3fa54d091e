"""Delimited text. Arrow parses a table whose every line is one full row; Python parses the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from meltscope.model.core.errors import InputError
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.files.sheet import HEAD_ROWS, Row, Sheet, find_header, to_columns

_LONGEST_LINE = 4_000_000
_LINES_IN_A_CELL = 50
csv.field_size_limit(_LONGEST_LINE)


def text_sheet(name: str, content: bytes, limits: InputLimits) -> Sheet:
    limits.check("rows", content.count(b"\n") or content.count(b"\r"), name)
    if not content:
        raise InputError(f"{name} is empty.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    content = (text or "").encode()
    del text
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    start = content[:_LONGEST_LINE]
    if b"\0" in start or (len(start) == _LONGEST_LINE and b"\n" not in start):
        raise InputError(
            f"{name} is not a table. Give delimited text (gzipped or not), xlsx, Parquet or RData."
        )
    separator, width = _separator(start.decode(errors="ignore").split("\n", HEAD_ROWS)[:HEAD_ROWS])
    limits.check("columns", width, name)
    head = list(islice(_rows(content, separator, width), HEAD_ROWS))
    if not any(cell.strip() for row in head for cell in row):
        raise InputError(f"{name} is empty.")
    at = find_header(head)
    below = [row for row in head[at + 1 :] if any(row)]
    if all(len(row) == len(head[at]) + 1 for row in below) and _are_row_names(below):
        head[at].insert(0, "")
    limits.check("columns", len(head[at]), name)
    return Sheet(name, head, at, partial(_fetch, name, content, separator, len(head[at])))


def _are_row_names(rows: list[Row]) -> bool:
    """R writes no header above its row names, which are never the same twice."""
    last_is_filled = any(row[-1].strip() for row in rows)
    return last_is_filled and len({row[0] for row in rows}) == len(rows) > 1


def _separator(lines: list[str]) -> tuple[str, int]:
    """The character that splits the most lines into the same, large number of cells."""
    lines = [re.sub(r'"[^"\t]*"', "q", line) for line in lines]
    for candidates in ("\t;,", "|", " "):
        splits = Counter((mark, line.count(mark)) for mark in candidates for line in lines)
        mark, count = max(splits, key=lambda split: splits[split] * split[1])
        if count and 4 * sum(mark in line for line in lines) >= sum(map(bool, lines)):
            return mark, count + 1
    return ",", 1


def _rows(content: bytes, separator: str, width: int) -> Iterator[Row]:
    """A quote that is never closed is part of its cell, and does not swallow the next rows."""
    stream = io.BytesIO(content)
    for raw in stream:
        line = raw.decode().removesuffix("\n")
        row = _unquoted(line, separator) if '"' in line else None
        if row is None and '"' in line:
            position = stream.tell()
            row = _over_several_lines(line, stream, separator, width)
            if row is None:
                stream.seek(position)
        yield row or line.split(separator)


def _unquoted(text: str, separator: str) -> Row | None:
    text = re.sub(f'(?<=") +(?={re.escape(separator)}|$)', "", text) if '" ' in text else text
    try:
        return next(csv.reader([text], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


def _over_several_lines(text: str, stream: io.BytesIO, separator: str, width: int) -> Row | None:
    is_full = text.count(separator) + 1 >= width
    for raw in islice(stream, _LINES_IN_A_CELL):
        line = raw.decode().removesuffix("\n")
        if is_full and line.count(separator) + 1 >= width:
            break
        text += "\n" + line
        if '"' in line and (row := _unquoted(text, separator)):
            return row
    return None


def _fetch(
    name: str, content: bytes, separator: str, width: int, skip: int, positions: list[int]
) -> list[pa.ChunkedArray]:
    names = [str(position) for position in positions]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, skip_rows=skip, column_names=list(map(str, range(width)))
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                include_columns=names, column_types=dict.fromkeys(names, pa.string())
            ),
        )
        lines = content.count(b"\n") + (not content.endswith(b"\n"))
        if skip + len(table) == lines and f'{separator} "'.encode() not in content[:100_000]:
            return table.columns
    rows = _within_header(name, _rows(content, separator, width), width, skip, content)
    return to_columns(rows, positions)


def _within_header(
    name: str, rows: Iterator[Row], width: int, skip: int, content: bytes
) -> Iterator[Row]:
    """A short row ends in empty cells, but a long one has moved its values to other columns."""
    before = last = number = 0
    for number, row in enumerate(islice(rows, skip, None), skip + 1):
        if len(row) > width and (before == width or any(map(str.strip, row[width:]))):
            raise InputError(
                f"{name}, row {number}: there are {len(row)} cells under a header of {width}. "
                "Put quotes around any cell that holds the separator, or save the file again."
            )
        before, last = last, len(row)
        yield row
    if 1 < last < width <= before and not content.endswith(b"\n"):
        raise InputError(
            f"{name}, row {number}: the file ends after {last} of this row's {width} cells. "
            "It seems to be cut off; copy or export it again."
        )
