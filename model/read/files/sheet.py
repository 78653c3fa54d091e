"""One table of a file, whatever its container. Only the columns asked for are ever loaded."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import pyarrow as pa

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import quoted, squeezed
from meltscope.model.read.files.numbers import is_number

HEAD_ROWS = 100
Row = list[str]
# (rows to skip, positions of the columns) -> their cells, one for every row, empty rows included.
Fetch = Callable[[int, list[int]], list[pa.ChunkedArray]]


class NotATable(InputError):
    """A file that holds no table at all, such as a PDF. Beside others, it is set aside."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not a table (delimited text, xlsx, Parquet or RData).")


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    head: list[Row]
    header_at: int
    fetch: Fetch
    optional: bool = False  # One of several in a workbook, so perhaps only a page of notes.

    @cached_property
    def header(self) -> list[str]:
        """Unique names: a repeated one is numbered, and a missing one is its position."""
        seen: Counter[str] = Counter()
        names = []
        for position, cell in enumerate(self.head[self.header_at]):
            name = " ".join(cell.split()) or f"(column {position + 1})"
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.header)}

    @cached_property
    def _squeezed(self) -> list[str]:
        return [squeezed(cell) for cell in self.head[self.header_at]]

    @property
    def first_row(self) -> int:
        """The number of the row under the header, as a spreadsheet shows it."""
        return self.header_at + 2

    def find(self, *patterns: str) -> str | None:
        """The column that fits the earliest pattern, ignoring case, spaces and punctuation."""
        for pattern in map(re.compile, patterns):
            for name, key in zip(self.header, self._squeezed, strict=True):
                if key and pattern.fullmatch(key):
                    return name
        return None

    def named(self, name: str) -> str | None:
        return name if name in self.positions else self.find(re.escape(squeezed(name)))

    def has_name(self, column: str) -> bool:
        return bool(self.head[self.header_at][self.positions[column]].strip())

    def require_single(self, column: str) -> None:
        if f"{column} (2)" in self.positions:
            raise InputError(f"{self.name} has two columns named {quoted(column)}. Rename one.")

    def sample(self, column: str) -> list[str]:
        """The column's first cells that are not empty."""
        position = self.positions[column]
        cells = (row[position] for row in self.head[self.header_at + 1 :] if position < len(row))
        return [cell.strip() for cell in cells if cell.strip()]

    def without_cells(self) -> "Sheet":
        """The name and the header, which do not keep the file in memory."""
        return replace(self, fetch=lambda skip, positions: [])

    def load(self, columns: Iterable[str]) -> dict[str, pa.ChunkedArray]:
        names = list(dict.fromkeys(columns))
        cells = self.fetch(self.header_at + 1, [self.positions[name] for name in names])
        return dict(zip(names, cells, strict=True))


def find_header(head: Sequence[Row]) -> int:
    """Titles and comments above a table fill fewer cells than its header does."""
    filled = {i: sum(bool(cell.strip()) for cell in row) for i, row in enumerate(head)}
    most = max(filled.values())
    first, *later = (i for i, count in filled.items() if count >= 0.6 * most)
    for i in later:
        if filled[i] <= filled[first] or any(map(is_number, head[i])):
            break
        first = i
    return first


def to_columns(rows: Iterable[Row], positions: list[int]) -> list[pa.ChunkedArray]:
    """A few thousand rows at a time, because Python's strings take ten times the memory."""
    rows, chunks = iter(rows), []
    while batch := list(islice(rows, 4000)):
        columns = ([row[i] if i < len(row) else "" for row in batch] for i in positions)
        chunks.append([pa.array(column, pa.string()) for column in columns])
    return [pa.chunked_array([c[i] for c in chunks], pa.string()) for i in range(len(positions))]
