"""The lower levels of one ID's hierarchy, from the kernels of the GPyTorch statement.

A replicate's curve is its condition's response f plus its departures d ~ N(0, K). With Σ the
covariance of all errors, and A = K Σ⁻¹, the departures given f have the mean A (y - f). So

    E(f + d) = E(f) + A (y - E(f)),    Var(f + d) = (I - A) Var(f) (I - A)' + K - A K
"""

import numpy as np
import pandas as pd

from meltscope.model.assays.response.effects.posterior import DesignFit
from meltscope.model.assays.response.fitting.design import PLEX
from meltscope.model.assays.response.fitting.linear import VAGUE_SD
from meltscope.model.assays.response.fitting.model import Model
from meltscope.model.assays.response.samples import sample_columns

_NOT_OF_A_REPLICATE = (PLEX, "dose")


def replicate_curves(fit: DesignFit, pair: int) -> pd.DataFrame:
    """For each sample of the first ID that is drawn with this pair: its labels, and the mean,
    variance and 95% band of its replicate's log2 change from the control."""
    model, errors = fit.posterior.model, fit.robust.errors
    design, data = model.design, errors.data
    own = design.shown(pair) & (data.weights[0] > 0)
    mean, covariance = (each[pair] for each in fit.posterior.of_contrasts())
    in_contrast = (design.cells[own, None] == design.contrasts[0][pair]).astype(float)
    response, response_covariance = in_contrast @ mean, in_contrast @ covariance @ in_contrast.T

    v, cells = fit.posterior.variance[pair], np.ix_(own, own)
    sources = _covariances(fit)
    none = np.zeros((len(own), len(own)))
    departures = sum(
        (x for name, x in sources.items() if name not in (*_NOT_OF_A_REPLICATE, "factors")), none
    )[cells]
    levels = VAGUE_SD**2 * (design.blocks[own, None] == design.blocks[own])
    total = sum(sources.values(), none)[cells] + np.diag(1 / data.weights[0, own]) + levels
    gain = np.linalg.solve(total, departures).T
    left = np.eye(own.sum()) - gain
    mean = response + gain @ (data.values[0, own] - response)
    variance = (left @ response_covariance @ left.T + v * left @ departures).diagonal().clip(0)
    half_width = fit.posterior.quantiles()[pair] * np.sqrt(variance)
    table = design.samples.loc[own, sample_columns(design.samples)].reset_index(drop=True)
    return table.assign(mean=mean, variance=variance, low=mean - half_width, high=mean + half_width)


def variation(fit: DesignFit, pair: int) -> pd.DataFrame:
    """For the first ID, each `source` with its `sd` in log2 and the `usual_sd` of all IDs.

    The sources are the response, the design's terms by their names, the factors and the noise.
    The response's is the root mean square of its posterior mean at the measured cells.
    """
    model, errors, posterior = fit.posterior.model, fit.robust.errors, fit.posterior
    shown, v = model.design.shown(pair), posterior.variance[pair]
    change = posterior.of_contrasts()[0][pair][posterior.contrasts.is_measured[pair].ravel()]
    rows = [("response", np.sqrt((change**2).sum() / max(len(change), 1)), np.nan)]
    usual_covariances = _usual_covariances(model)
    for name, covariance in _covariances(fit).items():
        own, usual = (x.diagonal()[shown].mean() for x in (covariance, usual_covariances[name]))
        rows.append((name, np.sqrt(v * own), np.sqrt(usual)))
    weights = (errors.data.weights / fit.robust.kept)[0, shown]
    usual = np.exp(model.errors.noise.offsets[shown].mean() / 2)
    noise = np.sqrt(v * (weights > 0).sum() / weights.sum()) if weights.any() else np.nan
    return pd.DataFrame([*rows, ("noise", noise, usual)], columns=["source", "sd", "usual_sd"])


def _usual_covariances(model: Model) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for term in model.design.terms:
        found[term.name] = found.get(term.name, 0) + model.covariance_of(term)
    if len(model.factors):
        found["factors"] = model.factors.T @ model.factors
    return found


def _covariances(fit: DesignFit) -> dict[str, np.ndarray]:
    """Of the first ID's errors over v, by their source."""
    errors = fit.robust.errors
    found = {
        name: x if name == PLEX else errors.scales[0] ** 2 * x
        for name, x in _usual_covariances(errors.model).items()
    }
    if errors.sensitive_sds[0]:
        columns = errors.sensitive_sds[0] * errors.sensitive_columns[:, 0]
        found["culture"] += columns @ columns.T
    return found
