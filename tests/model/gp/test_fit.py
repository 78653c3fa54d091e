import gpytorch
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize

from meltscope.model import api
from meltscope.model.core.curves import Curves
from meltscope.model.gp.blocks import ShapeTerms
from meltscope.model.gp.fitting.fit import _prior_pilot
from meltscope.model.gp.fitting.objective import FitSettings, MaximumLikelihood, Rows
from meltscope.model.gp.fitting.posterior_mode import PosteriorMode
from meltscope.model.gp.statement import prior_table
from tests.model.gp.random_trees import random_posterior

PLAIN = {"normalise": "none", "null_samples": 0}
PUBLISHED = PLAIN | {"method": "gpmelt"}


@pytest.mark.parametrize("lengthscales", [1, 2])
@pytest.mark.parametrize("per_node", [(False, False, False), (False, True, True)])
@pytest.mark.parametrize("scaling", [None, "mean"])
def test_an_objectives_gradient_is_the_slope_of_its_loss(lengthscales, per_node, scaling):
    posterior = random_posterior(3, scaling, trees=5)
    rows = Rows.of(posterior.forest, FitSettings(lengthscales, per_node, 1.5, lone_scale=0.01))
    if scaling:
        terms = ShapeTerms.of(posterior.forest, posterior.shapes)
        objective = PosteriorMode(rows, terms, prior_table(posterior.priors, 3))
        point = objective.locate(posterior.parameters).clamp(min=-10)
    else:
        objective = MaximumLikelihood(rows)
        point = objective.locate(posterior.parameters).clamp(0.2, 3)
    step = 1e-6 * torch.tensor(np.random.default_rng(0).normal(size=point.shape))
    rise = objective.evaluate(point + step)[0] - objective.evaluate(point - step)[0]
    slope = (objective.evaluate(point)[1] * step).sum(0)
    torch.testing.assert_close(rise / 2, slope, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("lengthscales", [1, 2])
def test_scipy_cannot_improve_a_published_fit(lengthscales):
    table = api.simulate(4).table.sample(frac=0.9, random_state=0)  # Gaps, but every curve.
    result = api.fit(table, lengthscales=lengthscales, **PUBLISHED)
    assert result.fits["curves"].tolist() == [4] * 4
    for id in result.fits["id"]:
        protein = api.Protein.from_result(result, id)
        fit, points = protein.fit, protein.points.dropna(subset="value")
        lag = np.subtract.outer(*[points["temperature"].to_numpy()] * 2)
        curve = points.groupby(["condition", "replicate"]).ngroup().to_numpy()
        sides, y = np.equal.outer(*[points["condition"].to_numpy()] * 2), points["value"].to_numpy()

        def loss(logs, lag=lag, curve=curve, sides=sides, y=y):
            first, second, noise, top, middle, *own = np.exp(logs)
            slow, fast = (
                np.exp(-(lag**2) / (2 * x**2)) for x in (first, (first, second)[lengthscales - 1])
            )
            leaves = np.take(own, curve) * np.equal.outer(curve, curve) * fast
            cov = (top + middle * sides) * slow + leaves + noise * np.eye(len(y))
            return (y @ np.linalg.solve(cov, y) + np.linalg.slogdet(2 * np.pi * cov)[1]) / 2

        names = ["lengthscale_1", "lengthscale_2", "noise_variance", "output_scale_id"]
        start = [*map(fit.get, names), fit["output_scale_condition"]]
        start = np.log(np.r_[start, protein.replicates["output_scale"]] + 1e-14)
        assert -loss(start) == pytest.approx(fit["log_marginal_likelihood"], abs=1e-6)
        bounds = [(np.log(3), 7)] * 2 + [(np.log(1e-4), 5)] + [(-35, 5)] * (len(start) - 3)
        assert minimize(loss, start, bounds=bounds).fun > loss(start) - 0.05


def test_gpytorch_cannot_improve_a_default_fit():
    result = api.fit(api.simulate(30, outliers=0.05, shifted=0.3).table, lengthscales=2, **PLAIN)
    for id in result.fits["id"][:4]:
        model = api.Protein.from_result(result, id).gpytorch()
        objective = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
        assert len(list(model.named_priors())) == 5
        leaves = model.output_scales[-1]
        loss = -40 * objective(model(*model.train_inputs), model.train_targets)
        by_log_scale = torch.autograd.grad(loss, leaves)[0] * leaves
        assert by_log_scale.abs().max() < 0.3


def test_the_priors_are_those_that_were_simulated():
    made = api.simulate(300, noise=0.06, noise_growth=1, noise_spread=0, jitter=0.4)
    priors = api.fit(made.table, **PLAIN).state.hierarchies["designed"].fit.priors
    assert priors.jitter_variance**0.5 == pytest.approx(0.4, rel=0.15)
    assert np.exp(priors.log_noise / 2) == pytest.approx(0.06, rel=0.1)
    assert priors.noise_shares[2] > 0.9


def test_an_id_gets_the_same_fit_alone_and_among_others():
    table = api.simulate(60, outliers=0.05).table
    together = api.fit(table, **PUBLISHED).fits.set_index("id")
    for id in together.index[::12]:
        alone = api.fit(table[table["protein"] == id], **PUBLISHED).fits.iloc[0]
        for name in ("log_marginal_likelihood", "lengthscale_1", "noise_variance"):
            assert alone[name] == pytest.approx(together.loc[id, name], rel=1e-4)


def test_shared_output_scales_are_equal_and_flag_nothing():
    result = api.fit(api.simulate(10, outliers=0.2).table, output_scales="shared", **PLAIN)
    assert (result.replicates.groupby("id")["output_scale"].nunique() == 1).all()
    assert result.replicates["outlier"].isna().all()


def test_a_level_can_have_an_output_scale_for_each_node():
    table = api.simulate(3, peptides=4, jitter=0.1, noise=0.02).table
    is_stray = (table["peptide"] == "peptide 2") & (table["condition"] == "drug")
    table.loc[is_stray, "value"] *= np.exp((table["temperature"] - 50) / 15)
    shared, own = (
        api.fit(table, peptides="keep", per_node_levels=levels, **PLAIN).replicates
        for levels in ((), ("peptide",))
    )
    assert (shared.groupby("id")["output_scale_peptide"].nunique() == 1).all()
    largest = own.loc[own.groupby("id")["output_scale_peptide"].idxmax(), ["condition", "peptide"]]
    assert largest.to_numpy().tolist() == [["drug", "peptide 2"]] * 3
    with pytest.raises(api.InputError, match="no level 'site'"):
        api.fit(table, per_node_levels=["site"])


def test_the_gpytorch_model_has_the_fitted_likelihood():
    result = api.fit(api.simulate(2, peptides=2, missing=0.1).table, levels=LEVELS, **PLAIN)
    protein = api.Protein.from_result(result, "SIM1")
    model = protein.gpytorch()
    found = model.likelihood(model(*model.train_inputs)).log_prob(model.train_targets)
    assert found.item() == pytest.approx(protein.fit["log_marginal_likelihood"], rel=1e-6)


LEVELS = ("protein", "condition", "peptide", "replicate")


@pytest.mark.parametrize(("lengthscales", "allowed"), [(1, 0.015), (2, 0.03)])
def test_real_fits_reach_the_best_known_optima(real_data, lengthscales, allowed):
    best = pd.read_csv(real_data / "staurosporine/best_known_optima.csv", index_col=0)[::5]
    table = pd.read_csv(real_data / "staurosporine/staurosporine.csv")
    fits = api.fit(
        table[table["protein"].isin(best.index)], lengthscales=lengthscales, **PUBLISHED
    ).fits
    gaps = best.iloc[:, lengthscales - 1] - fits.set_index("id")["log_marginal_likelihood"]
    assert (gaps > 0.5).mean() <= allowed


@pytest.mark.parametrize(("temperatures", "ids"), [(10, 200), (20, 200), (100, 40), (200, 20)])
def test_the_priors_are_learned_from_fewer_ids_as_temperatures_grow(temperatures, ids):
    labels = pd.MultiIndex.from_product(
        [range(300), [0, 1], [0, 1]], names=["id", "condition", "replicate"]
    )
    labels, heat = labels.to_frame(index=False).astype("category"), np.arange(temperatures)
    assert _prior_pilot(Curves(labels, heat, np.ones((len(labels), temperatures)))).id_count == ids
