"""However a file is saved or damaged, the outcome is the right table or a message."""

import csv
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading
from meltscope.model.read.draft import make_draft
from meltscope.model.read.load import read_experiment
from tests.model.read import exports
from tests.model.read.exports import EXPORTS, points, read, truth, write

TABLE = truth(2)
FILES = [export(TABLE) for export in EXPORTS]
FILE_PER_RUN = FILES[EXPORTS.index(exports.file_per_run)]
VALUES = set(TABLE["value"])
WITH_A_VALUE_IN_EACH_CELL = (
    *(exports.plain, exports.gpmelt, exports.named_columns, exports.file_per_run),
    *(exports.isobarquant, exports.discoverer_proteins, exports.maxquant_tmt, exports.fragpipe),
    exports.diann_matrix,
)
NAMES = st.text("abcXYZ019 ,;|'\"#é-_.()", min_size=1, max_size=8).map("P{}x".format)
PIECES = [
    '"',
    ",",
    "\t",
    "\n",
    "\r",
    ";",
    "NA",
    "-",
    "1e999",
    "é",
    "\0",
    " ",
    "37",
    "",
    "\\",
    "(",
    "²",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@given(
    ids=st.lists(NAMES, min_size=2, max_size=2, unique=True),
    is_wide=st.booleans(),
    marks=st.sampled_from(
        [(",", "."), (";", ","), ("\t", "."), ("\t", ","), (";", "."), (",", ",")]
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Melting, day 2\n\n", "# exported\n"]),
    case=st.sampled_from([str, str.upper, str.title]),
    seed=st.integers(0, 9),
)
def test_any_way_of_saving_gives_the_same_table(
    folder, ids, is_wide, marks, quoting, end, encoding, title, case, seed
):
    table = TABLE.replace({"protein": {"SIM1": ids[0], "SIM2": ids[1]}})
    saved = (
        exports.wide(table, "{temperature:g}", exports.KEYS[:3]).reset_index() if is_wide else table
    )
    saved = saved.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    text = saved.rename(columns=case).to_csv(
        index=False, sep=marks[0], decimal=marks[1], quoting=quoting
    )
    assert points(
        read(folder, (title + text + "\n").replace("\n", end).encode(encoding))
    ) == points(table)


@settings(max_examples=40)
@given(
    files=st.sampled_from(range(len(FILES))).map(FILES.__getitem__),
    which=st.sampled_from([0, -1]),
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)),
        min_size=1,
        max_size=3,
    ),
)
def test_damage_anywhere_gives_a_sound_table_or_a_message(folder, files, which, edits):
    paths = write(folder, files)
    text = paths[which].read_text()
    for place, length, piece in edits:
        at = int(place**2 * len(text))
        text = text[:at] + piece + text[at + length :]
    paths[which].write_text(text)
    with suppress(InputError):
        measured = read_experiment(paths).measurements
        assert not measured.duplicated(["id", *exports.KEYS[1:]]).any()
        assert (measured["value"].abs() < float("inf")).all()
        assert measured[["id", *exports.KEYS[1:]]].notna().all(axis=None)


@settings(max_examples=40)
@given(
    files=st.sampled_from(WITH_A_VALUE_IN_EACH_CELL).map(lambda each: FILES[EXPORTS.index(each)]),
    where=st.floats(0, 1),
    piece=st.sampled_from(["", "NA", "#N/A", "1e999", "oops", "12²x", "5;5"]),
)
def test_a_damaged_value_costs_only_itself_or_is_pointed_at(folder, files, where, piece):
    name, table = next(iter(files.items()))
    column = next(each for each in reversed(list(table)) if table[each].isin(VALUES).all())
    row = int(where * (len(table) - 1))
    cells = [piece if at == row else cell for at, cell in enumerate(table[column])]
    damaged = files | {name: table.assign(**{column: cells})}
    if piece in ("oops", "12²x", "5;5"):
        with pytest.raises(InputError, match=f"row {row + 2}: .*{piece}.*not a number"):
            read(folder, damaged)
    else:
        expected = TABLE[TABLE["value"] != table[column].iloc[row]]
        assert points(read(folder, damaged)) == points(expected)


@given(
    start=st.sampled_from([b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"RDX3\n", b"a,b\n"]),
    rest=st.binary(),
)
def test_any_bytes_give_a_message(folder, start, rest):
    assert make_draft(write(folder, {"t.csv": start + rest}), None, Reading()).problem


@settings(max_examples=20)
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "column": st.sampled_from(["T37", "T41", "T67", "126", "", "x"]),
                "file": st.sampled_from(["", "DMSO_1", "drug", "y"]),
                "condition": st.sampled_from(["", "a", "A "]),
                "temperature": st.sampled_from(["", "37", "50,5", "64", "REF", "?"]),
            }
        ),
        max_size=6,
    )
)
def test_any_design_gives_a_draft(folder, rows):
    draft = make_draft(write(folder, FILE_PER_RUN), pd.DataFrame(rows), Reading())
    assert len(draft.design) == 40
