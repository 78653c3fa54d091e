"""What an analysis of a dose series or a ratio assay did, in sentences for a paper."""

from meltscope.app.assays.common_methods import opening
from meltscope.model.core.result import Result


def of_doses(result: Result) -> list[str]:
    return opening(result)


def of_ratios(result: Result) -> list[str]:
    return opening(result)
