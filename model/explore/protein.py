"""One ID's fit, with everything that is computed on demand: posteriors, differences, evidence."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from meltscope.model.compute.batches import Work
from meltscope.model.core.curves import PLAIN_LEVELS, Curves
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import counted
from meltscope.model.core.options import Options
from meltscope.model.core.result import FITTED, Result
from meltscope.model.explore.preview import preview, rows_of
from meltscope.model.gp.node_tables import NodeTables
from meltscope.model.melting.assay import fitted_as
from meltscope.model.melting.effects import with_least_condition_scale
from meltscope.model.melting.fitting import FittedCurves
from meltscope.model.melting.hierarchies import Hierarchy, arranged, hierarchy_of_ids
from meltscope.model.melting.pairing import stack_pairs
from meltscope.model.melting.significance import without_each_replicate
from meltscope.model.melting.summary import fitted_curves

if TYPE_CHECKING:
    from meltscope.model.gp.exact import HierarchicalGP

Within = Mapping[str, str] | None


class Protein:
    """Curves are in the fitted (scaled) units. `within`, such as {"peptide": "AAK"}, narrows a
    comparison to one node of a deep design.

    fit: its row of `Result.fits`. replicates: its rows of `Result.replicates`.
    points: its rows of `Result.measurements`, with `wild` marking single wild points.
    """

    def __init__(self, result: Result) -> None:
        """From a result that holds this ID alone."""
        self._result = result
        self._fits: dict[tuple, FittedCurves] = {}
        self.fit = result.fits.iloc[0].to_dict()
        self.id, self.status = self.fit["id"], self.fit["status"]
        self.options, self.levels, self.replicates = (
            result.options,
            result.levels,
            result.replicates,
        )
        wild = result.replicates[[*self.levels, "wild_temperature"]]
        points = result.measurements.merge(wild, how="left")
        self.points = points.assign(wild=points.pop("wild_temperature") == points["temperature"])

    def __repr__(self) -> str:
        curves, points = counted(len(self.replicates), "curve"), counted(len(self.points), "point")
        return f"Protein {self.id}: {self.status}; {curves}, {points}"

    @classmethod
    def from_result(cls, result: Result, id: str) -> "Protein":
        tables = ("fits", "replicates", "measurements")
        own = {name: rows_of(getattr(result, name), id) for name in tables}
        if own["fits"].empty:
            raise InputError(f"There is no ID {id!r}.")
        return cls(replace(result, **own))

    @classmethod
    def preview(
        cls, experiment: Experiment, options: Options, id: str, result: Result | None = None
    ) -> "Protein":
        """Fit this ID alone, reusing what an earlier `result` learned from all of them."""
        return cls(preview(experiment, options, id, result))

    @cached_property
    def curves(self) -> Curves:
        if self.status != FITTED:
            raise InputError(f"{self.id} was {self.status}.")
        return fitted_curves(self._result)

    @property
    def outlier_cut(self) -> float | None:
        """The output-scale above which this ID's replicates are outliers."""
        cut = self._result.state.outlier_cut
        if cut is None or self.replicates["outlier"].isna().all():
            return None
        return float(cut * self.curves["unit"][0] ** 2)

    @cached_property
    def _tables(self) -> NodeTables:
        return NodeTables(self.curves)

    def posteriors(self) -> pd.DataFrame:
        """Every node's curve on a fine grid: level, the levels, temperature, mean, variance."""
        return self._tables.posteriors

    def messages(self) -> pd.DataFrame:
        """What each replicate alone says about its parent's curve, in the same columns."""
        return self._tables.messages

    def conditions(self, condition: str, control: str, within: Within = None) -> pd.DataFrame:
        """The two curves that are compared: condition, temperature, mean, variance."""
        table = self._compared(condition, control, within).posteriors
        rows = (table["level"] == "condition") & table["condition"].isin([condition, control])
        return table.loc[rows, ["condition", "temperature", "mean", "variance"]]

    def difference(self, condition: str, control: str, within: Within = None) -> pd.DataFrame:
        """The condition's curve less the control's: temperature, mean, variance."""
        return self._compared(condition, control, within).difference()

    def joint(self, condition: str, control: str, within: Within = None) -> pd.DataFrame:
        """The one curve of the model that merges the two: temperature, mean, variance."""
        return self._compared(condition, control, within).joint()

    def evidence(self, condition: str, control: str, within: Within = None) -> pd.DataFrame:
        """Per replicate: its weight in its condition's curve, and the test without it."""
        test, fitted = self._test(condition, control, within), self._fitted(within)
        weights = test.labels[list(PLAIN_LEVELS)].assign(weight=NodeTables(test).weights())
        weights = weights[test["contrast"] != 0].groupby(list(PLAIN_LEVELS), observed=True).sum()
        without = without_each_replicate(test, [(condition, control)], fitted, Work())
        return weights.reset_index().merge(without.drop(columns="test"), how="left")

    def gpytorch(self) -> "HierarchicalGP":
        """The fitted model as a GPyTorch ExactGP."""
        from meltscope.model.gp.exact import HierarchicalGP

        return HierarchicalGP(self._tables.batch.forest, self._tables.batch.parameters)

    def compared_curves(self, within: Within = None) -> Curves:
        """The fitted tree, with its conditions on top, on which conditions are compared."""
        return self._fitted(within).curves

    def _compared(self, condition: str, control: str, within: Within) -> NodeTables:
        test = self._test(condition, control, within)
        return NodeTables(with_least_condition_scale(test, self.options))

    def _test(self, condition: str, control: str, within: Within) -> Curves:
        test = stack_pairs(self.compared_curves(within), [(condition, control)])
        if not len(test):
            raise InputError(f"{self.id} was not fitted in both {condition} and {control}.")
        return test

    def _fitted(self, within: Within) -> FittedCurves:
        labels = tuple((within or {}).items())
        if labels not in self._fits:
            curves, hierarchy = self.curves, hierarchy_of_ids(self.levels, self.options)
            if labels:
                curves, hierarchy = self._part(labels), Hierarchy.PARTS
            self._fits[labels] = fitted_as(hierarchy, curves, self._result, Work())
        return self._fits[labels]

    def _part(self, labels: tuple[tuple[str, str], ...]) -> Curves:
        chosen = np.all([self.curves.labels[level] == name for level, name in labels], axis=0)
        curves, crossed = self.curves.take(chosen), self._result.state.crossed
        if not crossed or arranged(curves, Hierarchy.PARTS, crossed).id_count != 1:
            part = " ".join(name for _, name in labels)
            raise InputError(f"{part} has no two conditions to compare.")
        return curves
