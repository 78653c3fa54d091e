"""Which assay an experiment or a result has. Once it is read, nothing else asks that."""

from collections.abc import Collection

import pandas as pd

from meltscope.model.assays.interface import Assay
from meltscope.model.assays.melting.assay import MeltingAssay
from meltscope.model.assays.response.assay import DoseAssay, RatioAssay
from meltscope.model.core.experiment import AssayName, Experiment
from meltscope.model.core.findings import Finding
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result

ASSAYS: dict[AssayName, Assay] = {
    assay.name: assay for assay in (MeltingAssay(), DoseAssay(), RatioAssay())
}


def assay_of(data: Experiment | Result) -> Assay:
    return ASSAYS[data.assay]


def title_of(data: Experiment | Result) -> str:
    """What the field calls such an experiment."""
    return title_by_design(data.assay, data.samples["temperature"])


def title_by_design(assay: AssayName, degrees: pd.Series) -> str:
    """`degrees` has each sample's temperature, or NaN."""
    return "2D-TPP" if assay == "dose" and degrees.nunique() > 1 else ASSAYS[assay].title


def findings_of(experiment: Experiment, options: Options) -> tuple[Finding, ...]:
    return assay_of(experiment).findings(experiment, options)


def with_outlier_rule(result: Result, rule: str, cut: float | None = None) -> Result:
    """Flag outliers by a rule, or above a given cut, without fitting again."""
    return assay_of(result).with_outlier_rule(result, rule, cut)


def posterior_curves(result: Result, ids: Collection[str] | None = None) -> pd.DataFrame:
    """The curves of these IDs, or of all that were fitted, on a fine grid.

    Each has its mean, its variance and the 95% band from low to high. For melting curves, every
    node has them in the fitted units, with its soluble `fraction`. Other assays have the log2
    change at each temperature and dose.
    """
    return assay_of(result).posterior_curves(result, ids)
