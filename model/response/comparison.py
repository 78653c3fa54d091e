"""Fit, test and measure one comparison of all IDs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.arrays import q_values
from meltscope.model.core.columns import CHANGE_COLUMNS, POTENCY_COLUMNS
from meltscope.model.core.options import Options
from meltscope.model.core.state import ComparisonState, NullTable
from meltscope.model.response.model import Observed, ResponseModel, learn_model
from meltscope.model.response.posterior import ResponsePosterior, is_within_doses
from meltscope.model.response.samples import Design
from meltscope.model.response.significance import (
    null_table,
    reshuffled,
    statistics,
    weighted,
    without_response,
)
from meltscope.model.response.strays import replicate_scales

_BATCH_CELLS = 600_000  # IDs times shapes times temperatures squared.
_LEARNING_IDS = 4000
_NULL_CELLS, _NULL_DRAWS = 1_500_000, (1200, 15_000)  # For each null sample.
_LEAST_CHANGE = 0.2  # Of either kind, in log2, for it to be named.


@dataclass(frozen=True)
class Compared:
    """table: a row for each ID. scales: see `replicate_scales`."""

    table: pd.DataFrame
    noise_variances: np.ndarray
    scales: np.ndarray
    state: ComparisonState


def compare(design: Design, observed: Observed, options: Options, work: Work) -> Compared:
    learning, fitting, drawing = work.split(1, 2, options.is_tested)
    pilot = observed.take(slice(None, None, len(observed) // _LEARNING_IDS + 1))
    learn = partial(_learning_batch, design, options.normalise == "auto")
    model = ResponseModel.of(learning.map("Learning from all IDs", learn, [pilot])[0])
    size = max(1, _BATCH_CELLS // _cells(design))
    batches = [observed.take(slice(at, at + size)) for at in range(0, len(observed), size)]
    outputs = fitting.map("Fitting", partial(fit_batch, design, model, options), batches)
    found = {name: np.concatenate([each[name] for each in outputs]) for name in outputs[0]}

    table, null = effect_table(design, found), NullTable([], [])
    table["statistic"] = table["p_value"] = table["q_value"] = np.nan
    if options.is_tested and (tested := found["is_testable"]).any():
        null = _null(design, model, observed.take(tested), options, drawing)
        p_values = null.p_values(found["statistic"][tested])
        table.loc[tested, "statistic"], table.loc[tested, "p_value"] = (
            found["statistic"][tested],
            p_values,
        )
        table["q_value"] = q_values(table["p_value"])
    state = ComparisonState(design.pair, model.as_lists(), null)
    return Compared(table, found["noise_variance"], found["scales"], state)


def posterior_of(
    design: Design, model: ResponseModel, options: Options, observed: Observed
) -> ResponsePosterior:
    likelihood = weighted(model.likelihood(design, observed), model.noise, _lets_stray(options))
    return ResponsePosterior(likelihood, model.noise)


def fit_batch(design: Design, model: ResponseModel, options: Options, observed: Observed) -> Arrays:
    plain = model.likelihood(design, observed)
    posterior = ResponsePosterior(weighted(plain, model.noise, _lets_stray(options)), model.noise)
    is_compared, seen = posterior.measured.any(axis=1), plain.weights > 0
    treated = design.samples["dose"] > 0 if design.has_doses else design.shapes[:, 0] > 0
    replicates = pd.get_dummies(design.samples["replicate"]).to_numpy(float)
    counts = [
        ((seen * np.asarray(side)) @ replicates > 0).sum(axis=1) for side in (treated, ~treated)
    ]
    return posterior.effects() | {
        "statistic": statistics(posterior.likelihood, model.noise),
        "is_compared": is_compared,
        "is_testable": is_compared & (plain.kept.sum(axis=1) > 0.5),
        "noise_variance": np.where(is_compared, posterior.noise_variance, np.nan),
        "scales": replicate_scales(plain, model.degrees),
        "counts": np.stack(counts, axis=1),
    }


def effect_table(design: Design, found: Arrays) -> pd.DataFrame:
    table = pd.DataFrame({"peak_temperature": design.temperatures[found["peak"]]})
    for name in found.keys() & {"log2_change", "abundance_change", "stability_change", "pec50"}:
        table[[name, f"{name}_low", f"{name}_high"]] = found[name]
    table["direction"] = np.where(table["log2_change"] > 0, "up", "down")
    abundance, stability = (
        _excludes_zero(table, name) & (table[name].abs() > _LEAST_CHANGE)
        for name in ("abundance_change", "stability_change")
    )
    kinds = np.select(
        [abundance & stability, abundance, stability], ["both", "abundance", "stability"], "unclear"
    )
    table["change_of"] = kinds if len(design.temperatures) > 1 else None
    columns = CHANGE_COLUMNS | (POTENCY_COLUMNS if design.has_doses else {})
    if design.has_doses:
        notes = pd.Series("beyond the doses", table.index).mask(
            is_within_doses(found["pec50"][:, 0], design.doses)
        )
        table["pec50_note"] = notes.where(_excludes_zero(table, "log2_change"), "no response")
        table.loc[table["pec50_note"].notna(), ["pec50", "pec50_low", "pec50_high"]] = np.nan
    table = table[list(columns)].astype(columns).where(pd.Series(found["is_compared"]), axis=0)
    return table.assign(
        curves_condition=found["counts"][:, 0], curves_control=found["counts"][:, 1]
    )


def _excludes_zero(table: pd.DataFrame, name: str) -> pd.Series:
    return (table[f"{name}_low"] > 0) | (table[f"{name}_high"] < 0)


def _lets_stray(options: Options) -> bool:
    return options.is_per_node("replicate")


def _cells(design: Design) -> int:
    return design.shapes.shape[1] * max(len(design.temperatures) ** 2, 4)


def _learning_batch(design: Design, with_factors: bool, observed: Observed) -> Arrays:
    learned = learn_model(design, observed, with_factors).as_lists()
    return {name: np.asarray(value) for name, value in learned.items()}


def _null(
    design: Design, model: ResponseModel, tested: Observed, options: Options, work: Work
) -> NullTable:
    count = options.usual_null_samples * int(np.clip(_NULL_CELLS // _cells(design), *_NULL_DRAWS))
    rows = np.random.default_rng(options.seed).integers(len(tested), size=count)
    parts = np.array_split(rows, min(count, count * _cells(design) // _BATCH_CELLS + 1))
    batches = [(tested.take(part), at) for at, part in enumerate(parts)]
    outputs = work.map("Drawing the null", partial(_null_batch, design, model, options), batches)
    return null_table(np.hstack([each["statistics"] for each in outputs]))


def _null_batch(
    design: Design, model: ResponseModel, options: Options, batch: tuple[Observed, int]
) -> Arrays:
    observed, number = batch
    random = np.random.default_rng([options.seed, number])
    like, noise = model.likelihood(design, observed), model.noise
    # Taking factors out adds the error of their loadings, so the draws go through that too.
    drawn = [model.without_factors(without_response(like, noise, random))]
    # With several temperatures, an ID has errors enough of its own to stand for real ones.
    if len(design.temperatures) > 1:
        drawn.append(reshuffled(like, random))
    each = [statistics(weighted(one, noise, _lets_stray(options)), noise) for one in drawn]
    return {"statistics": np.array(each)}
