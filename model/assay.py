"""What an analysis asks of an assay. Nothing outside this module asks which assay it has."""

from typing import Protocol

from meltscope.model.compute.batches import Work
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import Curves
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import Finding
from meltscope.model.core.options import Options
from meltscope.model.core.result import Result
from meltscope.model.prepare.preparation import Prepared
from meltscope.model.quality.evidence import examine


class Assay(Protocol):
    def check_options(self, levels: tuple[str, ...], options: Options) -> None:
        """Raise InputError if the options do not suit these data."""

    def durations(self, curves: Curves, options: Options) -> tuple[float, float]:
        """Roughly how the time divides between fitting and comparing."""

    def fit(
        self, prepared: Prepared, experiment: Experiment, options: Options, work: Work
    ) -> tuple[Result, Curves]:
        """A result with fits alone, and the curves whose fit succeeded."""

    def flag_outliers(self, result: Result) -> Result: ...

    def compare(self, result: Result, curves: Curves, pairs: list[Pair], work: Work) -> Result:
        """The result with its effects, its tests and what they learned."""

    def flag_cautions(self, result: Result, experiment: Experiment) -> Result: ...


def assay_of(experiment: Experiment) -> Assay:
    """Reading accepts melting experiments alone."""
    from meltscope.model.melting.assay import MeltingAssay  # It imports torch.

    return MeltingAssay()


def findings_of(experiment: Experiment, options: Options) -> tuple[Finding, ...]:
    """By the checks of the experiment's assay. Unlike the assay itself, they need no torch."""
    from meltscope.model.melting.checks import MELTING_CHECKS  # Much of SciPy comes with them.
    from meltscope.model.quality.responses.checks import DOSE_CHECKS, RATIO_CHECKS

    checks = {"melting": MELTING_CHECKS, "dose": DOSE_CHECKS, "ratio": RATIO_CHECKS}
    return examine(experiment, options, checks[experiment.assay])
