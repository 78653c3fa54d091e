"""The points and posterior curves of a dose series or a ratio assay, as long tables."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from threading import Lock

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from meltscope.model.assays.response.earlier import earlier_posterior
from meltscope.model.assays.response.effects.posterior import DesignFit, fit_designs
from meltscope.model.assays.response.fitting.design import Design, designs_of
from meltscope.model.assays.response.fitting.model import Model, batches
from meltscope.model.assays.response.points import REPLICATE, Observed, as_matrix
from meltscope.model.assays.response.samples import sample_columns
from meltscope.model.assays.response.state import ResponseResult, ResponseState
from meltscope.model.core.arrays import group_mean, group_sum, positive_log, ratio
from meltscope.model.core.conditions import Pair
from meltscope.model.core.intervals import GRID_POINTS
from meltscope.model.core.options import Options

_BELOW_THE_DOSES = 10  # The curve begins this many times below the lowest dose.


@dataclass(frozen=True)
class Drawn:
    """One pair of some IDs. Of its curves: mean, variance (IDs, temperatures, doses or 1),
    quantiles (IDs,) and is_measured (IDs, temperatures). Of the design's samples (IDs, samples):
    `shown` weights, their `kept` shares, misfits, and the fitted `factors`."""

    rows: slice
    design: Design
    pair: Pair
    doses: np.ndarray | None
    mean: np.ndarray
    variance: np.ndarray
    quantiles: np.ndarray
    is_measured: np.ndarray
    weights: np.ndarray
    kept: np.ndarray
    misfits: np.ndarray
    factors: np.ndarray | float


def models_of(result: ResponseResult) -> list[Model]:
    return _kept_models(result.state, result.samples, result.options)[0]


@cached(LRUCache(4), lambda state, samples, options: (id(state), id(samples), options), Lock())
def _kept_models(
    state: ResponseState, samples: pd.DataFrame, options: Options
) -> tuple[list[Model], object]:
    """All proteins of a result share them. The arguments are kept too, so that no others can take
    their addresses."""
    pairs = [each.pair for each in state.comparisons]
    designs = designs_of(samples, pairs, options.swap) if pairs else []
    models = [Model(*each, options) for each in zip(designs, state.errors, strict=True)]
    return models, (state, samples)


def observed_of(
    result: ResponseResult, ids: Collection[str] | None
) -> tuple[pd.Index, pd.DataFrame, Observed]:
    """Those of the IDs that have points, the points, and their matrix."""
    points = result.measurements
    points = points if ids is None else points[points["id"].isin(ids)]
    present = pd.Index(points["id"].unique().astype(str))
    return present, points, as_matrix(points, result.samples, present)


def change_curves(
    result: ResponseResult, ids: Collection[str] | None = None, pair: Pair | None = None
) -> pd.DataFrame:
    """id, condition, control, temperature and any dose; then the mean, variance and 95% band, from
    low to high, of the log2 change. Only temperatures at which the ID was compared have rows.

    With a `pair`, which must be among the result's, the other pairs are left out.
    """
    present, _, observed = observed_of(result, ids)
    drawn = _all_drawn(result, observed, pair)
    return pd.concat([curves_table(present, each) for each in drawn], ignore_index=True)


def change_points(
    result: ResponseResult, ids: Collection[str], pair: Pair | None = None
) -> pd.DataFrame:
    """A row for each value that is drawn with each `comparison`, so a control's recur. In log2:

    change: from the control's fitted level, and without the hidden factors.
    measured, uploaded: from the mean of the control's values beside it, with no model. The first
        is normalised, and the second is not. Empty where the control has no value there.
    With its `weight`, and whether it is `wild` or its replicate an `outlier`.
    """
    present, points, observed = observed_of(result, ids)
    return drawn_points(result, present, points, observed, _all_drawn(result, observed, pair))


def drawn_points(
    result: ResponseResult,
    present: pd.Index,
    points: pd.DataFrame,
    observed: Observed,
    drawn: list[Drawn],
) -> pd.DataFrame:
    """The table of `change_points`, from what `observed_of` gives."""
    logs = positive_log(points["uploaded"].where(points["value"].notna()).to_numpy()) / np.log(2)
    uploaded = as_matrix(points.assign(value=logs), result.samples, present)
    tables = [points_table(result, present, each, observed.logs, uploaded.logs) for each in drawn]
    points, replicates = pd.concat(tables, ignore_index=True), result.replicates
    strays = replicates.loc[replicates["outlier"].fillna(False), REPLICATE].astype(str)
    return points.assign(
        outlier=pd.MultiIndex.from_frame(points[REPLICATE]).isin(
            list(strays.itertuples(index=False))
        )
    )


def _all_drawn(result: ResponseResult, observed: Observed, only: Pair | None) -> list[Drawn]:
    """By pair, and within that by ID."""
    pairs = [each.pair for each in result.state.comparisons or result.state.earlier]
    return sorted(drawn_batches(result, observed, only), key=lambda drawn: pairs.index(drawn.pair))


def drawn_batches(
    result: ResponseResult, observed: Observed, only: Pair | None = None
) -> Iterator[Drawn]:
    for stored in (each for each in result.state.earlier if only in (None, each.pair)):
        found = earlier_posterior(
            result.samples,
            stored.pair,
            result.options,
            stored.model,
            observed.logs,
            observed.counts,
        )
        design = Design(found.samples, (stored.pair,))
        curves = found.doses, found.mean, found.variance, found.quantiles, found.measured
        points = found.weights, found.weights, found.misfits, 0.0
        yield Drawn(slice(None), design, stored.pair, *curves, *points)
    if models := models_of(result):
        for rows in batches(len(observed), min(model.batch_size for model in models)):
            for fit in fit_designs(models, observed.take(rows)):
                yield from drawn_pairs(rows, fit, only)


def drawn_pairs(rows: slice, fit: DesignFit, only: Pair | None) -> Iterator[Drawn]:
    posterior, robust = fit.posterior, fit.robust
    design, doses = posterior.model.design, None
    if only not in (None, *design.pairs):
        return
    if design.has_doses:
        lowest, top = design.shapes.doses[[0, -1]]
        count = GRID_POINTS // 2 if design.has_range else GRID_POINTS
        doses = np.r_[0, np.geomspace(lowest / _BELOW_THE_DOSES, top, count)]
    mean, variance = posterior.at(design.shapes.doses if doses is None else doses)
    quantiles, is_measured = posterior.quantiles(), posterior.contrasts.is_measured.any(axis=2)
    weights, factors = robust.errors.data.weights, robust.errors.fitted_factors
    for at, pair in enumerate(design.pairs):
        if only not in (None, pair):
            continue
        own = slice(at, None, len(design.pairs))
        curves = doses, mean[own], variance[own], quantiles[own], np.asarray(is_measured)[own]
        points = weights * design.shown(at), robust.kept, robust.misfits, factors
        yield Drawn(rows, design, pair, *curves, *points)


def curves_table(ids: pd.Index, drawn: Drawn) -> pd.DataFrame:
    rows, steps = drawn.is_measured.nonzero()
    mean, variance = (each[rows, steps].ravel() for each in (drawn.mean, drawn.variance))
    doses = {} if drawn.doses is None else {"dose": np.tile(drawn.doses, len(rows))}
    rows, steps = (each.repeat(drawn.mean.shape[2]) for each in (rows, steps))
    half_width = drawn.quantiles[rows] * np.sqrt(variance)
    return pd.DataFrame(
        {
            "id": ids[drawn.rows].take(rows),
            "condition": drawn.pair[0],
            "control": drawn.pair[1],
            "temperature": drawn.design.temperatures[steps],
            **doses,
            "mean": mean,
            "variance": variance,
            "low": mean - half_width,
            "high": mean + half_width,
        }
    )


def points_table(
    result: ResponseResult, ids: pd.Index, drawn: Drawn, logs: np.ndarray, uploaded: np.ndarray
) -> pd.DataFrame:
    design, weights, samples = drawn.design, drawn.weights, drawn.design.samples
    logs, uploaded = (each[drawn.rows][:, design.columns] for each in (logs, uploaded))
    is_control = samples["dose"] == 0 if design.has_doses else samples["condition"] == drawn.pair[1]
    is_control, blocks = is_control.to_numpy(), design.blocks

    def from_control(values: np.ndarray) -> np.ndarray:
        return values - group_mean(np.where(is_control, values, np.nan).T, blocks)[blocks].T

    fitted, values = _at_samples(drawn) * ~is_control, logs - drawn.factors
    sums = (group_sum(each.T, blocks) for each in (weights * (values - fitted), weights))
    cells = {
        "change": values - ratio(*sums)[blocks].T,
        "measured": from_control(logs),
        "uploaded": from_control(uploaded),
        "weight": drawn.kept,
        "wild": (drawn.misfits > result.state.outlier_cut) & (drawn.kept < 1),
    }
    rows, columns = ((weights > 0) & drawn.is_measured[:, design.steps]).nonzero()
    table = samples[sample_columns(samples)].take(columns).reset_index(drop=True)
    table.insert(0, "id", ids[drawn.rows].take(rows))
    table = table.assign(comparison=drawn.pair[0], control=drawn.pair[1])
    return table.assign(**{name: each[rows, columns] for name, each in cells.items()})


def _at_samples(drawn: Drawn) -> np.ndarray:
    """(IDs, samples): the curves, read at each sample's temperature and dose."""
    design = drawn.design
    if drawn.doses is None:
        return drawn.mean[:, design.steps, 0]
    doses = design.samples["dose"].to_numpy().clip(drawn.doses[1])
    places = np.interp(np.log(doses), np.log(drawn.doses[1:]), range(1, len(drawn.doses)))
    below, above = (drawn.mean[:, design.steps, x(places).astype(int)] for x in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)
