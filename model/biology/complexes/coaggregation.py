"""Do a complex's subunits melt more alike than proteins that are as well measured?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from meltscope.model.biology.complexes.random_sets import MatchedSets, Null, distance

COLUMNS = ["distance", "expected", "p_value"]


def coaggregation(curves: np.ndarray, sets: Sequence[np.ndarray], seed: int) -> pd.DataFrame:
    """curves: (proteins, temperatures), the best measured first. sets: the rows of each."""
    curves = curves.astype(np.float32)
    matched = MatchedSets(len(curves), np.random.default_rng(seed))

    def test(members: np.ndarray) -> tuple[float, float, float]:
        # The cube root of a distance is near normal, which the far tail relies on.
        def roots(count: int) -> np.ndarray:
            return np.cbrt(distance(curves.take(matched.like(members, count), axis=0)))

        observed = distance(curves[members])
        null = Null.around(np.cbrt(observed), roots, len(members))
        return float(observed), np.mean(null.draws**3), null.p_below(np.cbrt(observed))

    return pd.DataFrame(map(test, sets), columns=COLUMNS)
