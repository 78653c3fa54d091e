from dataclasses import replace

import pandas as pd
import pytest

from meltscope.model import api
from meltscope.model.projects.members import Member, compounds_of


@pytest.fixture(scope="module")
def table():
    return api.simulate_ratios(200).table


@pytest.fixture(scope="module")
def result(table):
    return api.fit(table, material="lysate")


@pytest.mark.parametrize(
    "again",
    [
        lambda table: api.fit(table[table["replicate"] != "1"]),
        lambda table: api.fit(table.assign(value=3.7 * table["value"]), control="drug"),
    ],
)
def test_the_same_samples_are_one_witness(table, result, again):
    once, twice = api.combine([result]), api.combine([result, again(table)])
    assert twice.experiments["counted"].tolist() == [True, False]
    pd.testing.assert_series_equal(once.targets["q_value"], twice.targets["q_value"])


def test_one_lysate_experiment_calls_its_hits_direct(result):
    hits = api.combine([result]).hits.set_index("gene")
    assert set(hits.loc[result.id_hits["id"], "verdict"]) == {"direct"}


def test_without_a_material_no_target_is_direct_or_indirect(result):
    found = api.combine([replace(result, origin=None)])
    assert set(found.hits["verdict"]) == {"unclear"}
    assert "cells or lysate" in found.notes[0]


def test_a_compound_may_have_no_target(result):
    tests = result.comparisons.assign(p_value=0.5, q_value=1.0)
    found = api.combine([replace(result, comparisons=tests)])
    assert found.hits.empty
    assert set(found.targets["verdict"]) == {""}


def test_compounds_are_matched_by_name_but_enantiomers_stay_apart(result):
    def screen(*names):
        rows = pd.concat(result.comparisons.assign(condition=name) for name in names)
        return Member("screen", replace(result, comparisons=rows))

    found = compounds_of([screen("MK-2206", "(+)-JQ1"), screen("mk2206", "(-)-JQ1")])
    assert [list(own.values()) for own in found] == [["MK-2206", "(+)-JQ1"], ["MK-2206", "(-)-JQ1"]]
