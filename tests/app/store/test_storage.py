import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from meltscope.app.export.command import stored_command
from meltscope.app.store import storage
from meltscope.app.store.workspace import Workspace
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.explore.protein import Protein
from meltscope.model.read.load import from_frame
from meltscope.model.simulate import simulate
from tests.app.running import assert_same_tables


@pytest.mark.parametrize("number", range(1, storage.FORMAT + 1))
def test_a_workspace_of_each_format_opens(number):
    (dataset,) = Workspace(Path(__file__).with_name("workspaces") / f"format-{number}").datasets()
    uploaded = pd.read_csv(dataset.files[0])
    waiting, finished = dataset.analyses()
    assert (waiting.name, waiting.options.lengthscales, waiting.result) == ("Waiting", 2, None)
    assert sorted(dataset.experiment.measurements["value"]) == sorted(uploaded["value"])
    assert set(finished.result.comparisons["id"]) == set(uploaded["protein"])

    protein = Protein.from_result(finished.result, uploaded["protein"][0])
    curve = protein.posteriors().query("level == 'id'")
    drawn = np.interp(protein.points["temperature"], curve["temperature"], curve["mean"])
    assert np.corrcoef(drawn, protein.points["value"])[0, 1] > 0.9


def test_tables_come_back_as_written(tmp_path):
    table = simulate(3, conditions=("007", "NA é"), peptides=2, missing=0.1).table
    experiment = from_frame(table, peptides="keep")
    storage.write_tables(tmp_path / "tables.zip", experiment)
    assert_same_tables(storage.read_tables(tmp_path / "tables.zip", Experiment), experiment)


def test_a_full_disk_is_explained_and_the_old_file_stays(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with pytest.raises(InputError, match="disk is full"), storage.replacing(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_what_a_killed_writer_left_is_unseen_and_swept(workspace, stored):
    before = sorted(workspace.path.rglob("*"))
    storage.scratch_path(stored.path.parent).mkdir()
    storage.scratch_path(stored.path / "uploads").write_text("half")
    assert (workspace.datasets(), len(stored.files)) == ([stored], 1)
    storage.sweep(workspace.path)
    assert sorted(workspace.path.rglob("*")) == before


def test_a_newer_format_asks_for_an_upgrade(workspace, stored):
    (stored.path / "record.json").write_text(json.dumps(stored.record | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        workspace.datasets()


def test_one_damaged_record_does_not_hide_the_rest(stored):
    waiting, finished = stored.analyses()
    (waiting.path / "record.json").write_text('{"format": 1, "na')
    assert stored.analyses() == [finished]


@pytest.mark.parametrize("id", ["..", ".", "", "0" * 24, None, ["a"]])
def test_only_stored_ids_open(workspace, stored, id):
    with pytest.raises(storage.NotFound):
        workspace.dataset(id)
    with pytest.raises(storage.NotFound):
        stored.analysis(id)


def test_a_run_keeps_how_its_files_were_read(stored):
    finished = stored.analyses()[-1]
    points = len(finished.experiment.measurements)
    stored.read(leave_out=[["drug", "1", "37"]])
    assert len(stored.experiment.measurements) == points - 6
    assert "--leave-out drug,1,37" in stored_command(stored.new_analysis(Options()))
    for analysis in (finished, stored.new_analysis(Options(), like=finished)):
        assert len(analysis.experiment.measurements) == analysis.record["points"] == points
        assert "--leave-out" not in stored_command(analysis)


def test_a_failed_reading_keeps_the_earlier_one(stored):
    summary = stored.summary
    with pytest.raises(InputError):
        stored.read(levels=["protein", "no such column", "replicate"])
    assert (stored.ready, stored.summary, stored.choices) == (True, summary, {})


def test_rename_and_delete(workspace, stored):
    stored.rename("  <b>a/b</b>\n c ")
    assert stored.name == "<b>a/b</b> c"
    with pytest.raises(InputError, match="empty"):
        stored.rename(" ")
    stored.delete()
    assert list((workspace.path / "datasets").iterdir()) == []
