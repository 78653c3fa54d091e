"""The sizes of a response, each as (rows, 3): the estimate and its 95% interval."""

import numpy as np
from scipy.special import stdtr

from meltscope.model.assays.response.effects.posterior import ResponsePosterior
from meltscope.model.compute.batches import Arrays


def changes_of(posterior: ResponsePosterior) -> Arrays:
    """The peak is the temperature where an interval stays furthest from zero, at any dose. The
    change is that at the peak and the top dose. Intervals allow for these choices."""
    design, is_measured = posterior.model.design, posterior.contrasts.is_measured
    doses, rows = design.shapes.doses, np.arange(len(is_measured))
    mean, variance = posterior.at(doses)
    sds = np.sqrt(variance)
    lower_bounds = np.abs(mean) - posterior.quantiles()[:, None, None] * sds
    best = np.where(is_measured, lower_bounds, -np.inf).reshape(
        len(rows), mean.shape[1] * len(doses)
    )
    peak = best.argmax(axis=1) // len(doses)
    dose = (np.abs(mean[rows, peak]) * is_measured[rows, peak]).argmax(axis=1)
    temperatures = is_measured.any(axis=2).sum(axis=1).clip(1)
    # The shape goes to whichever doses happen to stand out at the peak.
    choices = temperatures * (len(doses) if design.has_range else 1)
    quantiles = posterior.quantiles(choices)

    def interval(at: np.ndarray | int) -> np.ndarray:
        found = _interval(mean[rows, peak, at], quantiles * sds[rows, peak, at])
        return np.where(is_measured[rows, peak, at, None], found, np.nan)

    found = {"peak": peak, "log2_change": interval(-1)}
    if design.has_doses:
        found |= {"largest_change": interval(dose), "largest_change_dose": doses[dose]}
    if least := posterior.model.options.min_effect:
        # As in limma's `treat`: the chance of such an estimate, if the change were the smallest.
        size, sd = np.abs(mean[rows, peak, dose]), sds[rows, peak, dose].clip(1e-12)
        tails = sum(stdtr(posterior.df, (edge - size) / sd) for edge in (least, -least))
        found["p_of_size"] = (tails * choices).clip(max=1)
    return found | _abundance_and_stability(posterior, mean[..., -1], sds[..., -1], choices)


def _abundance_and_stability(
    posterior: ResponsePosterior, mean: np.ndarray, sds: np.ndarray, choices: np.ndarray
) -> Arrays:
    """At the top dose: the change at the lowest temperature, and the largest difference from it."""
    (count, steps), model = mean.shape, posterior.model
    rows, is_measured = np.arange(count), posterior.contrasts.is_measured[..., -1]
    first, (abundance, stability) = is_measured.argmax(axis=1), np.full((2, count, 3), np.nan)
    gaps = np.where(is_measured, np.abs(mean - mean[rows, first, None]), -1)
    furthest = gaps.argmax(axis=1)
    top = model.response_columns.reshape(
        len(model.response_columns), steps, -1, model.height_columns.shape[1]
    )[:, :, -1]
    # Only the experiment's lower temperatures are too low to melt anything.
    for step in range(steps // 4 + 1 if steps > 1 else 0):
        own = (first == step) & (is_measured.sum(axis=1) > 1)
        gap, variance = (x[rows, furthest] for x in posterior.of_sums(top - top[:, [step]]))
        abundance[own] = _interval(mean[:, step], posterior.quantiles() * sds[:, step])[own]
        stability[own] = _interval(gap, posterior.quantiles(choices) * np.sqrt(variance))[own]
    return {"abundance_change": abundance, "stability_change": stability}


def _interval(estimates: np.ndarray, half_widths: np.ndarray) -> np.ndarray:
    return estimates[:, None] + np.outer(half_widths, [0, -1, 1])
