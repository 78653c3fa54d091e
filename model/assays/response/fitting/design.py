"""Which samples are fitted together, and what they have in common."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from meltscope.model.assays.response.fitting.shapes import (
    Shapes,
    dose_shapes,
    one_shape,
    stray_shapes,
)
from meltscope.model.assays.response.relabelling import shuffled_doses, swapped
from meltscope.model.assays.response.samples import numbered, sample_columns
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import PLAIN_LEVELS
from meltscope.model.core.plexes import are_linked

PLEX = "plex"


@dataclass(frozen=True)
class Term:
    """A random effect: each member has its own departure, in each ID.

    members: (samples,), numbers.
    positions: (samples,), if the departure is a smooth curve along these, and not a constant.
    """

    name: str
    members: np.ndarray
    positions: np.ndarray | None = None

    @property
    def key(self) -> str:
        return f"{self.name} {'level' if self.positions is None else 'curve'}"


@dataclass(frozen=True)
class Design:
    """samples: indexed by their rows among all samples. pairs: those that are compared in them.

    A treatment is a condition, or a dose. A cell is a treatment at one temperature. A pair's
    contrasts are its treated cells less their controls, by temperature and within that by dose.
    """

    samples: pd.DataFrame
    pairs: tuple[Pair, ...]

    @property
    def has_doses(self) -> bool:
        return "dose" in self.samples

    @property
    def has_range(self) -> bool:
        """Whether there are several temperatures."""
        return len(self.temperatures) > 1

    @property
    def columns(self) -> np.ndarray:
        return self.samples.index.to_numpy()

    @cached_property
    def temperatures(self) -> np.ndarray:
        """A single NaN if there are none."""
        return np.unique(self.samples["temperature"].to_numpy(float))

    @cached_property
    def steps(self) -> np.ndarray:
        """Each sample's position among the temperatures."""
        return self.temperatures.searchsorted(self.samples["temperature"].to_numpy(float))

    @cached_property
    def blocks(self) -> np.ndarray:
        return numbered(self.samples, "block")

    @cached_property
    def replicates(self) -> np.ndarray:
        """Each condition has its own."""
        return numbered(self.samples, *PLAIN_LEVELS)

    @cached_property
    def cultures(self) -> np.ndarray:
        """A number shared by the samples that differ only in their temperature."""
        labels = [name for name in sample_columns(self.samples) if name != "temperature"]
        return numbered(self.samples, *labels)

    @cached_property
    def runs(self) -> np.ndarray | None:
        """Samples that may be noisy together: a series at one temperature, or a ratio's curve."""
        runs = self.blocks if self.has_doses else self.replicates
        return runs if 1 < runs.max() + 1 < len(runs) else None

    @cached_property
    def shapes(self) -> Shapes:
        if self.has_doses:
            return dose_shapes(np.setdiff1d(self.samples["dose"], 0), self.temperatures)
        return one_shape(self.temperatures)

    @cached_property
    def _treatments(self) -> pd.Index:
        if self.has_doses:
            return pd.Index([0, *self.shapes.doses])
        return pd.Index(self.samples["condition"].unique())

    @cached_property
    def treatments(self) -> np.ndarray:
        return self._treatments.get_indexer(self.samples["dose" if self.has_doses else "condition"])

    @cached_property
    def cells(self) -> np.ndarray:
        return self.treatments * len(self.temperatures) + self.steps

    @property
    def cell_count(self) -> int:
        """Some may have no sample."""
        return len(self._treatments) * len(self.temperatures)

    @cached_property
    def contrasts(self) -> tuple[np.ndarray, np.ndarray]:
        """(pairs, contrasts): the treated cells, and the control of each."""
        if self.has_doses:
            treated, controls = np.arange(1, len(self._treatments))[None], np.zeros((1, 1), int)
        else:
            sides = zip(*self.pairs, strict=True)
            treated, controls = (self._treatments.get_indexer(side)[:, None] for side in sides)
        steps = np.arange(len(self.temperatures))[:, None]
        treated, controls = (
            (side[:, None] * len(steps) + steps).reshape(len(self.pairs), -1)
            for side in np.broadcast_arrays(treated, controls)
        )
        return treated, controls

    def shown(self, pair: int) -> np.ndarray:
        """(samples,): a pair's treated ones, and the controls of their plexes if those have any."""
        treated, controls = (np.isin(self.cells, side[pair]) for side in self.contrasts)
        beside = controls & np.isin(self.blocks, self.blocks[treated])
        return treated | (beside if beside.any() else controls)

    @cached_property
    def sample_shapes(self) -> np.ndarray:
        """(shapes, samples): the share of a dose response that each sample shows."""
        return self.shapes.at(self._treatments.to_numpy(float))[:, self.steps, self.treatments]

    @cached_property
    def strays(self) -> np.ndarray:
        """See `stray_shapes`. In a ratio, the only shape is that of the response."""
        if not self.has_doses:
            return np.zeros((0, 2))
        return stray_shapes(len(self.shapes.doses), self.has_range, self.replicates.max() > 0)

    @cached_property
    def free_columns(self) -> np.ndarray:
        """(samples, columns): the blocks, but for the first of each temperature."""
        step_of_block = pd.Series(self.steps).groupby(self.blocks).first()
        return np.eye(len(step_of_block))[self.blocks][:, step_of_block.duplicated()]

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """Those that the blocks' own levels do not absorb. Whether replicates of one name have
        anything in common, as a donor's do, is left to the size that is learned for them."""
        samples = self.samples
        groupings = {name: numbered(samples, name) for name in ("batch", "replicate", PLEX)}
        if self.has_doses:
            groupings["dose"] = self.treatments
        # One member with several cultures cannot be told from the noise, but a bridge's is known.
        shared = {
            name: members
            for name, members in groupings.items()
            if _uniting(members, self.cultures) >= (1 if name == PLEX else 2)
        }
        if self.has_range:
            # At one temperature a culture is a sample, and its departure is the noise.
            shared["culture"] = self.cultures
        terms = [Term(name, x) for name, x in shared.items() if _uniting(self.blocks, x)]
        if self.has_range:
            heat = self.temperatures[self.steps]
            return *terms, *(Term(x.name, x.members, heat) for x in terms if x.name != PLEX)
        if self.has_doses and self.replicates.max() > 0:
            decades = np.log10(samples["dose"].clip(lower=self.shapes.doses[0] / 10).to_numpy())
            return *terms, Term("replicate", self.replicates, decades)
        return tuple(terms)


