"""The editor's and the buttons' changes, without a browser."""

import io
import json

import pandas as pd
import pytest

from meltscope.app.pages.design import choices, grid, remedies, status
from meltscope.app.pages.design.edited import Edited
from meltscope.app.store import archive
from meltscope.app.store.edits import Cell, Revision, StaleWindow, Window, row_keys
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import DESIGN_COLUMNS
from meltscope.model.core.findings import Finding
from meltscope.model.core.options import Options
from meltscope.model.read.choices import Reading
from meltscope.model.simulate import TEMPERATURES
from tests.app.pages.editor import TABLE, without_design
from tests.app.running import add_dataset, csv_bytes
from tests.model.read import exports
from tests.model.read.exports import BY_CHANNEL, points, write

SAMPLES = tuple(("DMSO", "1", f"{each:g}") for each in TEMPERATURES)


@pytest.fixture
def plexes(workspace, tmp_path):
    """Four files with channels and no temperatures."""
    dataset = workspace.create_dataset("Simulated")
    for file in write(tmp_path, without_design(exports.discoverer_proteins)):
        dataset.take_file(file.name, file)
    return dataset


def add_sheet(dataset, table):
    dataset.add_file("sheet.csv", io.BytesIO(table.to_csv(index=False).encode()))


def enter(dataset, row, field, value):
    edited = Edited.of(dataset)
    cell = Cell(*row_keys(edited.design)[row], field, value)
    dataset.update(edits=edited.changed([cell], {}).edits, revision=Revision("window", 1))


def said(dataset):
    return str(status.notices(Edited.of(dataset)))


def test_a_faulty_entry_is_kept_with_the_others_and_moves_with_an_export(workspace, plexes):
    enter(plexes, 0, "temperature", "6y7")
    enter(plexes, 1, "temperature", "37")
    moved = archive.imported(workspace, io.BytesIO(b"".join(archive.exported(plexes))))
    assert list(Edited.of(moved).design["temperature"][:3]) == ["6y7", "37", ""]


def test_a_window_is_stale_once_another_has_made_a_change(plexes):
    mine, other = (Window(name, plexes.record.revision) for name in ("window", "other"))
    enter(plexes, 0, "temperature", "37")
    later = Window("later", plexes.record.revision)
    with plexes.editing(mine), plexes.editing(later):
        plexes.update(revision=Revision("window", 2))
    for stale in (other, later):
        with pytest.raises(StaleWindow), plexes.editing(stale):
            pass


def test_a_corrected_sheet_overrides_what_it_states_and_nothing_else(plexes):
    add_sheet(plexes, BY_CHANNEL.replace(67, 76))
    for row in range(10):
        enter(plexes, row, "replicate", "7")
    plexes.confirm(*Edited.of(plexes).to_confirm())
    add_sheet(plexes, BY_CHANNEL)
    plexes.read_unless_edited()
    assert not plexes.ready
    assert "the confirmed design, with the values of sheet.csv" in said(plexes)
    plexes.confirm(*Edited.of(plexes).to_confirm())
    first = (TABLE["condition"] == "DMSO") & (TABLE["replicate"] == "1")
    renamed = TABLE.assign(replicate=TABLE["replicate"].mask(first, "7"))
    assert points(plexes.experiment) == points(renamed)


@pytest.mark.parametrize(
    "faulty", [BY_CHANNEL.replace("131", "1311"), BY_CHANNEL.replace(67, 1311)]
)
def test_a_faulty_new_sheet_is_told_and_costs_nothing(plexes, faulty):
    add_sheet(plexes, BY_CHANNEL)
    plexes.confirm(*Edited.of(plexes).to_confirm())
    add_sheet(plexes, faulty)
    plexes.read_unless_edited()
    assert "1311" in said(plexes) and "Discard changes" in said(plexes)
    plexes.discard_edits()
    plexes.read_unless_edited()
    assert points(plexes.experiment) == points(TABLE)


def test_with_fewer_files_than_experiments_each_file_is_asked_about(plexes):
    degrees = dict(zip(BY_CHANNEL["column"], BY_CHANNEL["temperature"], strict=True))
    add_sheet(plexes, pd.DataFrame({"Experiment": [f"X{each}" for each in range(5)], **degrees}))
    assert f"5 experiments left for 4 files. Which is in {plexes.files[0].name}?" in said(plexes)


def test_a_missing_file_is_told_and_can_be_done_without(workspace, tmp_path):
    dataset = workspace.create_dataset("Simulated")
    for file in write(tmp_path, exports.isobarquant(TABLE))[1:]:
        dataset.take_file(file.name, file)
    assert "A file is missing. The config lists DMSO_1," in said(dataset)
    dataset.confirm(*Edited.of(dataset).to_confirm())
    assert dataset.summary.points == len(TABLE) * 3 / 4


def test_an_entry_does_not_override_a_sheet_in_silence(plexes):
    enter(plexes, 0, "temperature", "76")
    add_sheet(plexes, BY_CHANNEL)
    assert "overrides the files in 1 cell" in said(plexes)


