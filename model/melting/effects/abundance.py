"""The ratio of two conditions' abundance before heating, with a moderated t interval."""

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtrit

from meltscope.model.core.arrays import group_mean, group_sum, ratio, row_median
from meltscope.model.core.curves import PLAIN_LEVELS, Curves
from meltscope.model.core.experiment import Experiment

PRIOR_DEGREES = 4  # What the other IDs' scatter counts for, in replicates.


def with_intensity_scales(curves: Curves, experiment: Experiment) -> Curves:
    """Each curve's `intensity_scale`: a number that two curves share if their intensities at the
    lowest temperature can be compared. Those of two plexes cannot, unless they are bridged."""
    if experiment.common_scale:
        return curves.with_attributes(intensity_scale=0)
    plexes = experiment.plexes
    plexes = plexes[plexes["temperature"] == curves.temperatures[0]]
    samples = curves.labels[list(PLAIN_LEVELS)].astype(str).merge(plexes, how="left")
    return curves.with_attributes(intensity_scale=pd.factorize(samples["plex"])[0])


def abundance_ratios(tests: Curves) -> pd.DataFrame:
    """A row for each test, from the curves that share an intensity scale:

    log abundance = level[test, scale] + log ratio[test] * is_condition + error
    """
    ids, logs = tests.id_numbers, np.where(tests["contrast"] != 0, tests["log_abundance"], np.nan)
    blocks = (
        pd.DataFrame({"id": ids, "scale": tests["intensity_scale"]})
        .groupby(["id", "scale"])
        .ngroup()
    )
    x, y = (
        each - group_mean(each, blocks.to_numpy())[blocks]
        for each in (np.where(np.isnan(logs), np.nan, tests["contrast"] > 0), logs)
    )
    information = group_sum(x * x, ids)
    log_ratios = ratio(group_sum(x * y, ids), information)

    squares = group_sum((y - log_ratios[ids] * x) ** 2, ids)
    measured = np.isfinite(logs)
    levels = group_sum(measured & ~blocks.where(measured).duplicated().to_numpy(), ids)
    degrees = (group_sum(measured, ids) - levels - 1).clip(0)
    is_informative = (degrees > 0) & np.isfinite(log_ratios)
    typical = row_median(squares / chdtri(np.where(is_informative, degrees, np.nan), 0.5))
    variance = (squares + PRIOR_DEGREES * typical) / (degrees + PRIOR_DEGREES)
    reach = stdtrit(degrees + PRIOR_DEGREES, 0.975) * np.sqrt(ratio(variance, information))
    return pd.DataFrame(
        {
            "abundance_ratio": np.exp(log_ratios),
            "abundance_ratio_low": np.exp(log_ratios - reach),
            "abundance_ratio_high": np.exp(log_ratios + reach),
        }
    )
