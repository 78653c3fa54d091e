"""Fit all IDs, and test each comparison."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import softmax

from meltscope.model.assays.response.effects.changes import changes_of
from meltscope.model.assays.response.effects.posterior import fit_designs
from meltscope.model.assays.response.effects.potency import potencies_of
from meltscope.model.assays.response.effects.table import effect_table
from meltscope.model.assays.response.fitting import kinds
from meltscope.model.assays.response.fitting.linear import Groups
from meltscope.model.assays.response.fitting.model import Model, batches
from meltscope.model.assays.response.fitting.null import null_batch
from meltscope.model.assays.response.fitting.tails import replicate_misfits
from meltscope.model.assays.response.points import Observed
from meltscope.model.assays.response.state import ComparisonState
from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import is_hit
from meltscope.model.core.state import NullTable
from meltscope.model.stats.mixtures import mixture_counts, without_own
from meltscope.model.stats.multiple_testing import q_values
from meltscope.model.stats.nulls import table_of_null_draws
from meltscope.model.stats.variances import VariancePrior

_FEWEST_DF = 0.5  # That an ID's own residuals must have for it to be tested.
# For each null sample: about so many values are simulated, within these numbers of statistics.
_VALUES_DRAWN, _DRAWS = 200_000, (3500, 30_000)
_FEWEST_IDS_DRAWN = 500
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Compared:
    """Of one design. tables: for each pair, a row for each ID.
    noise_variances, df: (IDs,), the latter of the residuals. misfits: see `replicate_misfits`."""

    tables: list[pd.DataFrame]
    states: list[ComparisonState]
    noise_variances: np.ndarray
    df: np.ndarray
    misfits: np.ndarray


def compare(
    models: list[Model],
    observed: Observed,
    work: Work,
    known: tuple[ComparisonState, ...] = (),
) -> list[Compared]:
    """`known` holds what an analysis of all IDs learned of the pairs, for a preview."""
    fitting, *drawing = work.split(len(models), *[models[0].options.is_tested] * len(models))
    size = min(model.batch_size for model in models)
    parts = [observed.take(rows) for rows in batches(len(observed), size)]
    outputs = fitting.map("Fitting", partial(_fit_batch, models), parts)
    found: list[Arrays] = [{} for _ in models]
    for key in outputs[0]:
        at, name = key.split()
        found[int(at)][name] = np.concatenate([each[key] for each in outputs])
    by_pair = {each.pair: each for each in known}
    return [
        _compared(model, own, observed.take(slice(None), model.design.columns), by_pair, part)
        for model, own, part in zip(models, found, drawing, strict=True)
    ]


def _fit_batch(models: list[Model], observed: Observed) -> Arrays:
    """Each design's arrays, under its number and their name. Those of pairs have a row for each ID
    and, within that, each pair."""
    arrays: Arrays = {}
    for at, fit in enumerate(fit_designs(models, observed)):
        model, errors, posterior = fit.posterior.model, fit.robust.errors, fit.posterior
        gains = errors.log_gain_of_other_scales.repeat(len(model.design.pairs))
        weights = errors.data.weights
        usual_variance = (weights > 0).sum(axis=1) / weights.sum(axis=1).clip(1e-12)
        changes = changes_of(posterior)
        found: Arrays = changes | {
            "logs": kinds.log_likelihoods(model, posterior.responses, gains),
            "is_compared": posterior.contrasts.is_compared,
            "replicates": _replicates_seen(model, weights),
            "noise_variance": errors.variance * usual_variance,
            "df": errors.squares.df,
            "prior": np.c_[fit.prior.variance, fit.prior.df],
            "misfits": replicate_misfits(fit.robust).astype(np.float32),
        }
        if model.design.has_doses:
            found |= potencies_of(fit, changes["peak"])
        arrays |= {f"{at} {name}": values for name, values in found.items()}
    return arrays


def _replicates_seen(model: Model, weights: np.ndarray) -> np.ndarray:
    """(IDs * pairs, 2): the replicates with a value, of the condition and of the control. A dose
    series counts on both sides: once for its doses, and once for its vehicle."""
    design = model.design
    is_treated = design.treatments > 0 if design.has_doses else np.zeros(len(design.samples), int)
    units = 2 * design.replicates + is_treated
    seen = Groups.of(units).sums(weights) > 0
    sides = np.zeros(seen.shape[1], int)
    sides[units] = is_treated if design.has_doses else design.treatments
    counts = Groups(sides, max(sides.max() + 1, 2)).sums(seen)
    cells = np.c_[[side[:, 0] for side in design.contrasts]].T
    return counts[:, cells // len(design.temperatures)].reshape(-1, 2)


def _compared(
    model: Model, found: Arrays, observed: Observed, known: dict[Pair, ComparisonState], work: Work
) -> Compared:
    design, pairs = model.design, len(model.design.pairs)
    noise, df, priors, misfits = (
        found.pop(x) for x in ("noise_variance", "df", "prior", "misfits")
    )
    of_pairs = [{name: x[at::pairs] for name, x in found.items()} for at in range(pairs)]
    counts = [
        known[pair].counts
        if pair in known
        else mixture_counts(own["logs"][own["is_compared"]], kinds.pseudo_counts(design))
        for pair, own in zip(design.pairs, of_pairs, strict=True)
    ]
    is_compared, is_replicated = (
        found["is_compared"].reshape(-1, pairs).any(axis=1),
        df > _FEWEST_DF,
    )
    nulls = [NullTable([], [])] * pairs
    if model.options.is_tested and (tested := is_compared & is_replicated).any():
        nulls = _nulls(model, np.array(counts), observed.take(tested), priors[tested], work)

    tables, states = [], []
    for pair, own, own_counts, null in zip(design.pairs, of_pairs, counts, nulls, strict=True):
        others = without_own(own["logs"], own_counts, kinds.pseudo_counts(design))
        statistics = kinds.statistics(own["logs"], others, kinds.are_responses(design))
        test = _test(statistics, own, own["is_compared"] & is_replicated, null)
        hits = is_hit(test)
        weakest = float(statistics[hits].min()) if hits.any() else None
        if pair in known and (weakest := known[pair].weakest_hit) is not None:
            hits = statistics >= weakest - _ROUNDING
        probabilities = softmax(own["logs"] + np.log(others), axis=1)
        tables.append(test.join(effect_table(design, own, probabilities, hits)))
        states.append(ComparisonState(pair, own_counts, null, weakest))
    return Compared(tables, states, np.where(is_compared, noise, np.nan), df, misfits)


def _test(
    statistics: np.ndarray, found: Arrays, is_tested: np.ndarray, null: NullTable
) -> pd.DataFrame:
    statistics = np.where(is_tested & bool(null.statistic), statistics, np.nan)
    p_values = null.p_values(statistics) if null.statistic else statistics
    table = pd.DataFrame(
        {"statistic": statistics, "p_value": np.maximum(p_values, found.get("p_of_size", 0))}
    )
    return table.assign(q_value=q_values(table["p_value"]))


def _nulls(
    model: Model, counts: np.ndarray, tested: Observed, priors: np.ndarray, work: Work
) -> list[NullTable]:
    """Pairs with the same numbers of samples pool their draws. Each has its own counts."""
    design, options = model.design, model.options
    sizes = np.bincount(design.cells, minlength=design.cell_count)
    _, pools = np.unique(
        [sizes[x].sum(axis=1) for x in design.contrasts], axis=1, return_inverse=True
    )
    wanted = options.usual_null_samples * int(
        np.clip(_VALUES_DRAWN * len(pools) // len(design.samples), *_DRAWS)
    )
    # The more tests, the smaller the p-values that decide.
    wanted = max(wanted, options.usual_null_samples * len(tested))
    count = max(wanted // int(np.median(np.bincount(pools)[pools])), _FEWEST_IDS_DRAWN)
    rows = np.resize(np.random.default_rng(options.seed).permutation(len(tested)), count)
    parts = [
        (tested.take(rows[part]), VariancePrior(*priors[rows[part]].T), number)
        for number, part in enumerate(batches(count, model.batch_size))
    ]
    outputs = work.map("Drawing the null", partial(null_batch, model, counts), parts)
    logs, is_response = np.concatenate([x["logs"] for x in outputs]), kinds.are_responses(design)
    tables = []
    for pool, own in zip(pools, counts, strict=True):
        draws = logs[:, pools == pool].reshape(-1, logs.shape[2])
        draws = draws[np.isfinite(draws[:, 0])]
        tables.append(table_of_null_draws(kinds.statistics(draws, own, is_response)))
    return tables
