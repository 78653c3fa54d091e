"""The curves and points of all IDs, one comparison at a time. It imports torch.

A screen is fitted once as a whole, and only each pair's own samples are kept of that.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from meltscope.app.figures import traces
from meltscope.model.assays.response.curves import (
    Drawn,
    curves_table,
    drawn_batches,
    observed_of,
    points_table,
)
from meltscope.model.assays.response.fitting.design import Design
from meltscope.model.assays.response.state import ResponseResult
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import PLAIN_LEVELS

_OF_CURVES = ("mean", "variance", "quantiles", "is_measured")
_OF_SAMPLES = ("weights", "kept", "misfits", "factors")


def curves_and_points(
    result: ResponseResult, pairs: Sequence[Pair]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """As `change_curves` and `change_points` give them, without the values as uploaded, and with
    each test's `peak_temperature`. A dose series has its curve at that temperature alone."""
    present, _, observed = observed_of(result, None)
    ids = pd.CategoricalIndex(present)
    tests = result.comparisons[["id", "condition", "control", "peak_temperature"]].dropna()
    batches = defaultdict(list)
    for drawn in drawn_batches(result, observed):
        batches[drawn.pair].append(_of_own_samples(drawn))
    strays = result.replicates[result.replicates["outlier"].fillna(False).astype(bool)]
    for pair in pairs:
        drawn = _joined(batches.pop(pair))
        points = points_table(result, ids, drawn, observed.logs, observed.logs).drop(
            columns="uploaded"
        )
        own = strays[strays["condition"].isin(pair)]
        tested = tests[(tests["condition"] == pair[0]) & (tests["control"] == pair[1])]
        peaks = tested.groupby("id")["peak_temperature"].first().reindex(ids.categories).to_numpy()
        if drawn.design.has_doses and drawn.design.has_range:
            at_peak = drawn.design.temperatures == peaks[ids.codes, None]
            drawn = replace(drawn, is_measured=drawn.is_measured & at_peak)
        curves, points = (
            table.assign(peak_temperature=peaks[table["id"].cat.codes])
            for table in (
                curves_table(ids, drawn),
                traces.flagged_points(points, own, PLAIN_LEVELS),
            )
        )
        yield curves, points


def _of_own_samples(drawn: Drawn) -> Drawn:
    design, own = drawn.design, np.arange(drawn.weights.shape[1])
    if len(design.pairs) > 1:
        own = own[design.shown(design.pairs.index(drawn.pair))]
    cells: dict[str, Any] = {
        name: np.broadcast_to(getattr(drawn, name), drawn.weights.shape)[:, own]
        for name in _OF_SAMPLES
    }
    return replace(drawn, **cells)


def _joined(batches: Sequence[Drawn]) -> Drawn:
    design, pair = batches[0].design, batches[0].pair
    if len(design.pairs) > 1:
        design = Design(design.samples[design.shown(design.pairs.index(pair))], (pair,))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(batch, name) for batch in batches])
        for name in (*_OF_CURVES, *_OF_SAMPLES)
    }
    return replace(batches[0], rows=slice(None), design=design, **arrays)
