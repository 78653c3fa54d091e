"""Fit one ID at once, to show what an option does before everything is fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from meltscope.model.compute.batches import Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.core.state import LearnedState
from meltscope.model.melting import outliers
from meltscope.model.melting.fitting import fit_hierarchy
from meltscope.model.melting.hierarchies import Hierarchy, is_crossed
from meltscope.model.melting.summary import summarise
from meltscope.model.prepare.preparation import Prepared, select, with_scaling

# While these agree, an earlier analysis's normalised values still hold.
_SHAPING = ("normalise", "method", "swap", "exclude", "min_points", "min_peptides", "min_spectra")


def preview(experiment: Experiment, options: Options, id: str, earlier: Result | None) -> Result:
    """A result with this ID alone. Without a like earlier analysis, its values are as uploaded."""
    if id not in experiment.annotations.index:
        raise InputError(f"There is no ID {id!r}.")
    annotations, levels = experiment.annotations.loc[[id]], experiment.levels
    alike = earlier is not None and all(
        getattr(options, name) == getattr(earlier.options, name) for name in _SHAPING
    )
    points = rows_of((earlier if earlier and alike else experiment).measurements, id)
    if earlier and alike:
        uploaded = Curves.from_points(points, levels, "uploaded")
        uploaded = uploaded.with_attributes(status=rows_of(earlier.replicates, id)["status"])
        normalised = Curves.from_points(points, levels, "normalised").values
    else:
        uploaded = select(points, levels, replace(options, exclude=_own(options, id)))
        normalised = uploaded.values
    uploaded, scaled = with_scaling(uploaded, normalised, options)
    empty = pd.DataFrame()
    prepared = Prepared(uploaded, normalised, scaled, options.scaling, empty, empty, [])

    state, curves = earlier.state if earlier else LearnedState(options), prepared.curves
    if len(curves):
        fitted = fit_hierarchy(curves, options, Work(), state.hierarchies.get(Hierarchy.DESIGNED))
        curves, state = fitted.curves, state.with_hierarchy(Hierarchy.DESIGNED, fitted.learned)
        state = replace(state, crossed=state.crossed if earlier else is_crossed(curves))
    cuts = (options.outlier_cut, state.outlier_cut, outliers.FLOOR)
    result = replace(summarise(prepared, curves, annotations, options), state=state)
    return outliers.flagged(result, next(cut for cut in cuts if cut is not None))


def _own(options: Options, id: str) -> tuple[tuple[str, ...], ...]:
    return tuple(labels for labels in options.exclude if labels[2:] in ((), (id,)))


def rows_of(table: pd.DataFrame, id: str) -> pd.DataFrame:
    """One ID's rows, without the other IDs' labels, which would slow every later step."""
    rows = table.iloc[np.flatnonzero(table["id"] == id)].reset_index(drop=True)
    return rows.assign(id=pd.Categorical([id] * len(rows))) if "condition" in rows else rows