def test_the_columns_that_a_design_chose_outlive_another_file(plexes):
    add_sheet(plexes, BY_CHANNEL)
    design = plexes.proposal({"quantity": "Abundances (Normalized)"}).design
    plexes.confirm(design[list(DESIGN_COLUMNS)], {})
    plexes.remove_file("sheet.csv")
    plexes.read_unless_edited()
    assert points(plexes.experiment) == points(TABLE.assign(value=3 * TABLE["value"]))


@pytest.mark.parametrize(("field", "value"), [("temperature", "4O"), ("dose", "1O")])
def test_a_letter_for_a_digit_is_told_at_once(plexes, field, value):
    add_sheet(plexes, BY_CHANNEL)
    enter(plexes, 3, field, value)
    assert f"Row 5: the {field} is “{value}”" in said(plexes)
    with pytest.raises(InputError, match=value):
        plexes.confirm(*Edited.of(plexes).to_confirm())


def test_an_analysis_is_current_until_its_design_or_values_change(workspace):
    dataset = add_dataset(workspace, TABLE)
    analysis = dataset.new_analysis(Options())
    dataset.confirm(*Edited.of(dataset).to_confirm())
    assert dataset.is_current(analysis)
    for mark, is_current in (("yes", False), ("", True)):
        enter(dataset, 1, "left_out", mark)
        dataset.confirm(*Edited.of(dataset).to_confirm())
        assert dataset.is_current(dataset.new_analysis(Options(), like=analysis)) == is_current
    dataset.add_file("table.csv", io.BytesIO(csv_bytes(TABLE.assign(value=2 * TABLE["value"]))))
    dataset.read_unless_edited()
    assert dataset.ready and not dataset.is_current(analysis)


def test_the_hint_names_2d_tpp(workspace):
    draft = Edited.of(workspace.demo_dataset("2d")).draft
    assert choices.guessed_assay(draft, Reading()) == "By the design: 2D-TPP."


def test_a_mistyped_name_is_told_until_its_row_is_entered(plexes):
    add_sheet(plexes, BY_CHANNEL.replace("131", "1311"))
    assert "1311" in said(plexes)
    for row in range(0, 40, 10):
        sample = Edited.of(plexes).design.loc[row + 1, ["condition", "replicate"]]
        for field, value in [*sample.items(), ("temperature", "67")]:
            enter(plexes, row, field, value)
    assert "1311" not in said(plexes)
    plexes.confirm(*Edited.of(plexes).to_confirm())
    assert points(plexes.experiment) == points(TABLE)


def test_a_loaded_design_keeps_its_logarithm_and_what_was_left_out(workspace, tmp_path):
    dataset = add_dataset(workspace, TABLE, leave_out=[SAMPLES[1]])
    design = dataset.experiment.design.drop(columns="left_out").assign(log="none")
    dataset.take_design_file("design.csv", *write(tmp_path, {"design.csv": design}))
    dataset.confirm(*Edited.of(dataset).to_confirm())
    assert (dataset.choices, dataset.summary.points) == ({"log": "none"}, len(TABLE) - 12)


def test_a_button_does_what_it_said_once_or_nothing(client, workspace):
    dataset = add_dataset(workspace, TABLE)
    finding = Finding("reversed", "warning", "Planted.", samples=SAMPLES, partner=("drug", "1"))
    with client.application.test_request_context():
        _, *buttons = remedies.finding_line(finding, dataset).children[0].children
    _, exchange, leave_out = (json.loads(getattr(each, "data-change")) for each in buttons)

    def press(change):
        return client.post(f"/remedy/{dataset.id}", json=change).json

    assert [press(exchange), press(exchange), press(leave_out)] == [{}] * 3
    first = TABLE["replicate"] == "1"
    kept = TABLE[~(first & (TABLE["condition"] == "DMSO"))]
    assert points(dataset.experiment) == points(
        kept.assign(condition=kept["condition"].mask(first, "DMSO"))
    )
    enter(dataset, 0, "condition", "other")
    assert "not confirmed" in press(exchange)["error"]
    dataset.confirm(*Edited.of(dataset).to_confirm())
    assert "has changed" in press(exchange)["error"]


def test_long_names_show_where_they_differ_and_spare_columns_wait(plexes):
    add_sheet(plexes, BY_CHANNEL)
    design = Edited.of(plexes).design
    runs = pd.Series([f"{'Exploris_480_' * 5}DMSO{row // 10}_FAIMS.raw" for row in range(40)])
    assert grid.rows(design.assign(run=runs))[10]["short_run"] == "…DMSO1…"

    def hidden(design):
        return [column["field"] for column in grid.columns(design) if column.get("hide")]

    assert hidden(design) == ["dose", "batch", "plex", "technical_replicate", "left_out"]
    assert "plex" not in hidden(design.assign(plex=["a", "b"] * 20))
