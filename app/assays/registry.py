"""Each assay's plots, words and tables. What it measures is in model/assays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from meltscope.app.assays import (
    melting_methods,
    melting_words,
    quality_words,
    response_methods,
    response_words,
)
from meltscope.app.assays.melting_models import MODEL_WORDS
from meltscope.app.figures import melting
from meltscope.app.figures.gallery import SmallCurves
from meltscope.app.figures.melting import small as melting_small
from meltscope.app.figures.response import protein as response_protein
from meltscope.app.figures.response import small as response_small
from meltscope.app.figures.style import Figure
from meltscope.model.core.experiment import AssayName, Experiment
from meltscope.model.core.result import Result


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """small_curves(result, ids, conditions=None, *, with_points=True): what small plots show.
    protein_plot(protein, colours, pair=None, node=None): one protein at full size.
    narrow_plot: the same, for half of a page.
    small_heading: a title and a hint above those. small_holds_all: whether they have every point.
    phrases(row): the effects in a row of a listing, for a caption.
    methods(result): the sentences on how it was analysed.
    tables: the content of each table that can be taken away.
    signs: what a positive effect means.
    has_sigmoids(result): see ModelWords.
    chance_needs_replicates: whether its check of chance needs two in two conditions.
    """

    small_curves: Callable[..., SmallCurves]
    small_heading: tuple[str, str]
    protein_plot: Callable[..., Figure]
    narrow_plot: Callable[..., Figure]
    phrases: Callable[[Mapping[Any, Any]], list[str]]
    methods: Callable[[Result], list[str]]
    tables: Mapping[str, str]
    quality: quality_words.QualityWords
    signs: str
    has_sigmoids: Callable[[Result], bool] = lambda _: False
    small_holds_all: bool = True
    chance_needs_replicates: bool = True


_RATIO = Presentation(
    small_curves=response_small.small_curves,
    small_heading=("Change", "Grey line: no change."),
    protein_plot=response_protein.overview,
    narrow_plot=response_protein.narrow,
    phrases=response_words.phrases,
    methods=response_methods.of_ratios,
    tables=response_words.TABLES,
    quality=quality_words.RATIO,
    signs="A change is positive where more protein stays soluble than in the control.",
)
PRESENTATIONS: dict[AssayName, Presentation] = {
    "melting": Presentation(
        small_curves=melting_small.small_curves,
        small_heading=("Soluble fraction", "Dotted: the melting point."),
        protein_plot=melting.overview,
        narrow_plot=melting.overview,
        phrases=melting_words.phrases,
        methods=melting_methods.of_melting_curves,
        tables=melting_words.TABLES,
        quality=quality_words.MELTING,
        has_sigmoids=lambda result: MODEL_WORDS[result.model].has_sigmoids,
        signs="Area and shift are positive where the condition is the more stable.",
    ),
    "dose": replace(
        _RATIO,
        methods=response_methods.of_doses,
        quality=quality_words.DOSE,
        small_heading=("Change by dose", "Dotted: EC50."),
        small_holds_all=False,
        chance_needs_replicates=False,
        signs="The change is that at the top dose, and positive where more protein stays soluble "
        "than with the vehicle. pEC50 is −log₁₀ of the molar EC50. With several temperatures, it "
        "is read where the response begins.",
    ),
    "ratio": _RATIO,
}


def presentation_of(source: Experiment | Result) -> Presentation:
    return PRESENTATIONS[source.assay]
