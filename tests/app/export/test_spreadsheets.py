"""CSV and xlsx, read back by other libraries than those that wrote them."""

import csv
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from meltscope.app.assays.melting_words import TABLES
from meltscope.app.export import spreadsheets, tables
from meltscope.model import api

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", " =1", "\t=1"]
MISREAD = ["SEPT2", "MARCH1", "Oct4", "2-Sep", "1-2", "007", "1.10", "2310009E13", "+ATP", "TRUE"]
HARMLESS = ["HDAC1", "MAPK1", "DECR1", "1", "10 µM", 'a "b", c', "line\nbreak"]


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = {
        x: book.get_sheet_by_name(x, load_merged_cells=False).to_python() for x in book.sheet_names
    }
    return {name: pd.DataFrame(own[1:], columns=own[0]) for name, own in rows.items()}


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize(
    ("write", "guarded"),
    [
        (spreadsheets.csv_for_spreadsheets, FORMULAS + MISREAD),
        (spreadsheets.csv_for_scripts, FORMULAS),
    ],
)
def test_csv_guards_only_the_names_that_need_it(write, guarded, dtype):
    names = FORMULAS + MISREAD + HARMLESS
    table = pd.DataFrame({"=name": pd.Series(names, dtype=dtype), "shift": -1.5})
    expected = [["'" * (name in guarded) + name, "-1.5"] for name in names]
    assert cells(write(table)) == [["'=name", "shift"], *expected]


def test_csv_keeps_numbers_exact_and_flags_readable():
    flags = pd.array([True, False, None], dtype="boolean")
    table = pd.DataFrame({"p": [1 / 3, 1e-300, np.nan], "outlier": flags})
    _, *rows = cells(spreadsheets.csv_for_scripts(table))
    assert [float(row[0]) for row in rows[:2]] == [1 / 3, 1e-300]
    assert [row[1] for row in rows] == ["True", "False", ""]
    assert rows[2][0] == ""


@given(st.lists(st.text("=+-@{}<>&'\"_x01eµ漢", min_size=1), max_size=5))
def test_xlsx_keeps_every_name_exact_and_holds_no_formula(drawn):
    names = [*drawn, "=1+1", "{=1}", "<r><t>x</t></r>", "http://example.org", *MISREAD]
    content = spreadsheets.workbook({"names": pd.DataFrame({"=id": names, "shift": -1.5})})
    read = sheets(content)["names"]
    assert read.to_dict("list") == {"=id": names, "shift": [-1.5] * len(names)}
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert not re.search(rb"<(f|hyperlink)\b", sheet)


def test_the_workbook_holds_every_table_for_the_chosen_ids(finished, awkward):
    read = sheets(tables.workbook(finished, awkward))
    assert list(read) == [*TABLES, "about"]
    assert read["detections"].empty  # No value is missing.
    for name in TABLES.keys() - {"detections"}:
        assert set(read[name]["id"]) == set(awkward), name
    assert finished.command in set(read["about"]["value"])

    curves = read["curves"].query("id == 'SEPT2' and level == 'condition'")
    own = api.Protein.from_result(finished.result, "SEPT2").posteriors()
    assert curves["mean"].tolist() == pytest.approx(own.query("level == 'condition'")["mean"])


def test_a_large_workbook_says_what_it_leaves_out(finished, monkeypatch):
    monkeypatch.setattr(tables, "MOST_DETAILED_CURVES", 10)
    read = sheets(tables.workbook(finished))
    assert "curves" not in read
    assert "left out" in set(read["about"]["item"])


def test_a_table_beyond_a_workbook_is_refused_not_cut(finished, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 1000)
    with pytest.raises(api.InputError, match="take it as CSV"):
        tables.sheet(finished.result, "curves")


def test_curves_in_parts_are_the_whole_table(finished, monkeypatch):
    monkeypatch.setattr(tables, "_CURVES_AT_ONCE", 150)
    parts = list(tables.in_parts(finished.result, "curves"))
    whole = api.posterior_curves(finished.result)
    assert len(parts) == 3
    assert pd.concat(parts)["id"].tolist() == whole["id"].tolist()
    np.testing.assert_allclose(pd.concat(parts)["mean"], whole["mean"], atol=1e-9)
