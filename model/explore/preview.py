"""Fit one ID at once, to show what an option does before everything is fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from meltscope.model.core.curves import Curves
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.melting import outliers
from meltscope.model.melting.study import Study
from meltscope.model.melting.summary import summarise
from meltscope.model.prepare.preparation import Prepared, select, with_scaling

# While these agree, an earlier run's normalised values still hold.
_SHAPING = ("normalise", "method", "swap", "exclude", "min_points", "min_peptides", "min_spectra")


def preview(experiment: Experiment, options: Options, id: str, earlier: Result | None) -> Result:
    """A result with this ID alone. Without a like earlier run, its values are as uploaded."""
    if id not in experiment.annotations.index:
        raise InputError(f"There is no ID {id!r}.")
    annotations, levels = experiment.annotations.loc[[id]], experiment.levels
    alike = earlier is not None and all(
        getattr(options, name) == getattr(earlier.options, name) for name in _SHAPING
    )
    points = rows_of((earlier if earlier and alike else experiment).measurements, id)
    if earlier and alike:
        uploaded = Curves.from_points(points, levels, "uploaded")
        uploaded = uploaded.with_facts(status=rows_of(earlier.replicates, id)["status"])
        normalised = Curves.from_points(points, levels, "normalised").values
    else:
        uploaded = select(points, levels, replace(options, exclude=_own(options, id)))
        normalised = uploaded.values
    uploaded, scaled = with_scaling(uploaded, normalised, options)
    prepared = Prepared(uploaded, normalised, scaled, pd.DataFrame(), pd.DataFrame(), [])

    known = earlier.state if earlier else {}
    study = Study(options, state={"full": dict(known["full"])} if "full" in known else {})
    curves = prepared.curves(options.scaling)
    result = summarise(prepared, study.fit(curves) if len(curves) else curves, annotations, options)
    cuts = (options.outlier_cut, known.get("outlier_cut"), outliers.FLOOR)
    cut = next(cut for cut in cuts if cut is not None)
    return outliers.flagged(replace(result, state=known | study.state), cut)


def _own(options: Options, id: str) -> tuple[tuple[str, ...], ...]:
    return tuple(labels for labels in options.exclude if labels[2:] in ((), (id,)))


def rows_of(table: pd.DataFrame, id: str) -> pd.DataFrame:
    """One ID's rows, without the other IDs' labels, which would slow every later step."""
    rows = table.iloc[np.flatnonzero(table["id"] == id)].reset_index(drop=True)
    return rows.assign(id=pd.Categorical([id] * len(rows))) if "condition" in rows else rows
