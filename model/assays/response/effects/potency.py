"""The pEC50 of a dose series, from a Hill curve at one temperature."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from meltscope.model.assays.response.effects.posterior import (
    WIDE_SIZE,
    DesignFit,
    ResponsePosterior,
)
from meltscope.model.assays.response.fitting.contrasts import Contrasts
from meltscope.model.assays.response.fitting.errors import ErrorFit
from meltscope.model.assays.response.fitting.shapes import MICROMOLAR, hill_shapes
from meltscope.model.compute.batches import Arrays

NOT_DETERMINED = "not determined by these doses"
_MIDPOINTS = 100
# Added in quadrature to each side of the interval, as no response is exactly a Hill curve.
_DOUBT_OF_SHAPE = 0.1
_CLEAR, _FAINT = 4.0, 2.0  # In SDs from zero: a response has begun; there may be one at all.
_REACH = 0.3  # Decades beyond the top dose that an EC50's interval may reach: twice that dose.


def potencies_of(fit: DesignFit, peak: np.ndarray) -> Arrays:
    """`pec50` (IDs, 3) at the `onset`: the coolest temperature from which the response is clear
    all the way to its peak. The hotter it is, the more compound keeps a protein soluble."""
    doses, fitted = fit.posterior.model.design.shapes.doses, _fitted_sizes(fit.posterior)
    rows, steps = np.flatnonzero(fitted.max(axis=1) > _FAINT), np.arange(fitted.shape[1])
    found, onset = np.full((len(peak), 3), np.nan), peak.copy()
    if len(rows):
        contrasts = _by_temperature(fit, rows)
        is_gap = ~_is_clear(fitted[rows], contrasts) & (steps < peak[rows, None])
        onset[rows] = np.where(is_gap, steps, -1).max(axis=1) + 1
        found[rows] = _pec50s(contrasts.at(onset[rows]), doses)
    return {"pec50": found, "onset": onset}


def potency_by_temperature(fit: DesignFit) -> pd.DataFrame:
    """Of the first ID, as `with_bounds`, at each temperature where its response is clear."""
    design = fit.posterior.model.design
    steps, doses = np.arange(len(design.temperatures)), design.shapes.doses
    contrasts = _by_temperature(fit, 0 * steps)
    table = with_bounds(_pec50s(contrasts.at(steps), doses), doses)
    table.insert(0, "temperature", design.temperatures)
    return table[_is_clear(_fitted_sizes(fit.posterior)[:1], contrasts)[0]].reset_index(drop=True)


def _by_temperature(fit: DesignFit, rows: np.ndarray) -> Contrasts:
    """With errors of the usual size. A large response fits no one shape at all temperatures, which
    the fit takes for large errors and for noisy series. It is neither, at any one temperature."""
    model, data = fit.posterior.model, fit.robust.errors.data.take(rows)
    if model.design.has_range:
        data = replace(data, weights=data.weights / model.blocks.largest(fit.robust.kept[rows]))
    return ErrorFit(model, data).usual_contrasts()


def _fitted_sizes(posterior: ResponsePosterior) -> np.ndarray:
    """(IDs, temperatures): of the change in SDs, at the dose where it is clearest."""
    mean, variance = posterior.at(posterior.model.design.shapes.doses)
    return (np.abs(mean) / np.sqrt(variance.clip(1e-24)) * posterior.contrasts.is_measured).max(2)


def _is_clear(fitted_sizes: np.ndarray, contrasts: Contrasts) -> np.ndarray:
    """(IDs, temperatures): in the fit, and in that temperature's own values."""
    sds = np.sqrt(contrasts.covariance.diagonal(axis1=1, axis2=2)).reshape(contrasts.changes.shape)
    return np.minimum(fitted_sizes, (np.abs(contrasts.changes) / sds).max(axis=2)) > _CLEAR


def _pec50s(contrasts: Contrasts, doses: np.ndarray) -> np.ndarray:
    """(rows, 3): the median and the central 95%, each from the values at one temperature.

    The shapes are curves of the log2 change. The EC50 is where the amount itself is halfway, as in
    TPP: above a shape's midpoint if the amount rises, and below it if it falls.
    """
    shapes = hill_shapes(doses, _MIDPOINTS)
    heights = contrasts.responses(shapes.at(doses).mT).heights(WIDE_SIZE, np.ones((1, 1)))
    halfway = _halfway_log_odds(heights.means[0] / shapes.largest) / shapes.slopes[:, None]
    values = (MICROMOLAR - np.log10(shapes.midpoints) - halfway).T
    order = values.argsort(axis=1)
    below = np.take_along_axis(softmax(heights.log_bayes_factors.T, axis=1), order, 1).cumsum(1)
    places = np.stack([(below < share).sum(axis=1) for share in (0.5, 0.025, 0.975)], axis=1)
    found = np.take_along_axis(values, np.take_along_axis(order, places, 1), 1)
    return found[:, :1] + np.hypot(found - found[:, :1], _DOUBT_OF_SHAPE) * [0, -1, 1]


def with_bounds(found: np.ndarray, doses: np.ndarray) -> pd.DataFrame:
    """The columns pec50, pec50_low, pec50_high and pec50_note.

    Beyond the doses, a pEC50 keeps only the end of its interval that the data give. A curve that
    may still be rising at the top dose has no known plateau, and so no halfway point.
    """
    pec50, low, high = (pd.Series(each) for each in found.T)
    weakest, strongest = MICROMOLAR - np.log10(doses[[-1, 0]])
    is_strong = pec50 > strongest
    is_weak = ~is_strong & ((pec50 < weakest) | (low < weakest - _REACH))
    is_unknown = (low < weakest + _REACH) & (high > strongest - _REACH)
    notes = pd.Series(None, pec50.index, "str").case_when(
        [
            (is_unknown, NOT_DETERMINED),
            (is_strong, "beyond the doses (below the lowest)"),
            (pec50 < weakest, "beyond the doses (above the top)"),
            (is_weak, "possibly above the top dose"),
        ]
    )
    return pd.DataFrame(
        {
            "pec50": pec50.where(notes.isna()),
            "pec50_low": low.where(~is_weak & ~is_unknown),
            "pec50_high": high.where(~is_strong & ~is_unknown),
            "pec50_note": notes,
        }
    )


def _halfway_log_odds(log2_changes: np.ndarray) -> np.ndarray:
    """The log10 odds of the share of a log2 change at which the amount has gone half its way."""
    sizes = np.abs(log2_changes).clip(1e-6)
    shares = (np.logaddexp2(0, sizes) - 1) / sizes
    return np.sign(log2_changes) * np.log10(shares / (1 - shares))
