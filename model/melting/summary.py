"""Fitted curves as the tables of a Result, and back."""

import numpy as np
import pandas as pd

from meltscope.model.core.curves import Curves, extra_levels
from meltscope.model.core.experiment import COUNT_COLUMNS
from meltscope.model.core.options import Options
from meltscope.model.core.result import COMPARISON_COLUMNS, FITTED, Result, is_fitted
from meltscope.model.gp.trees import parameter_columns
from meltscope.model.prepare.preparation import Prepared
from meltscope.model.prepare.scaling import units
from meltscope.model.prepare.swap import UNBALANCED

_PER_ID = ["log_marginal_likelihood", "lengthscale_1", "lengthscale_2", "noise_variance"]
_OVERFLOW = "values too extreme to compute with"


def summarise(
    prepared: Prepared, fitted: Curves, annotations: pd.DataFrame, options: Options
) -> Result:
    """A result without outlier flags, melting points or comparisons yet."""
    uploaded, levels = prepared.uploaded, prepared.uploaded.levels
    values = [*parameter_columns(levels), "log_marginal_likelihood", "start_agreement", "unit"]
    own = fitted.keys.reindex(columns=values).assign(judged=fitted.has_siblings)
    keys = uploaded.keys.join(own.set_axis(np.flatnonzero(prepared.usable)))
    failed = prepared.usable & ~np.isfinite(keys[values]).all(axis=1)
    keys.loc[failed, values], keys.loc[failed, "status"] = np.nan, _OVERFLOW
    keys["points"] = np.isfinite(prepared.scaled).sum(axis=1) * ~failed
    compared = ["id", *extra_levels(levels), "condition", "control", "tested", *COMPARISON_COLUMNS]
    return Result(
        options=options,
        fits=_fits(keys, levels, annotations, options),
        replicates=_replicates(keys, levels, options),
        comparisons=pd.DataFrame(columns=compared),
        melting_points=pd.DataFrame(columns=["id", "condition", "tm"]),
        measurements=uploaded.to_points(
            uploaded=uploaded.values, normalised=prepared.normalised, value=prepared.scaled
        ),
        normalisation=prepared.normalisation,
        factors=prepared.factors,
        notes=tuple(prepared.notes),
    )


def _replicates(keys: pd.DataFrame, levels: tuple[str, ...], options: Options) -> pd.DataFrame:
    *above, own = parameter_columns(levels)[3:]
    judged = keys["judged"].eq(True) & options.is_per_node("replicate")
    table = keys[["id", *levels]].assign(
        output_scale=keys[own],
        outlier=pd.Series(pd.NA, index=keys.index, dtype="boolean"),
        wild_temperature=np.nan,
        relative_output_scale=(keys[own] / keys["unit"] ** 2).where(judged),
    )
    return table.join(keys.filter(["status", "points", *COUNT_COLUMNS, *above]))


def _fits(
    keys: pd.DataFrame, levels: tuple[str, ...], annotations: pd.DataFrame, options: Options
) -> pd.DataFrame:
    ids, used = keys["id"].astype(str), is_fitted(keys)
    by_id = keys[used].groupby(ids[used], sort=False)
    counts = [name for name in COUNT_COLUMNS if name in keys]
    fits = by_id[[*_PER_ID, *parameter_columns(levels)[3:], "start_agreement"]].max()
    fits = fits.assign(curves=by_id.size(), points=by_id["points"].sum(), outliers=0)
    if counts:
        runs = keys[used].groupby([ids[used], "condition", "replicate"], observed=True)[counts]
        fits = fits.join(runs.sum(min_count=1).groupby(level=0).max())
    fits = fits.reindex(annotations.index.astype(str).rename("id"))
    tallies = ["curves", "points", "outliers"]
    fits[tallies] = fits[tallies].fillna(0).astype(int)

    reasons = keys["status"].groupby(ids).first().reindex(fits.index)
    reasons = "not fitted: " + reasons.fillna(UNBALANCED if options.swap else "no measurements")
    fits.insert(0, "status", reasons.mask(fits["curves"] > 0, FITTED))
    annotations = annotations.rename(columns={name: f"{name}_uploaded" for name in fits})
    return fits.join(annotations.set_axis(fits.index)).reset_index()


def fitted_curves(result: Result) -> Curves:
    """The curves that were fitted, each with the fitted values on its path."""
    keys = result.replicates.rename(columns={"output_scale": "output_scale_replicate"})
    per_id = result.fits.set_index("id").loc[keys["id"].astype(str), _PER_ID]
    keys = keys.join(per_id.set_axis(keys.index))
    curves = Curves.from_points(result.measurements, result.levels)
    curves = curves.with_facts(**keys.filter([*parameter_columns(result.levels), *COUNT_COLUMNS]))
    curves = curves.take(is_fitted(keys))
    return curves.with_facts(unit=units(curves, result.options.scaling), lowest=np.nan)
