"""One ID of any assay, with what is computed on demand."""

from abc import ABC, abstractmethod
from enum import IntEnum
from functools import cached_property
from typing import Generic, Self

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import counted
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result, State


class Estimated(IntEnum):
    """What of a preview may differ from an analysis of all IDs with the same options."""

    NOTHING = 0
    OUTLIERS = 1  # The cut is set among all IDs' output-scales.
    EVERYTHING = 2  # So are the normalisation and the priors.


class Protein(ABC, Generic[State]):
    """fit: its row of `Result.fits`. replicates, comparisons: its rows of those tables.
    estimated: for a preview, what an analysis of all IDs could give otherwise.
    """

    def __init__(self, result: Result[State], estimated: Estimated = Estimated.NOTHING) -> None:
        """From a result that holds this ID alone."""
        self._result, self.estimated = result, estimated
        self.fit = result.fits.iloc[0].to_dict()
        self.id: str = self.fit["id"]
        self.status: str = self.fit["status"]
        self.options, self.levels = result.options, result.levels
        self.replicates, self.comparisons = result.replicates, result.comparisons

    def __repr__(self) -> str:
        curves = counted(len(self.replicates), "curve")
        points = counted(len(self._result.measurements), "point")
        return f"Protein {self.id}: {self.status}; {curves}, {points}"

    @staticmethod
    def from_result(result: Result, id: str) -> "Protein":
        own = result.narrowed([id])
        if own.fits.empty:
            raise InputError(f"There is no ID {id!r}.")
        return _type_of(result)(own)

    @staticmethod
    def preview(
        experiment: Experiment, options: Options, id: str, result: Result | None = None
    ) -> "Protein":
        """Fit this ID alone, reusing what an earlier `result` learned from all of them."""
        if id not in experiment.annotations.index:
            raise InputError(f"There is no ID {id!r}.")
        return _type_of(experiment).fitted_alone(experiment, options, id, result)

    @classmethod
    @abstractmethod
    def fitted_alone(
        cls, experiment: Experiment, options: Options, id: str, earlier: Result[State] | None
    ) -> Self: ...

    @property
    @abstractmethod
    def outlier_cut(self) -> float | None:
        """The output-scale above which this ID's replicates are outliers."""

    @cached_property
    @abstractmethod
    def points(self) -> pd.DataFrame:
        """A row for each measured point, with `wild` marking those that stray."""

    @abstractmethod
    def posteriors(self) -> pd.DataFrame:
        """Its rows of `posterior_curves`."""

    @abstractmethod
    def effects(self, condition: str, control: str) -> pd.Series:
        """Named as in `Result.comparisons`."""


def _type_of(data: Experiment | Result) -> type[Protein]:
    from meltscope.model.assays.registry import assay_of  # Every assay imports this module.

    return assay_of(data).protein_type()
