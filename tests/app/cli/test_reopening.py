"""What `meltscope fit` wrote, opened again in Python and in the dashboard."""

import hashlib
import io
import json
import shlex
from pathlib import Path

import pytest

from meltscope.app.cli.main import build_parser, main
from meltscope.app.store import archive
from meltscope.model import api
from meltscope.model.core.errors import InputError
from tests.app.running import add_analysis, assert_same_tables

FLAGS = (
    "--control vehicle --log none --also workbook --also curves --also figures --also biology "
    "--complexes mine.gmt --data-dir elsewhere --figure-proteins SIM01,SIM02 "
    "--figure-width 120.5 --figure-height 90 --figure-font-size 6 --figure-format svg"
)
WORDS = ["fit", "table.csv", "--out", "results", *FLAGS.split()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        api.simulate(30).table.to_csv("table.csv", index=False)
        Path("mine.gmt").write_text("Mine\tsimulated\tSIM01\tSIM02\tSIM03\n")
        assert main([*WORDS, "--workers", "1"]) == 0
    return folder


@pytest.fixture
def imported(folder, workspace):
    with (folder / "results" / "analysis.meltscope").open("rb") as file:
        return archive.imported(workspace, file)


def test_the_whole_command_and_the_checksums_are_recorded(folder, monkeypatch):
    monkeypatch.chdir(folder)
    recorded, origin = (
        json.loads(Path("results/options.json").read_text()),
        api.load("results").origin,
    )
    names = ("mine.gmt", "table.csv")
    digests = {name: hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in names}
    assert recorded["sha256"] == origin.checksums == digests
    assert recorded["command"] == origin.command
    typed, repeated = (
        vars(build_parser().parse_args(words)) for words in (WORDS, shlex.split(origin.command)[1:])
    )
    assert sorted(typed.pop("also")) == sorted(repeated.pop("also"))
    assert typed == repeated


def test_the_dashboard_refits_it_without_the_original_files(folder, imported):
    [analysis], loaded = imported.analyses(), api.load(folder / "results")
    assert (imported.name, analysis.record.state, imported.files) == ("table", "done", [])
    assert [path.name for path in imported.set_files] == ["mine.gmt"]
    assert imported.record.are_complexes == {"mine.gmt": True}
    assert_same_tables(analysis.result, loaded)
    again = add_analysis(imported, analysis.options)
    assert_same_tables(again.result, loaded)
    assert (again.record.files, again.record.command) == (("table.csv",), None)


def test_its_design_can_change_once_the_files_are_added(folder, imported):
    with pytest.raises(InputError, match="without its original files"):
        imported.read(leave_out=[["drug", "1", "37"]])
    before = imported.experiment
    imported.add_file("table.csv", io.BytesIO((folder / "table.csv").read_bytes()))
    imported.read_unless_edited()
    assert_same_tables(imported.experiment, before)
    assert imported.is_current(imported.analyses()[0])


def test_an_exported_data_set_loads_as_its_newest_finished_analysis(imported, tmp_path):
    add_analysis(imported, api.Options(scaling="median", null_samples=0))
    imported.new_analysis(api.Options(scaling="log"))
    (tmp_path / "all.meltscope").write_bytes(b"".join(archive.exported(imported)))
    assert api.load(tmp_path / "all.meltscope").options.scaling == "median"
