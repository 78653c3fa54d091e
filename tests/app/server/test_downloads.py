"""The downloads over HTTP."""

import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from meltscope.app.cli.main import main
from meltscope.app.server import downloads
from meltscope.model import api
from meltscope.model.core.options import Options
from meltscope.model.explore.listing import listing
from meltscope.model.simulate import simulate
from tests.app.export.documents import millimetres
from tests.app.running import add_analysis, add_dataset, assert_same_tables, csv_bytes


@pytest.fixture
def analysis(workspace, uploaded, finished):
    analysis = add_dataset(workspace, uploaded).new_analysis(Options(null_samples=2))
    analysis.save_result(finished.result)
    analysis.update(state="done")
    return analysis


@pytest.fixture
def get(client, analysis):
    return lambda name, **asked: client.post(
        f"/export/{analysis.dataset_id}/{analysis.id}/{name}", json=asked
    )


def first_sheet(file):
    with CalamineWorkbook.from_filelike(file) as book:
        header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return pd.DataFrame(rows, columns=header).replace("", None)


def ids_in(response):
    return set(pd.read_csv(io.BytesIO(response.data))["id"].str.removeprefix("'"))


def test_a_table_holds_the_ids_that_were_asked_for(get, analysis):
    assert ids_in(get("fits.csv")) == set(analysis.result.fits["id"])
    assert ids_in(get("curves.csv", ids="hits")) == set(analysis.result.hits["id"])
    selection = {"analysis": analysis.id, "names": "sept2"}
    assert ids_in(get("comparisons.csv", ids="selected", selection=selection)) == {"SEPT2"}


def test_the_zip_is_what_its_command_writes(client, workspace, tmp_path, monkeypatch):
    table = simulate(8).table
    table.loc[0, "protein"] = None  # So that a row is left out.
    options = Options(method="gpmelt", null_samples=1, scaling="median")
    analysis = add_analysis(add_dataset(workspace, table), options)
    answer = client.get(f"/export/{analysis.dataset_id}/{analysis.id}/results.zip")
    with zipfile.ZipFile(io.BytesIO(answer.data)) as bundle:
        zipped = {name: bundle.read(name) for name in bundle.namelist()}

    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_bytes(csv_bytes(table))
    Path("design.csv").write_bytes(zipped.pop("design.csv", b""))
    _, *words = shlex.split(json.loads(zipped["options.json"])["command"])
    main([*words, "--workers", "1"])
    written = {path.name: path.read_bytes() for path in Path("results").iterdir()}

    # The report is headed by the data set's name in one, and by the file's in the other.
    title = f"Simulated, {analysis.name} (simulated data)"
    zipped["report.html"] = zipped["report.html"].replace(title.encode(), b"table")
    # Each saved analysis has the time at which it was made.
    Path("zipped.meltscope").write_bytes(zipped.pop("analysis.meltscope"))
    assert_same_tables(api.load("zipped.meltscope"), api.load("results"))
    del written["analysis.meltscope"]
    assert [name for name in zipped | written if zipped.get(name) != written.get(name)] == []


def test_what_cannot_be_given_is_refused_with_its_reason(get, client, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_PAGES", 99)
    assert "takes 99 proteins, and these are 100" in get("proteins.pdf").json["error"]
    assert "all, hits or selected" in get("fits.csv", ids="hit").json["error"]
    assert get("options.csv").status_code == 404
    assert client.get(f"/export/{'0' * 24}/{'0' * 24}/fits.csv").status_code == 404
    for asked in ({}, [], {"figure": {"data": 1, "layout": {}}, "width": 300, "height": 300}):
        assert "cannot be drawn" in client.post("/export/figure.svg", json=asked).json["error"]


def test_a_script_gets_a_figure_of_the_proteins_and_size_that_it_names(client, analysis):
    url = f"/export/{analysis.dataset_id}/{analysis.id}/panel.pdf?proteins=sept2&comparison=drug"
    answer = client.get(f"{url}&width=100&height=80")
    assert answer.headers["Content-Disposition"].endswith("''SEPT2_drug_against_vehicle.pdf")
    assert millimetres(answer.data) == pytest.approx([100, 80])
    assert "must be numbers" in client.get(f"{url}&width=wide").json["error"]


def test_the_detections_of_one_comparison_have_no_rows_of_another(client, workspace):
    table = simulate(40).table
    other = table[table["condition"] == "drug"].assign(condition="other")
    table = pd.concat([table, other])
    lost = table["protein"] == table["protein"].iloc[0]
    dataset = add_dataset(workspace, table[~(lost & (table["condition"] == "vehicle"))])
    result = api.fit(dataset.experiment, null_samples=0, ignore_findings=True, workers=1)
    analysis = dataset.new_analysis(result.options)
    analysis.save_result(result)
    analysis.update(state="done")

    def conditions(**asked):
        response = client.post(f"/export/{dataset.id}/{analysis.id}/detections.csv", json=asked)
        return list(pd.read_csv(io.BytesIO(response.data))["condition"])

    assert conditions(ids="all") == ["drug", "other"]
    selection = {"analysis": analysis.id, "comparison": "other against vehicle"}
    assert conditions(ids="selected", selection=selection) == ["other"]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_chosen_protein_without_values_has_a_row_with_the_reason(client, workspace, format):
    table = simulate(12).table
    empty, one_sided, whole = table["protein"].unique()[:3]
    table.loc[table["protein"] == empty, "value"] = None
    table = table[(table["protein"] != one_sided) | (table["condition"] == "drug")]
    analysis = add_analysis(add_dataset(workspace, table), Options(null_samples=0))
    reason = analysis.result.fits.set_index("id")["status"][empty]
    selection = {"analysis": analysis.id, "names": f"{empty} {one_sided} {whole}"}

    def exported(name):
        url = f"/export/{analysis.dataset_id}/{analysis.id}/{name}.{format}"
        content = client.post(url, json={"ids": "selected", "selection": selection}).data
        read = pd.read_csv if format == "csv" else first_sheet
        rows = read(io.BytesIO(content))
        assert set(rows["id"]) == {empty, one_sided, whole}
        return rows.set_index("id")

    tests = exported("comparisons")
    assert reason != "fitted"
    assert list(tests["status"][[empty, whole]]) == [reason, "fitted"]
    assert tests["status"][one_sided].startswith("not compared")
    assert tests["abc"].count() == 1 and set(tests["control"]) == {"vehicle"}
    assert list(exported("melting_points")["tm_note"][empty]) == [reason, reason]
    assert exported("replicates")["status"][empty] == exported("fits")["status"][empty] == reason


def test_a_panel_can_follow_the_pasted_order(get, analysis):
    in_table = [id for id in listing(analysis.result).index if id.startswith("SIM")][:3]
    pasted = [in_table[2], in_table[0], in_table[1]]
    selection = {"analysis": analysis.id, "names": "\n".join(pasted)}
    for order, expected in (("pasted", pasted), ("table", in_table)):
        drawn = get("panel.svg", selection=selection, order=order).text
        assert re.findall(r">(SIM\d+)</text>", drawn) == expected
