from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.stats import norm

from benchmarks import untidy_experiments as untidy
from meltscope.model import api
from meltscope.model.compute.batches import Work
from meltscope.model.melting.moderated.contrasts import SCENARIOS, Contrasts
from meltscope.model.melting.moderated.directions import BANDS, SHIFT, Projections
from meltscope.model.melting.moderated.method import statistics_under
from meltscope.model.melting.moderated.model import ModeratedModel
from meltscope.model.melting.moderated.null import draw, tail
from meltscope.model.melting.moderated.paired import CurveIndex
from meltscope.model.melting.moderated.runs import RunNoise
from meltscope.model.melting.pairing import stack_pairs


def one_test(signs, days, values, precisions, nuisance=0.0):
    index = CurveIndex(np.zeros(len(signs), int), np.asarray(signs), np.asarray(days))
    nuisance = np.full((1, values.shape[1]), nuisance)
    return Projections(index, values, precisions, np.full(1, 0.1), nuisance)


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(2, 4), st.floats(0, 5))
def test_the_sums_are_those_of_dense_least_squares(seed, treated, untreated, day_ratio):
    random, count = np.random.default_rng(seed), treated + untreated
    signs, days = np.r_[[1] * treated, [-1] * untreated], np.r_[:treated, :untreated]
    values, precisions = random.normal(size=(count, 1)), random.lognormal(size=(count, 1))
    data = one_test(signs, days, values, precisions)
    sums = Contrasts.of(data, np.full(BANDS, day_ratio), SCENARIOS)
    factors = [
        np.where(signs > 0, each.condition, each.control) * np.where(is_stray, each.stray, 1)
        for each in SCENARIOS
        for is_stray in np.eye(count)[: 1 if each.stray == 1 else count]
    ]
    assert len(factors) == len(sums.tests)
    contrasts, log_dets = null_space(np.ones((1, count))), []
    for row, own in enumerate(factors / precisions[:, 0]):
        covariance = np.diag(own) + day_ratio * np.equal.outer(days, days)
        covariance = contrasts.T @ covariance @ contrasts
        precision = contrasts @ np.linalg.solve(covariance, contrasts.T)
        x, half = values[:, 0], signs / 2
        score = half @ precision @ x / np.sqrt(half @ precision @ half)
        assert sums.score[row] == pytest.approx(score, abs=1e-5)
        assert sums.within[row, SHIFT] == pytest.approx(x @ precision @ x - score**2, abs=1e-4)
        log_dets.append(sums.log_det[row, SHIFT] - np.linalg.slogdet(covariance)[1])
    assert np.ptp(log_dets) < 1e-4


def test_the_draws_follow_the_model_that_the_bayes_factor_assumes():
    state = api.fit(api.simulate(100, day_effect=1, outliers=0.03).table, null_samples=1).state
    prior = ModeratedModel.of(state.hierarchies["designed"].comparisons[0].model).prior
    prior = replace(prior, odds=np.array([1, 0.5, 0.2, 0.1, 0.05, 0.5, 0.2]))
    like = one_test([1, 1, -1, -1], [0, 1, 0, 1], np.zeros((4, 9)), np.ones((4, 9)), 0.002)
    draws = prior.log_bayes_factors(
        draw(prior, like.take(np.zeros(8000, int)), np.random.default_rng(0))
    )
    assert np.mean(2 / (1 + np.exp(draws.clip(max=50)))) == pytest.approx(1, abs=0.025)


def test_each_runs_variance_and_the_days_are_recovered():
    random, variances, tests = np.random.default_rng(0), np.array([0.3, 0.6, 2.1, 1]), 1500
    like = one_test([-1, 1, -1, 1], [0, 0, 1, 1], np.zeros((4, 9)), np.ones((4, 9)))
    own = random.normal(0, np.sqrt(variances)[:, None], (tests, 4, 9))
    days = random.normal(0, np.sqrt(2), (tests, 2, 9)).repeat(2, axis=1)
    values = (own + days) * random.lognormal(0, 0.5, (tests, 1, 1))
    found = RunNoise.learn(replace(like.take(np.zeros(tests, int)), values=values.reshape(-1, 9)))
    np.testing.assert_allclose(np.median(found.run_variances, axis=1), variances, rtol=0.2)
    np.testing.assert_allclose(found.day_ratios, 2, rtol=0.25)