def designs_of(samples: pd.DataFrame, pairs: list[Pair], swap: bool) -> list[Design]:
    """Ratios at one temperature are one design. With doses or temperatures, each pair has its own
    curves and so its own design; they share only their variance."""
    if "dose" in samples:
        designs = [Design(samples[samples["condition"] == pair[0]], (pair,)) for pair in pairs]
        return [_shuffled(design) if swap else design for design in designs]
    if swap:
        return [Design(swapped(_side_by_side(samples, pair), pair), (pair,)) for pair in pairs]
    if samples["temperature"].nunique() <= 1:
        return [Design(samples, tuple(pairs))]
    return [Design(_linking(samples, pair), (pair,)) for pair in pairs]


def _shuffled(design: Design) -> Design:
    curves = design.shapes.at(np.unique(design.samples["dose"]))[:, len(design.temperatures) // 2]
    return Design(shuffled_doses(design.samples, curves.T), design.pairs)


def _linking(samples: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    """The pair's own samples, unless it takes other conditions to link their plexes."""
    own = samples[samples["condition"].isin(pair)]
    return own if are_linked(own, [pair]).all() else samples


def swappable(samples: pd.DataFrame, pairs: list[Pair]) -> list[Pair]:
    """Those with two replicates of each side in the blocks that they share."""
    replicates = [_side_by_side(samples, pair).groupby("condition")["replicate"] for pair in pairs]
    return [pair for pair, own in zip(pairs, replicates, strict=True) if own.nunique().min() > 1]


def _side_by_side(samples: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    """As many samples of each side in each block, so that a swap within blocks is balanced."""
    own = samples[samples["condition"].isin(pair)]
    rank = own.groupby(["block", "condition"]).cumcount()
    return own[rank.groupby([own["block"], rank]).transform("size") == 2]


def _uniting(groups: np.ndarray, units: np.ndarray) -> int:
    """How many groups hold more than one unit."""
    return int((pd.Series(units).groupby(groups).nunique() > 1).sum())
