"""One ID's fit, with everything that is computed on demand: posteriors, differences, evidence."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from meltscope.model.core.curves import Curves
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import FITTED, Result
from meltscope.model.explore.preview import preview, rows_of
from meltscope.model.gp.node_tables import NodeTables
from meltscope.model.melting.comparisons import Tester
from meltscope.model.melting.effects import open_to_shifts
from meltscope.model.melting.hierarchies import PLAIN, stack_pairs
from meltscope.model.melting.study import Study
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
        self._result, self._study = result, Study(result.options, state=deepcopy(result.state))
        self._views: dict[tuple, tuple[Curves, Tester] | None] = {}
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
        cut = self._result.state.get("outlier_cut")
        if cut is None or self.replicates["outlier"].isna().all():
            return None
        return float(cut * self.curves.keys["unit"].iloc[0] ** 2)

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
        test, tester = self._test(condition, control, within)
        weights = test.keys.assign(weight=NodeTables(test).weights())[test.keys["side"] != 0]
        weights = weights.groupby(list(PLAIN), observed=True, as_index=False)["weight"].sum()
        return weights.merge(tester.without_each_run(test).drop(columns="test"), how="left")

    def gpytorch(self) -> "HierarchicalGP":
        """The fitted model as a GPyTorch ExactGP."""
        from meltscope.model.gp.exact import HierarchicalGP

        return HierarchicalGP(self._tables.trees.forest, self._tables.trees.parameters)

    def compared_curves(self, within: Within = None) -> Curves:
        """The fitted tree, with its conditions on top, on which conditions are compared."""
        return self._view(within)[0]

    def _compared(self, condition: str, control: str, within: Within) -> NodeTables:
        return NodeTables(open_to_shifts(self._test(condition, control, within)[0], self.options))

    def _test(self, condition: str, control: str, within: Within) -> tuple[Curves, Tester]:
        curves, tester = self._view(within)
        test = stack_pairs(curves, [(condition, control)])
        if not len(test):
            raise InputError(f"{self.id} was not fitted in both {condition} and {control}.")
        return test, tester

    def _view(self, within: Within) -> tuple[Curves, Tester]:
        key = tuple((within or {}).items())
        if key not in self._views and key:
            chosen = np.logical_and.reduce([self.curves.keys[level] == name for level, name in key])
            self._views[key] = self._study.single_parts(self.curves.take(chosen))
        elif key not in self._views:
            self._views[key] = self._study.whole_ids(self.curves)
        view = self._views[key]
        if view is None or len(view[0].firsts) > 1:
            raise InputError(
                f"{' '.join(name for _, name in key)} has no two conditions to compare."
            )
        return view
