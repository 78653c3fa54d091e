"""Proteins that a ratio assay or a dose series sees on one side only."""

from dataclasses import replace

import numpy as np
import pytest

from meltscope.model import api
from meltscope.model.core.columns import DETECTION_COLUMNS
from meltscope.model.core.options import Options
from meltscope.model.explore.listing import listing
from meltscope.model.quality.responses.detection import response_detections
from meltscope.model.read.load import from_frame
from tests.model.quality.test_plexes import in_plexes
from tests.model.quality.test_responses import TWO_D, pisa, series

DRUG, SERIES = [("drug", "DMSO")], [("drug", "vehicle")]
SIDES = ["seen_in", "replicates_seen", "replicates_missed"]


def detections(table, pairs, **options):
    experiment = from_frame(table, assay="dose" if "dose" in table else "ratio")
    found = response_detections(experiment, Options(**options), pairs)
    assert list(found) == list(DETECTION_COLUMNS)
    return found.set_index("id")


def label_free(table):
    """The faintest values are lost, with a soft edge. SIM0 and SIM1 are intense."""
    values = table["value"].mask(table["protein"].isin(["SIM0", "SIM1"]), 2.0**22)
    limits = 2 ** np.random.default_rng(0).normal(15.5, 0.7, len(table))
    return table.assign(value=values)[values > limits]


def without(table, *queries):
    return table.query(" and ".join(f"not ({each})" for each in queries))


def test_nothing_is_listed_where_no_value_is_missing():
    assert detections(pisa(), DRUG).empty
    assert detections(series(), SERIES).empty


def test_intense_proteins_of_one_side_come_before_the_faint():
    table = without(
        label_free(pisa(ids=1000)),
        "protein == 'SIM0' and condition == 'DMSO'",
        "protein == 'SIM1' and condition == 'drug'",
    )
    found = detections(table, DRUG)
    assert len(found) > 5
    assert found["chance"].is_monotonic_increasing
    first = found.head(2).sort_index()
    assert first[SIDES].T.to_dict("list") == {"SIM0": ["drug", 4, 4], "SIM1": ["DMSO", 4, 4]}
    assert found[["dose", "temperature"]].isna().all(axis=None)
    assert detections(table, DRUG, swap=True).empty


def test_proteins_seen_from_a_dose_up_or_up_to_a_dose():
    table = without(
        label_free(series(ids=1000)),
        "protein == 'SIM0' and dose < 1",
        "protein == 'SIM1' and dose > 0.1",
    )
    found = detections(table, SERIES)
    assert len(found) > 5
    assert found.head(2).sort_index()[["dose", *SIDES]].T.to_dict("list") == {
        "SIM0": [1, "drug", 6, 10],
        "SIM1": [0.1, "vehicle", 8, 8],
    }


@pytest.mark.parametrize(
    ("table", "pairs", "lost", "dose"),
    [
        (series(**TWO_D), SERIES, "dose < 1", 1),
        (pisa(temperature=[37, 56]), DRUG, "condition == 'DMSO'", np.nan),
    ],
    ids=["2d", "imprints"],
)
def test_a_protein_that_only_the_drug_keeps_soluble_when_hot(table, pairs, lost, dose):
    found = detections(without(table, f"protein == 'SIM0' and temperature == 56 and {lost}"), pairs)
    assert list(found.index) == ["SIM0"]
    np.testing.assert_equal(list(found.loc["SIM0", ["temperature", "dose"]]), [56, dose])


def test_absence_from_a_whole_plex_is_no_detection():
    table = without(
        in_plexes([["DMSO", "a"], ["DMSO", "b"]], ids=50),
        "protein == 'SIM0' and plex == 1",
        "protein == 'SIM1' and plex == 1 and condition == 'DMSO'",
    )
    found = detections(table, [("a", "DMSO"), ("b", "DMSO")])
    assert found[["condition", *SIDES]].T.to_dict("list") == {"SIM1": ["b", "b", 3, 3]}


def test_across_a_bridge_the_other_plex_must_have_the_protein():
    table = without(
        in_plexes([["DMSO", "a"], ["b"]], ids=50, with_bridge=True),
        "protein == 'SIM0' and plex == 0",
        "protein == 'SIM1' and condition == 'DMSO'",
    )
    assert list(detections(table, [("b", "DMSO")]).index) == ["SIM1"]


def test_excluded_values_are_no_sightings():
    table = without(
        pisa(replicate=list("123")),
        "protein == 'SIM0' and condition == 'DMSO' and replicate != '1'",
        "protein == 'SIM1' and condition == 'DMSO'",
    )
    assert list(detections(table, DRUG).index) == ["SIM1"]
    found = detections(table, DRUG, exclude=(("dmso", "1"),))
    assert found["replicates_missed"].to_dict() == {"SIM0": 2, "SIM1": 2}
    alone = (("DMSO", "1", "SIM0"), ("drug", "1", "SIM1"), ("drug", "2", "SIM1"))
    assert detections(table, DRUG, exclude=alone).empty


@pytest.mark.parametrize(
    ("table", "pairs", "lost", "words"),
    [
        (pisa(ids=40), DRUG, "condition == 'DMSO'", "drug"),
        (series(ids=40), SERIES, "dose < 1", "drug, from 1 µM up"),
        (series(ids=40), SERIES, "dose > 0.1", "drug, up to 0.1 µM"),
        (series(ids=40), SERIES, "dose > 0", "vehicle"),
        (series(ids=40, **TWO_D), SERIES, "dose < 1", "drug, from 1 µM up, at any temperature"),
    ],
)
def test_where_a_protein_is_seen_in_words(table, pairs, lost, words):
    table = without(table, f"protein == 'SIM0' and {lost}")
    result = api.fit(table, null_samples=0, workers=1)
    result = replace(result, detections=detections(table, pairs).reset_index())
    assert listing(result)["seen_only_in"].dropna().to_dict() == {"SIM0": words}
