"""Delimited text. Arrow parses a table whose every line is one full row; Python parses the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import squeezed
from meltscope.model.read.files.limits import LIMITS, InputLimits
from meltscope.model.read.files.numbers import is_number
from meltscope.model.read.files.sheet import (
    HEAD_ROWS,
    NotATable,
    Row,
    Sheet,
    find_header,
    to_columns,
)

_LINES_IN_A_CELL = 50
_DOCUMENTS = (b"%PDF", b"{\\rtf", b"<?xml", b"<!DOCTYPE", b"<html")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_HEADER = re.compile(r"index|id|(protein|gene|accession|description|sequence|peptide)[a-z]*")
csv.field_size_limit(LIMITS.line_bytes)


class LineCount:
    """Refuses too many lines, or too long or wide a line, as the chunks of a file pass by."""

    def __init__(self, name: str, limits: InputLimits) -> None:
        self.name, self.limits = name, limits
        self.lines = self.open_line = 0

    def add(self, chunk: bytes) -> None:
        last_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        self.open_line = self.open_line + len(chunk) if last_end < 0 else len(chunk) - last_end
        lines = chunk.count(b"\n") or chunk.count(b"\r")
        self.lines += lines
        if lines * self.limits.columns < len(chunk):
            separators = max(map(chunk.count, (b",", b";", b"\t")))
            self.limits.check("columns", separators // (lines + 1), self.name)
        self.limits.check("line_bytes", self.open_line, self.name)
        self.limits.check("rows", self.lines, self.name)


def text_sheet(name: str, content: bytes, limits: InputLimits) -> Sheet:
    if not content:
        raise InputError(f"{name} is empty.")
    content = decoded(content).encode()
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    start = content[: limits.line_bytes]
    _check_is_text(name, start)
    separator, width = _separator(start.decode(errors="ignore").split("\n", HEAD_ROWS)[:HEAD_ROWS])
    limits.check("columns", width, name)
    head = list(islice(_rows(name, content, separator, width, limits), HEAD_ROWS))
    if not any(cell.strip() for row in head for cell in row):
        raise InputError(f"{name} is empty.")
    at = find_header(head)
    below = [row for row in head[at + 1 :] if any(row)]
    if all(len(row) == len(head[at]) + 1 for row in below) and _have_row_names(head[at], below):
        head[at].insert(0, "")
    width = len(head[at])
    rows = partial(_rows, name, content, separator, width, limits)
    return Sheet(name, head, at, partial(_fetch, name, content, separator, width, rows))


def decoded(content: bytes) -> str:
    encodings = ["utf-8", "cp1252", "latin-1"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def _check_is_text(name: str, start: bytes) -> None:
    """A table with a stray byte in it must not be set aside as if it were a picture."""
    first_line = start.partition(b"\n")[0]
    has_header = not _CONTROL.search(first_line) and len(re.findall(rb"[,;\t]", first_line)) > 1
    if start.startswith(_DOCUMENTS) or (b"\0" in start and not has_header):
        raise NotATable(name)
    if (at := start.find(b"\0")) >= 0:
        row = start.count(b"\n", 0, at) + 1
        raise InputError(f"{name}, row {row}: there is a NUL character. Save the file again.")


def _have_row_names(header: Row, rows: list[Row]) -> bool:
    """R writes no header above its row names, which are never the same twice.

    The spare cell is at the other end if moving the header puts names such as Gene above numbers.
    """
    if not any(row[-1].strip() for row in rows) or not len({r[0] for r in rows}) == len(rows) > 1:
        return False
    texts = [at for at, cell in enumerate(header) if _TEXT_HEADER.fullmatch(squeezed(cell))]
    in_place, moved = (sum(is_number(rows[0][at + by]) for at in texts) for by in (0, 1))
    return moved <= in_place


def _separator(lines: list[str]) -> tuple[str, int]:
    """The character that splits the most lines into the same, large number of cells."""
    lines = [re.sub(r'"[^"\t]*"', "q", line) for line in lines]
    for candidates in ("\t;,", "|", " "):
        splits = Counter((mark, line.count(mark)) for mark in candidates for line in lines)
        mark, count = max(splits, key=lambda split: splits[split] * split[1])
        if count and 4 * sum(mark in line for line in lines) >= sum(map(bool, lines)):
            return mark, count + 1
    return ",", 1


def _rows(
    name: str, content: bytes, separator: str, width: int, limits: InputLimits
) -> Iterator[Row]:
    """A quote that is never closed is part of its cell, and does not swallow the next rows."""
    stream = io.BytesIO(content)
    for raw in stream:
        line = raw.decode().removesuffix("\n")
        limits.check("columns", line.count(separator) + 1, name)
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
    name: str,
    content: bytes,
    separator: str,
    width: int,
    rows: Callable[[], Iterator[Row]],
    skip: int,
    positions: list[int],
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
    return to_columns(_within_header(name, rows(), width, skip, content), positions)


def _within_header(
    name: str, rows: Iterator[Row], width: int, skip: int, content: bytes
) -> Iterator[Row]:
    """A short row ends in empty cells, but a long one has moved its values to other columns."""
    before = last = number = 0
    for number, row in enumerate(islice(rows, skip, None), skip + 1):
        if len(row) > width and (before == width or any(map(str.strip, row[width:]))):
            remedy = (
                "The rows have one more cell than the header. Add the missing name to the header."
                if number == skip + 1 and len(row) == len(next(rows, [])) == width + 1
                else "Put quotes around any cell that holds the separator, or save the file again."
            )
            raise InputError(
                f"{name}, row {number}: there are {len(row)} cells under a header of {width}. "
                + remedy
            )
        before, last = last, len(row)
        yield row[:width]
    if 1 < last < width <= before and not content.endswith(b"\n"):
        raise InputError(
            f"{name}, row {number}: the file ends after {last} of this row's {width} cells. "
            "It seems to be cut off; copy or export it again."
        )
