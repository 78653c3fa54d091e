from dataclasses import replace

import pandas as pd
import pytest

from meltscope.model import api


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