def test_weighted_draws_give_a_known_tail():
    random = np.random.default_rng(0)
    z = random.normal(4 * random.integers(2, size=20_000))
    table = tail(4 * z - 8)
    for cut in (1, 3, 5.5):
        found = np.interp(4 * cut - 8, table.statistic, table.log_p_value)
        assert found == pytest.approx(norm.logsf(cut), abs=0.15)


@pytest.mark.parametrize(
    "trouble",
    [
        {"tail_freedom": 3, "noise_growth": 0.5},
        {"day_effect": 1, "replicates": 3},
        {"missing": 0.1, "outliers": 0.02, "replicates": 4},
    ],
)
def test_planted_shifts_are_found_and_the_rest_is_calibrated(trouble):
    made = api.simulate(800, shifted=0.1, **trouble)
    found = api.fit(made.table, null_samples=2).comparisons.dropna(subset="p_value")
    moved, hit = found["id"].isin(made.truth["id"]), found["q_value"] <= 0.05
    assert hit[moved].mean() > 0.85 and (~moved[hit]).mean() <= 0.1
    assert (found["p_value"][~moved] < 0.05).mean() < 0.08


@pytest.mark.parametrize(
    ("name", "least_power"),
    [
        ("Drug three times as noisy, 4 against 2", 0.3),
        ("10 against 6, with unequal loading", 0.8),
        ("Less abundant proteins over a background", 0.9),
        ("Contaminants that zigzag", 0.9),
    ],
)
def test_an_untidy_experiment_keeps_its_list_true(name, least_power):
    made = untidy.EXPERIMENTS[name](0)
    false, power = untidy.outcome(made, api.fit(made.table, null_samples=1))
    assert false <= 0.12 and power >= least_power


def test_the_test_without_a_replicate_knows_the_abundances_and_the_runs():
    made = untidy.with_background(untidy.noisier(0, vehicle=4, drug=3, ids=60), 0, share=0.2)
    table, id = made.table.query("protein != 'SIM01' or replicate != '1'").copy(), "SIM01"
    table.loc[table.eval("protein == @id and condition == 'drug'"), "value"] /= 4
    result = api.fit(table, null_samples=1)
    model = ModeratedModel.of(result.state.hierarchies["designed"].comparisons[0].model)
    test = stack_pairs(api.Protein.from_result(result, id).curves, [("drug", "vehicle")])
    stated = result.comparisons.set_index("id").loc[id, "statistic"]
    assert statistics_under(model, test, Work())[0] == pytest.approx(stated, abs=1e-4)


def test_runs_on_different_temperatures_are_compared():
    fine = api.simulate(400, shifted=0.1, temperatures=np.arange(37, 68, 1.5))
    table = fine.table[(fine.table["temperature"] % 3 == 1) == (fine.table["condition"] == "drug")]
    hits = api.fit(table, null_samples=1).hits["id"].isin(fine.truth["id"])
    assert hits.sum() >= 34 and (~hits).sum() <= 4


@pytest.mark.parametrize("ids", [1, 2, 12])
def test_few_ids_get_the_same_test(ids):
    made = api.simulate(ids, shifted=1 / ids, shift=6, replicates=3)
    result = api.fit(made.table, null_samples=1)
    assert result.state.hierarchies["designed"].gpmelt_null is None
    assert result.hits["id"].tolist() == made.truth["id"].tolist()


def test_a_pair_without_replicates_is_not_tested_and_says_so():
    table = api.simulate(5, conditions=("vehicle", "low", "high")).table
    result = api.fit(table.query("condition == 'high' or replicate == '1'"), null_samples=1)
    tested = result.comparisons.groupby("condition")["p_value"].count()
    assert tested.to_dict() == {"high": 5, "low": 0}
    assert any("low against vehicle has no p-values" in note for note in result.notes)


def test_no_replicate_strays_where_output_scales_are_shared():
    made = api.simulate(100, shifted=0.05, replicates=3, noise=0.02, jitter=0.2)
    table, (id, shift) = made.table, made.truth.loc[0, ["id", "shift"]]
    spoiled = table.eval("protein == @id and condition == 'vehicle' and replicate == '1'")
    table.loc[spoiled, "value"] *= np.exp(np.sign(shift) * np.linspace(-1.5, 1.5, 10))
    lenient, strict = (
        api.fit(table, output_scales=kind, null_samples=1).comparisons.set_index("id")["p_value"]
        for kind in ("per-replicate", "shared")
    )
    assert lenient[id] < strict[id] / 100
