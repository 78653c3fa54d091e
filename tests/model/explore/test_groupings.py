import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmarks.choices import proteins
from meltscope.model import api
from meltscope.model.explore.groupings import replicate_scales
from meltscope.model.melting.effects import TYPICAL_SHIFT


def dense_likelihood(protein, groups):
    """From the covariance of all of the protein's points."""
    curves = protein.compared_curves()
    keys, (rows, steps) = curves.labels.assign(**curves.attributes), curves.observed.nonzero()
    first, at = keys.iloc[0], curves.temperatures[steps]
    group = keys["condition"].astype(str).map({x: own[0] for own in groups for x in own}).to_numpy()
    own = replicate_scales(curves).to_numpy()
    shift = max(first["output_scale_condition"], TYPICAL_SHIFT * first["unit"] ** 2)
    slow, fast = (
        np.exp(-0.5 * ((at[:, None] - at) / first[f"lengthscale_{x}"]) ** 2) for x in (1, 2)
    )
    covariance = (
        slow * (first["output_scale_id"] + shift * (group[rows, None] == group[rows]))
        + fast * own[rows] * (rows[:, None] == rows)
        + first["noise_variance"] * np.eye(len(at))
    )
    return multivariate_normal(cov=covariance).logpdf(curves.values[rows, steps])


@pytest.mark.parametrize("options", [{}, {"lengthscales": 2, "scaling": "none"}])
def test_every_score_is_that_of_a_dense_gaussian(options):
    made = api.simulate(3, conditions=["vehicle", *"ABC"], shifted=0.5, missing=0.1, seed=2)
    result = api.fit(made.table, null_samples=0, **options)
    for id in result.fits["id"]:
        protein = api.Protein.from_result(result, id)
        ranking = api.groupings(protein).ranking
        dense = np.array([dense_likelihood(protein, groups) for groups in ranking["groups"]])
        merged = dense[ranking["groups"].map(len) == 1]
        np.testing.assert_allclose(ranking["log_marginal_likelihood"], dense - merged, atol=1e-4)
        assert ranking["probability"].sum() == pytest.approx(1)
        assert ranking["probability"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("conditions", "flaws"),
    [
        (5, {"shift": 4, "noise": 0.03, "jitter": 0}),
        (5, {"shift": 4, "noise": 0.03, "jitter": 0.3, "outliers": 0.03}),
        (7, {"shift": 7, "jitter": 0.2}),  # The fit often blames the shifted replicates instead.
    ],
)
def test_the_true_grouping_is_best(conditions, flaws):
    cases = proteins(conditions, 20, shifted=0.5, **flaws)
    right = [set(map(frozenset, api.groupings(each).best)) == truth for each, truth in cases]
    assert np.mean(right) >= 0.9


def test_the_search_agrees_with_enumeration_where_pairs_are_in_doubt():
    doubtful = 0
    for protein, _ in proteins(7, 4, shifted=0.8, shift=2, noise=0.1, jitter=1.0):
        exact, walked = (api.groupings(protein, search=x) for x in (False, True))
        assert (len(exact.ranking), exact.trace.empty, walked.trace.empty) == (877, True, False)
        np.testing.assert_allclose(walked.together, exact.together, atol=0.05)
        doubtful += (abs(exact.together - 0.5) < 0.4).any(axis=None)
    assert doubtful


def test_nine_conditions_are_searched_and_the_same_seed_gives_the_same_answer():
    protein, truth = next(proteins(9, 1, shifted=1, shift=6, noise=0.03, jitter=0))
    found = api.groupings(protein)
    assert set(map(frozenset, found.best)) == truth
    assert set(found.trace["walk"]) == {"all together", "all apart"}
    assert found.together.equals(api.groupings(protein).together)


def test_one_peptide_can_be_grouped_on_its_own():
    made = api.simulate(2, conditions=["vehicle", *"AB"], peptides=3, shifted=1, shift=7, jitter=0)
    id, shifted = made.truth.iloc[0][["id", "condition"]]
    protein = api.Protein.from_result(api.fit(made.table, peptides="keep", null_samples=0), id)
    for within in (None, {"peptide": "peptide 2"}):
        best = api.groupings(protein, within).best
        assert len(best) == 2
        assert (shifted,) in best


def test_one_condition_is_refused():
    result = api.fit(api.simulate(1, conditions=["vehicle"]).table)
    with pytest.raises(api.InputError, match="SIM1 has 1"):
        api.groupings(api.Protein.from_result(result, "SIM1"))
