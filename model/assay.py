"""What an analysis asks of an assay, and which assay and checks an experiment gets."""

from collections.abc import Callable
from typing import Protocol

from meltscope.model.compute.batches import Work
from meltscope.model.core.conditions import Pair
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import Finding
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.quality.evidence import examine


class Assay(Protocol):
    def comparisons(self, experiment: Experiment, options: Options) -> tuple[Options, list[Pair]]:
        """The options with any guessed control, and the pairs to compare. Raises InputError if the
        options do not suit these data."""

    def analyse(
        self,
        experiment: Experiment,
        options: Options,
        pairs: list[Pair],
        work: Work,
        on_fits: Callable[[Result], None],
    ) -> Result:
        """`on_fits` is given the result before anything is compared, if there is such a time."""

    def with_outlier_rule(self, result: Result, rule: str, cut: float | None) -> Result: ...


def assay_of(data: Experiment | Result) -> Assay:
    """The assays import torch, so they load on first use."""
    if data.assay == "melting":
        from meltscope.model.melting.assay import MeltingAssay

        return MeltingAssay()
    from meltscope.model.response.assay import ResponseAssay

    return ResponseAssay()


def with_outlier_rule(result: Result, rule: str, cut: float | None = None) -> Result:
    """Flag outliers by a rule, or above a given cut, without fitting again."""
    return assay_of(result).with_outlier_rule(result, rule, cut)


def findings_of(experiment: Experiment, options: Options) -> tuple[Finding, ...]:
    """By the checks of the experiment's assay. Unlike the assay itself, they need no torch."""
    from meltscope.model.melting.checks import MELTING_CHECKS  # Much of SciPy comes with them.
    from meltscope.model.quality.responses.checks import DOSE_CHECKS, RATIO_CHECKS

    checks = {"melting": MELTING_CHECKS, "dose": DOSE_CHECKS, "ratio": RATIO_CHECKS}
    return examine(experiment, options, checks[experiment.assay])
