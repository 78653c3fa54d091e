from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from meltscope.model import api
from meltscope.model.biology.curves.linear_models import Fit, VariancePrior, f_test, indicators
from meltscope.model.biology.series.order import in_order
from meltscope.model.biology.series.question import UNORDERED
from tests.model.biology.planted_curves import ALL_TROUBLES, TIMES, tally, time_course


@pytest.mark.parametrize(
    ("order", "control", "is_ordered"),
    [
        ("0|12|24|108", "0", True),
        ("mock|t2|t10", "mock", True),
        ("0|30 min|2 h|1 day", "0", True),
        ("DMSO|500nM|2,5 µM|1 mM", "DMSO", True),
        ("-2|0|0.25|0.5", "0", True),
        ("day-1|day-2|day-10", None, True),
        ("1 G1|2 S|3 G2", "2 S", True),
        ("vehicle|5FU|6MP", "vehicle", False),
        ("vehicle|A1|B2", "vehicle", False),
    ],
)
def test_conditions_are_put_in_their_order(order, control, is_ordered):
    names = order.split("|")
    assert in_order(sorted(names), control) == (names, is_ordered)


def test_the_f_test_is_scipys_whatever_is_missing():
    values = np.random.default_rng(0).normal(size=(3, 9))
    values[1, 4], values[2, :3] = np.nan, np.nan
    weights, groups = np.ones_like(values), indicators(pd.Series(list("aaabbbccc")))
    errors = Fit.of(values, weights, groups)
    expected = [
        stats.f_oneway(*(x[~np.isnan(x)] for x in row.reshape(3, 3) if not np.isnan(x).all()))
        for row in values
    ]
    found = f_test(Fit.of(values, weights).less(errors), errors)
    np.testing.assert_allclose(found, [each.pvalue for each in expected], rtol=1e-5)


def test_the_prior_of_variances_is_recovered():
    random = np.random.default_rng(0)
    covariate = random.normal(size=20_000)
    variances = np.exp(covariate) * 5 / random.chisquare(5, len(covariate))
    errors = Fit(variances * random.chisquare(3, len(covariate)), np.full(len(covariate), 3))
    prior = VariancePrior.learn(errors, covariate[:, None])
    assert prior.freedom == pytest.approx(5, rel=0.15)
    np.testing.assert_allclose(prior.centres, np.exp(covariate), rtol=0.1)


def test_changes_and_trends_are_found_under_every_trouble():
    table, changed, rising = time_course(500, share=0.2, replicates=3, **ALL_TROUBLES)
    result = api.fit(table, null_samples=0)
    found = api.biology(result)
    tests = found.series.set_index("id")
    for column, sought in (("q_value", changed), ("trend_q_value", rising)):
        false, power = tally(set(tests.index[tests[column] <= 0.05]), changed, sought)
        assert false <= 0.07
        assert power >= 0.8
    assert tests.loc[list(rising), "trend"].median() == pytest.approx(1.1, abs=0.25)
    assert tuple(found.series_profiles["condition"][:4]) == TIMES
    both = found.series_profiles.merge(result.comparisons, on=["id", "condition"])
    assert (both["area"] - both["abc"]).abs().median() < 1e-3


def test_without_replicates_only_a_trend_is_tested():
    table, changed, rising = time_course(200, share=0.2, replicates=1, jitter=0.2)
    tests = api.biology(api.fit(table)).series
    assert tests["p_value"].isna().all()
    false, power = tally(set(tests.query("trend_q_value <= 0.05")["id"]), changed, rising)
    assert false <= 0.07
    assert power >= 0.3  # Four points leave two degrees of freedom.


def test_without_an_order_only_any_change_is_tested():
    table = api.simulate(3, conditions=("vehicle", "b", "a")).table
    found = api.biology(api.fit(table, null_samples=0))
    assert found.series[["p_value", "trend_p_value"]].count().tolist() == [3, 0]
    assert UNORDERED in found.notes["series"][0]


def test_a_hit_that_the_series_does_not_find_is_named():
    result = api.fit(api.simulate(3, conditions=("vehicle", "b", "a")).table, null_samples=0)
    weakest = api.biology(result).series.query("q_value > 0.05")["id"].iloc[-1]
    called = result.comparisons.assign(q_value=np.where(result.comparisons["id"] == weakest, 0, 1))
    notes = api.biology(replace(result, comparisons=called)).notes["series"]
    assert notes[-1] == f"Not among these, but hits of one comparison: {weakest}."
