"""A screen's matrix, its frequent hitters and its one list, against planted truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from meltscope.model import api
from meltscope.model.core.columns import SCREEN_COLUMNS
from meltscope.model.quality.frequent_hitters import are_frequent_hitters
from meltscope.model.simulate_screen import FAMILY, HITTER, simulate_screen


@pytest.fixture(scope="module")
def made():
    return simulate_screen(150, compounds=12, families=(4,), hitters=3, seed=2)


@pytest.fixture(scope="module")
def result(made):
    return api.fit(made.table)


def test_the_hits_of_frequent_hitters_get_the_caution(made, result):
    hitters = made.truth["id"][made.truth["kind"] == HITTER]
    tests = result.comparisons
    expected = (tests["q_value"] <= 0.05) & tests["id"].isin(hitters)
    assert expected.sum() > 15
    # A protein with a stray control has false hits in many compounds, and is marked as well.
    planted = tests["id"].isin(made.truth["id"])
    assert (tests["cautions"] == "frequent hitter")[planted].equals(expected[planted])
    assert tests["responds_to"][expected].between(6, 8).all()  # 7 were planted.


def test_the_whole_screen_is_one_list(result):
    tests = result.comparisons.dropna(subset="p_value")
    expected = false_discovery_control(tests["p_value"])
    assert tests["screen_q_value"].to_numpy() == pytest.approx(expected)
    listed = api.screen(result).hits
    assert set(zip(listed["id"], listed["compound"], strict=True)) == set(
        tests.set_index(["id", "condition"]).index[expected <= 0.05]
    )


def test_the_matrix_holds_the_comparisons(result):
    screen, tests = api.screen(result), result.comparisons.astype({"id": "str"})
    assert set(screen.proteins.index) >= set(result.hits["id"])
    for matrix, column in ((screen.effects, "log2_change"), (screen.q_values, "q_value")):
        expected = tests.pivot(index="condition", columns="id", values=column).reindex_like(matrix)
        np.testing.assert_array_equal(matrix, expected)
    assert not screen.measured.all(axis=None)
    assert screen.measured.equals(screen.effects.notna())


def test_only_relatives_are_alike_and_they_stand_together(made, result):
    screen, truth = api.screen(result), made.truth
    family = set(truth["condition"][truth["kind"] == FAMILY])
    assert np.ptp(screen.compounds.index.get_indexer(list(family))) == len(family) - 1
    targets = {
        name: set(screen.targets(name).query("not frequent_hitter")["id"])
        for name in screen.compounds.index
    }
    for name, own in targets.items():
        shares = {x: len(own & other) / len(own | other) for x, other in targets.items() if own}
        alike = screen.most_like(name).set_index("compound")["similarity"].to_dict()
        assert alike == pytest.approx({x: y for x, y in shares.items() if y and x != name})
        assert set(alike) >= family - {name} or name not in family
        assert screen.compounds.at[name, "targets"] == len(own)


def test_a_stored_result_without_the_columns_gives_the_same(result, tmp_path):
    opened = api.load(result.save(tmp_path))
    pd.testing.assert_frame_equal(opened.comparisons, result.comparisons)
    earlier = opened.comparisons.drop(columns=list(SCREEN_COLUMNS)).assign(cautions="")
    screen = api.screen(replace(opened, comparisons=earlier))
    pd.testing.assert_frame_equal(screen.proteins, api.screen(result).proteins)
    pd.testing.assert_frame_equal(screen.hits, api.screen(result).hits)


def test_four_comparisons_are_no_screen(result):
    tests = result.comparisons
    few = tests[tests["condition"].isin(tests["condition"].unique()[:4])]
    with pytest.raises(api.InputError, match="5 comparisons"):
        api.screen(replace(result, comparisons=few))


def with_own_targets(compounds, *proteins):
    """Each of `proteins` lists its compounds. Then come a target for each, and many of none."""
    responds = np.zeros((compounds, len(proteins)), bool)
    for column, rows in enumerate(proteins):
        responds[list(rows), column] = True
    return np.hstack([responds, np.eye(compounds, 1000, dtype=bool)])


def test_targets_of_a_family_or_of_a_few_are_not_marked():
    hitter, few = range(0, 50, 5), (20, 31, 42, 47)
    family = [range(15), range(14), range(1, 15)]
    of_two_families = [range(20, 30), range(20, 25), range(25, 30)]
    marked = are_frequent_hitters(with_own_targets(50, hitter, few, *family, *of_two_families))
    assert np.flatnonzero(marked).tolist() == [0]


def test_a_screen_of_one_family_has_no_frequent_hitter():
    responds = np.zeros((6, 1000), bool)
    responds[:, :4] = True
    assert not are_frequent_hitters(responds).any()
    assert are_frequent_hitters(with_own_targets(6, range(6)))[0]
