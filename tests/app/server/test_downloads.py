"""The downloads over HTTP."""

import io
import zipfile

import pandas as pd
import pytest

from meltscope.app.server import downloads as routes
from meltscope.model.core.options import Options
from tests.app.running import add_dataset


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


def ids_in(response):
    return set(pd.read_csv(io.BytesIO(response.data))["id"].str.removeprefix("'"))


def test_a_table_holds_the_ids_that_were_asked_for(get, analysis):
    assert ids_in(get("fits.csv")) == set(analysis.result.fits["id"])
    assert ids_in(get("curves.csv", ids="hits")) == set(analysis.result.hits["id"])
    selection = {"analysis": analysis.id, "names": "sept2"}
    assert ids_in(get("comparisons.csv", ids="selected", selection=selection)) == {"SEPT2"}


def test_the_zip_is_what_the_command_writes(get):
    with zipfile.ZipFile(io.BytesIO(get("results.zip").data)) as bundle:
        assert {"comparisons.csv", "report.html", "options.json"} <= set(bundle.namelist())


def test_what_cannot_be_given_is_refused_with_its_reason(get, client, monkeypatch):
    monkeypatch.setattr(routes, "MOST_PAGES", 99)
    assert "takes 99 proteins, and these are 100" in get("proteins.pdf").json["error"]
    assert "all, hits or selected" in get("fits.csv", ids="hit").json["error"]
    assert get("options.csv").status_code == 404
    assert client.get(f"/export/{'0' * 24}/{'0' * 24}/fits.csv").status_code == 404
    for asked in ({}, [], {"figure": {"data": 1, "layout": {}}, "width": 300, "height": 300}):
        assert "cannot be drawn" in client.post("/export/figure.svg", json=asked).json["error"]
