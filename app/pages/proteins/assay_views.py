"""The parts of the protein view that depend on the assay."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from meltscope.app.assays import response_words
from meltscope.app.assays.effects import Row
from meltscope.app.figures.style import Figure
from meltscope.app.pages.proteins.melting import effects, tabs, variation
from meltscope.app.pages.proteins.response import tabs as response_tabs
from meltscope.app.pages.proteins.response import variation as response_variation
from meltscope.app.ui.navigation import Query
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.model.assays.registry import assay_of
from meltscope.model.core.result import Result

Section = Callable[[OpenProtein], list[Any] | None]


def _nothing(_: Any) -> list[Any]:
    return []


@dataclass(frozen=True, kw_only=True)
class AssayView:
    """tabs: their labels. The first is named "curves", and has the `tools`.
    content(tab, on_screen, look): the plot and what stands below it. `look` is the tools' state.
    sentences: on a comparison's effects. badges: its own beside the title, each with its kind.
    fitted_values: each with its label, its value and what it means.
    draws_all_conditions: whether its plot has more than the open comparison.
    """

    tabs: Callable[[Result], Mapping[str, str]]
    content: Callable[[str, OpenProtein, dict[str, Any]], tuple[Figure, Any]]
    sentences: Callable[[OpenProtein, Row], list[str]]
    tools: Callable[[Result, Query], list[Any]]
    variation: Section
    fitted_values: Callable[[OpenProtein], list[tuple[str, str, str]]]
    without_comparison: Section = _nothing
    badges: Callable[[Row], dict[str, str]] = lambda _: {}
    draws_all_conditions: bool = False


_RESPONSE = AssayView(
    tabs=response_tabs.labels,
    content=response_tabs.content,
    sentences=lambda _, test: response_words.sentences(test),
    tools=response_tabs.controls,
    variation=response_variation.sources,
    fitted_values=response_variation.fitted_values,
    badges=response_tabs.badges,
)
_MELTING = AssayView(
    tabs=tabs.labels,
    content=tabs.content,
    sentences=effects.in_words,
    tools=tabs.controls,
    without_comparison=effects.without_comparison,
    variation=variation.shares,
    fitted_values=variation.fitted_values,
    draws_all_conditions=True,
)


def view_of(result: Result) -> AssayView:
    return _MELTING if assay_of(result).has_melting_curves else _RESPONSE
