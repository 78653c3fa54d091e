"""What an analysis learned from all IDs together. With it, any one ID can be fitted and tested."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from meltscope.model.core.conditions import Pair
from meltscope.model.core.experiment import Distortion
from meltscope.model.core.options import Options

# Options that act only after the learning.
_LATER_OPTIONS = ("outlier_rule", "outlier_cut")


@dataclass(frozen=True)
class NullTable:
    """The p-value of a statistic, as points to interpolate between."""

    statistic: list[float]
    log_p_value: list[float]

    def p_values(self, statistics: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(statistics, self.statistic, self.log_p_value))


@dataclass(frozen=True)
class ComparisonState:
    """The moderated test of one comparison. `model` holds a ModeratedModel's arrays as lists.
    It is empty where an earlier release made the test, which cannot be made again."""

    pair: Pair
    model: dict[str, Any]
    null: NullTable


@dataclass(frozen=True)
class CurvePriors:
    """What the default model expects of any ID. Variances are relative to an ID's unit.

    sigmoid: the typical top, bottom, midpoint and log width.
    noise_shares: the parts of the noise variance that are constant, that grow as the signal, and
        that grow as its square.
    jitter_variance, factor_variance: of a replicate's shift in °C, and of its relative size.
    log_noise, noise_spread: the centre and the spread of the IDs' log noise variances.
    log_lengthscale, log_id_scale: the centres of those values.
    log_inner_ratio, log_replicate_ratio: the centres of other output-scales over the noise.
    """

    scaling: str
    sigmoid: tuple[float, ...]
    log_lengthscale: float
    noise_shares: tuple[float, ...] = (0.3, 0.3, 0.4)
    jitter_variance: float = 0.25
    factor_variance: float = 0.0025
    log_noise: float = -6.0
    noise_spread: float = 1.5
    log_id_scale: float = -6.0
    log_inner_ratio: float = -2.0
    log_replicate_ratio: float = -1.5


@dataclass(frozen=True)
class FitState:
    """shortest_lengthscale: the median step between temperatures.
    lone_scale: the output-scale of a curve without siblings, which cannot learn its own.
    priors: None for the published model, which has a zero mean and no priors.
    least_compared_scale: for the published model, a floor under the conditions' output-scale
        where two of them are compared. Analyses of release 0.1.0 read their effects with one.
    """

    shortest_lengthscale: float
    lone_scale: float = 0.0
    priors: CurvePriors | None = None
    least_compared_scale: float = 0.0


@dataclass(frozen=True)
class HierarchyState:
    """What was learned of one way to arrange the curves. `gpmelt_null` is pooled over all tests."""

    fit: FitState
    comparisons: tuple[ComparisonState, ...] = ()
    gpmelt_null: NullTable | None = None

    def comparison(self, pair: Pair) -> ComparisonState | None:
        return next((each for each in self.comparisons if each.pair == pair), None)


@dataclass(frozen=True)
class LearnedState:
    """options: those that it was learned under.
    hierarchies: by the values of melting.hierarchies.Hierarchy.
    crossed: whether extra levels recur across conditions, as peptides do, or are nested in them.
    outlier_cut: the relative output-scale above which a replicate is flagged.
    distortion: the experiment's.
    """

    options: Options = field(default_factory=Options)
    hierarchies: dict[str, HierarchyState] = field(default_factory=dict)
    crossed: bool = False
    outlier_cut: float | None = None
    distortion: Distortion = "none"

    @property
    def has_priors(self) -> bool:
        """Whether the curves are the default model's, and not the published one's."""
        return any(each.fit.priors for each in self.hierarchies.values())

    def holds_for(self, options: Options) -> bool:
        """Whether an analysis with these options would learn the same."""
        later = {name: getattr(self.options, name) for name in _LATER_OPTIONS}
        return bool(self.hierarchies) and replace(options, **later) == self.options

    def with_hierarchy(self, name: str, learned: HierarchyState) -> "LearnedState":
        return replace(self, hierarchies=self.hierarchies | {name: learned})
