"""What an analysis of a dose series or a ratio assay learned from all IDs together."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result
from meltscope.model.core.state import LearnedState, NullTable

LEAST_OUTLIER_CUT = 12.0  # A replicate's noise variance, over what its ID's others expect.


@dataclass(frozen=True)
class NoiseModel:
    """log variance = offsets[sample] + slopes . (covariates - middles), the latter within `limits`.

    df: of the prior of each ID's own multiple of that variance.
    point_shares, run_shares: how common each of `tails.INFLATIONS` is.
    """

    offsets: np.ndarray
    slopes: np.ndarray
    middles: np.ndarray
    limits: np.ndarray
    df: float
    point_shares: np.ndarray
    run_shares: np.ndarray


@dataclass(frozen=True)
class Lengthscales:
    """The likeliest for the errors alone, for the responses alone, and for both."""

    of_errors: float
    of_response: float
    shared: float


@dataclass(frozen=True)
class ErrorModel:
    """The errors of one design. Sizes are SDs in log2.

    sizes: by the key of a random term, those of its members.
    factors: (factors, samples), hidden patterns of which each ID has a standard normal amount.
    scale_shares: how common each of `model.scales_of` the design is.
    wobbles: (pairs, 2), how far IDs differ without a response, alike in all replicates.
    envelope: (temperatures,), a factor on the terms' curves. They are larger where proteins melt.
    """

    noise: NoiseModel
    sizes: dict[str, np.ndarray]
    factors: np.ndarray
    scale_shares: np.ndarray
    lengthscales: Lengthscales
    wobbles: np.ndarray
    envelope: np.ndarray


@dataclass(frozen=True)
class ComparisonState:
    """counts: how many IDs are of each of `kinds.kinds_of` its design.
    weakest_hit: its statistic, if there is one."""

    pair: Pair
    counts: np.ndarray
    null: NullTable
    weakest_hit: float | None


@dataclass(frozen=True)
class EarlierModel:
    """What release 0.2.0 learned of a comparison. See `earlier`."""

    offsets: np.ndarray
    slopes: np.ndarray
    middles: np.ndarray
    limits: np.ndarray
    factors: np.ndarray
    culture_size: float
    degrees: float
    excess: float = 1.0


@dataclass(frozen=True)
class EarlierComparison:
    pair: Pair
    model: EarlierModel


@dataclass(frozen=True, kw_only=True)
class ResponseState(LearnedState):
    """errors: for each of `designs_of` the samples. A result of 0.2.0 has `earlier` instead.
    usual_outlier_cut: the one that holds unless the options set another."""

    usual_outlier_cut: float = LEAST_OUTLIER_CUT
    errors: tuple[ErrorModel, ...] = ()
    comparisons: tuple[ComparisonState, ...] = ()
    earlier: tuple[EarlierComparison, ...] = ()


ResponseResult: TypeAlias = Result[ResponseState]
