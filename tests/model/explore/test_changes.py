from dataclasses import replace

import pandas as pd
import pytest

from meltscope.model import api
from meltscope.model.explore.changes import mirrored, options_beside_the_test

SIDES = ("first", "second")


@pytest.fixture(scope="module")
def plain():
    return api.fit(api.simulate(2).table, null_samples=0)


@pytest.fixture(scope="module")
def deep():
    return api.fit(api.simulate(2, peptides=2).table, peptides="keep", null_samples=0)


def with_tests(result, q_values, condition="drug"):
    rows = pd.DataFrame({"id": q_values.keys(), "q_value": q_values.values()})
    rows = rows.assign(condition=condition, control="vehicle", p_value=rows["q_value"] / 2)
    return replace(result, comparisons=rows.reindex(columns=result.comparisons.columns))


def test_hits_are_gained_lost_and_kept(plain):
    first = with_tests(plain, {"a": 0.05, "b": 0.01, "c": 0.2, "d": 0.3, "gone": 0.02})
    second = with_tests(plain, {"a": 0.001, "b": 0.06, "c": 0.03, "d": None, "new": 0.04})
    table = api.hit_changes(first, second)
    assert table["id"].tolist() == ["a", "b", "gone", "c", "new", "d"]
    assert table["change"].tolist() == ["kept", "lost", "lost", "gained", "gained", "neither"]
    assert table.loc[1, ["q_value_first", "q_value_second"]].tolist() == [0.01, 0.06]


def test_unlike_comparisons_are_matched_only_when_asked(plain):
    first, second = with_tests(plain, {"a": 0.01}), with_tests(plain, {"a": 0.02}, "other")
    assert api.hit_changes(first, second)["change"].tolist() == ["lost", "gained"]
    pairs = (("drug", "vehicle"), ("other", "vehicle"))
    assert api.hit_changes(first, second, pairs)["change"].tolist() == ["kept"]
    with pytest.raises(api.InputError, match="did not compare other"):
        api.hit_changes(first, first, pairs)


def test_peptides_are_matched_only_if_both_runs_have_them(plain, deep):
    both = api.hit_changes(deep, deep)
    assert (len(both), both["peptide"].count()) == (6, 4)
    assert both["abc_first"].equals(both["abc_second"])
    assert api.hit_changes(plain, deep)["id"].tolist() == ["SIM1", "SIM2"]


def test_moved_melting_points_and_flags_are_told_whatever_the_hits(plain):
    def flagged(result, *curves):
        names = result.replicates[["id", "condition", "replicate"]].itertuples(index=False)
        flags = [tuple(name) in curves for name in names]
        return replace(result, replicates=result.replicates.assign(outlier=flags))

    first = flagged(plain, ("SIM1", "drug", "1"), ("SIM2", "drug", "1"), ("SIM2", "vehicle", "2"))
    second = flagged(plain, ("SIM1", "drug", "2"), ("SIM2", "drug", "1"))
    for moves, changed in (([0.4, -0.6], [False, True]), ([float("nan"), 0], [True, False])):
        tests = plain.comparisons.assign(delta_tm=plain.comparisons["delta_tm"] + moves)
        table = api.hit_changes(first, replace(second, comparisons=tests))
        assert table["tm_changed"].tolist() == changed
    assert table[["outliers_gained", "outliers_lost"]].to_numpy().tolist() == [[1, 1], [0, 1]]


def test_one_condition_is_compared_by_its_melting_points():
    first = api.fit(api.simulate(2, conditions=["cells"]).table)
    moved = first.melting_points.assign(tm=first.melting_points["tm"] + [0, 2])
    table = api.hit_changes(first, replace(first, melting_points=moved))
    assert table["tm_changed"].tolist() == [False, True]


def test_only_options_that_come_after_the_test_lie_beside_it():
    table = api.simulate(8).table
    usual = api.fit(table)
    assert options_beside_the_test(usual, api.fit(table, outlier_rule="paper")) == ["Outlier rule"]
    assert options_beside_the_test(usual, api.fit(table, lengthscales=2)) is None


@pytest.mark.parametrize("assay", ["melting", "ratio"])
def test_another_control_changes_nothing(assay):
    made = api.simulate(40, outliers=0.1) if assay == "melting" else api.simulate_ratios(40)
    one, other = "vehicle", "drug"
    first, second = (api.fit(made.table, control=name) for name in (one, other))
    assert first.replicates["outlier"].any() or assay == "ratio"
    assert len(first.hits)
    for pairs in (None, ((other, one), (one, other))):
        found = api.hit_changes(first, second, pairs)
        assert len(found) == 40
        assert set(found["change"]) == {"kept", "neither"}
        assert not found[["tm_changed", "outliers_gained", "outliers_lost"]].any(axis=None)
        before, after = (found.filter(regex=f"(effect|change|tm.*|abc)_{x}") for x in SIDES)
        assert before.to_numpy() == pytest.approx(after.to_numpy(), abs=0.02, nan_ok=True)


def test_a_mirrored_bound_changes_sides():
    rows = pd.DataFrame({"delta_tm_low": [7.0], "tm_condition_low": [67.0], "q_value": [0.01]})
    expected = {"delta_tm_high": -7, "tm_control_low": 67, "q_value": 0.01}
    assert mirrored(rows).iloc[0].to_dict() == expected


def test_a_protein_that_one_analysis_lacks_has_not_moved(plain):
    flagged = replace(plain, replicates=plain.replicates.assign(outlier=True))
    fewer = api.fit(api.simulate(2).table.query("protein == 'SIM1'"), null_samples=0)
    for results in ((flagged, fewer), (fewer, flagged)):
        row = api.hit_changes(*results).set_index("id").loc["SIM2"]
        assert not row[["tm_changed", "outliers_gained", "outliers_lost"]].any()
