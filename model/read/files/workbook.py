"""Excel workbooks: every visible worksheet with something on it is a sheet."""

import io
import re
import zipfile
from functools import partial
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from meltscope.model.core.errors import InputError
from meltscope.model.read.files.limits import InputLimits
from meltscope.model.read.files.sheet import (
    HEAD_ROWS,
    NotATable,
    Row,
    Sheet,
    find_header,
    to_columns,
)

_BYTES_PER_CELL = 20


def check_packed_size(name: str, content: bytes, limits: InputLimits) -> None:
    """The reader allocates a full rectangle, so one far cell costs as much as a filled sheet."""
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        if "xl/workbook.xml" not in package.namelist():
            if {"word/document.xml", "ppt/presentation.xml"} & set(package.namelist()):
                raise NotATable(name)
            raise InputError(f"{name} is a zip archive. Unpack it, and give the tables in it.")
        size = sum(member.file_size for member in package.infolist())
        limits.check("workbook_bytes", size, name, "Save it as CSV.")
        for member in package.namelist():
            xml = package.read(member)
            places = rb"""\sr\s*=\s*["']"""
            letters = set(re.findall(places + rb"([A-Za-z]+)\d", xml))
            width = max((_column_number(each.upper()) for each in letters), default=0)
            height = max(map(int, set(re.findall(places + rb"[A-Za-z]*(\d+)", xml))), default=0)
            advice = "Clear any cells far from the table, or save it as CSV."
            limits.check("workbook_bytes", width * height * _BYTES_PER_CELL, name, advice)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def workbook_sheets(name: str, content: bytes) -> list[Sheet]:
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        shown = [p.name for p in workbook.sheets_metadata if p.visible == SheetVisibleEnum.Visible]
        opened = (workbook.get_sheet_by_name(title, load_merged_cells=False) for title in shown)
        pages = {page.name: page.to_python(skip_empty_area=False) for page in opened}
    pages = {title: rows for title, rows in pages.items() if any(map(any, rows))}
    if not pages:
        raise InputError(f"{name} is empty.")
    sheets, several = [], len(pages) > 1
    for title, rows in pages.items():
        head = list(map(_texts, rows[:HEAD_ROWS]))
        label = f"{name} [{title}]" if several else name
        sheets.append(Sheet(label, head, find_header(head), partial(_fetch, rows), several))
    return sheets


def _fetch(rows: list[list[Any]], skip: int, positions: list[int]) -> list[pa.ChunkedArray]:
    """A column of numbers stays numbers: as text, 1.234 could be mistaken for a thousand."""
    columns = []
    for position in positions:
        cells = [row[position] for row in rows[skip:]]
        if all(type(cell) in (float, int) or cell == "" for cell in cells):
            numbers = [None if cell == "" else float(cell) for cell in cells]
            columns.append(pa.chunked_array([numbers], pa.float64()))
        else:
            columns += to_columns(([text] for text in _texts(cells)), [0])
    return columns


def _texts(cells: list[Any]) -> Row:
    return [str(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in cells]
