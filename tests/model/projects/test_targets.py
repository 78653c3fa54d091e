from dataclasses import replace

import pandas as pd
import pytest

from meltscope.model import api
from meltscope.model.projects.evidence import genes_of
from meltscope.model.projects.members import Member, compounds_of
from meltscope.model.projects.verdicts import verdicts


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
        return Member("screen", named(result, *names))

    found = compounds_of([screen("MK-2206", "(+)-JQ1"), screen("mk2206", "(-)-JQ1")])
    assert [list(own.values()) for own in found] == [["MK-2206", "(+)-JQ1"], ["MK-2206", "(-)-JQ1"]]


def named(result, *names):
    rows = pd.concat(result.comparisons.assign(condition=name) for name in names)
    return replace(result, comparisons=rows)


@pytest.mark.parametrize(
    ("conditions", "compounds"),
    [
        ([["treated"], ["imatinib"], ["drug"]], [["imatinib"]] * 3),
        ([["treated"], ["drug"]], [["treated"]] * 2),
        ([["imatinib"], ["dasatinib"], ["drug"]], [["imatinib"], ["dasatinib"], ["drug"]]),
        ([["drug"], ["JQ1"], ["jq1", "OTX015"]], [["JQ1"], ["JQ1"], ["JQ1", "OTX015"]]),
        ([["X 1.0 uM", "X 10 uM", "X 0.1 uM", "X 0.01 uM"]], None),
    ],
)
def test_only_a_name_that_says_nothing_takes_another(result, conditions, compounds):
    found = compounds_of([Member("", named(result, *own)) for own in conditions])
    assert [list(own.values()) for own in found] == (compounds or conditions)


def test_names_that_differ_are_apart_until_they_are_matched(result):
    results = [named(result, "LBH589"), named(result, "panobinostat")]
    assert "No other experiment has “LBH589”" in api.combine(results).notes[0]
    assert api.combine(results, {"LBH589": "panobinostat"}).compounds == ["panobinostat"]
    with pytest.raises(api.InputError, match="No result compares “LBH”"):
        api.combine(results, {"LBH": "panobinostat"})


def test_genes_are_matched_by_a_shared_id_and_whatever_their_case(result):
    def having(ids, genes):
        return replace(result, fits=pd.DataFrame({"id": ids, "gene": genes}, dtype="str"))

    first = having(["i1", "i2", "i3", "i4"], ["Abq1", "Abq2", "zq", "Zq"])
    second = having(["i1", "j2", "j3", "j5"], [None, "ABQ2", "Zq", None])
    found = [genes.tolist() for genes in genes_of([first, second])]
    assert found == [["Abq1", "Abq2", "zq", "Zq"], ["Abq1", "Abq2", "Zq", "j5"]]


@pytest.mark.parametrize(
    ("rows", "verdict", "words"),
    [
        ([("cells", 1.0, 0.001, ""), ("lysate", -0.7, 0.001, "")], "unclear", "the other way"),
        ([("lysate", 0.4, 0.06, "")], "unclear", "No experiment shows it clearly"),
        ([("cells", 1.0, 0.001, ""), ("lysate", 1.0, 0.001, "odd")], "direct", "Caution: odd."),
    ],
)
def test_a_verdict_says_no_more_than_its_experiments(rows, verdict, words):
    evidence = pd.DataFrame(rows, columns=["material", "effect", "q_value", "cautions"]).eval(
        "z = 10 * effect \n effect_low = effect - 0.2 \n effect_high = effect + 0.2"
    )
    found = verdicts(evidence.assign(gene="G", unit="log2", change_of=""), pd.Series({"G": 1}))
    assert found.loc["G", "verdict"] == verdict
    assert words in found.loc["G", "reason"]
