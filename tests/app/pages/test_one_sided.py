"""The card of proteins that are seen on one side only, in each assay's own words."""

from dataclasses import replace

import pytest

from meltscope.app.pages.checks import one_sided
from meltscope.model import api
from meltscope.model.explore.listing import pairs
from meltscope.model.quality.responses.detection import response_detections
from tests.app.running import add_dataset
from tests.model.quality.test_responses import pisa, series


@pytest.mark.parametrize(
    ("table", "lost", "cells"),
    [
        (pisa(ids=40), "condition == 'DMSO'", ["4 of drug", "all 4 of DMSO"]),
        (series(ids=40), "dose < 1", ["6 of drug", "all 10 at lower doses", "from 1 µM up"]),
        (series(ids=40), "dose > 1", ["12 of drug", "all 4 at higher doses", "up to 1 µM"]),
    ],
)
def test_the_card_speaks_of_no_temperature_where_there_is_none(
    make_app, workspace, table, lost, cells
):
    dataset = add_dataset(workspace, table.query(f"not (protein == 'SIM0' and {lost})"))
    result = api.fit(dataset.experiment, null_samples=0, workers=1)
    found = response_detections(dataset.experiment, result.options, pairs(result))
    analysis = dataset.new_analysis(result.options)
    analysis.save_result(replace(result, detections=found))
    with make_app().test_request_context():
        card = str(one_sided.layout(analysis))
    assert [cell for cell in [*cells, "See all 1"] if f"'{cell}'" not in card] == []
    assert "temperature" not in card
