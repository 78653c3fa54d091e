"""The bar over every page: where the user is, and the places to go."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import dcc, html

from meltscope.app.pages.tabs import ANALYSIS_PLACES, DATASET_PLACES, Places
from meltscope.app.store.analysis import Analysis
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.analyses import menu_label, usual_analysis
from meltscope.app.ui.links import link
from meltscope.app.ui.navigation import analysis_url, dataset_url, home_url

UrlOf = Callable[[str], str]
_UNREAD: Places = {"Data": {"design": ""}}


def top_bar(dataset: Dataset | None, shown: Analysis | None, page: str) -> list[Any]:
    # In a tab of its own, so that the work stays on screen.
    manual = html.A("Help", href=link("help", "guide.md"), target="_blank", className="help")
    bar: list[Any] = [dcc.Link("Meltscope", href=home_url(), className="brand")]
    if not dataset:
        return [*bar, manual]
    bar.append(html.Span(dataset.name, className="crumb clip", title=dataset.name))
    if dataset.was_simulated(shown.record.experiment) if shown else dataset.simulated:
        bar.append(html.Span("simulated data", className="badge"))
    places = DATASET_PLACES if dataset.ready else _UNREAD
    bar.append(_places("Data set", places, partial(dataset_url, dataset.id), page))
    if analysis := shown or usual_analysis(dataset):
        url_of = partial(analysis_url, dataset.id, analysis.id)
        bar.append(_menu(analysis, dataset.analyses(), page if shown else "overview"))
        bar.append(_places("Results", ANALYSIS_PLACES, url_of, page))
    return [*bar, manual]


def second_row(dataset: Dataset, shown: Analysis | None, page: str) -> html.Nav | None:
    """The pages of the open place, if it has several."""
    places = ANALYSIS_PLACES if shown else DATASET_PLACES if dataset.ready else _UNREAD
    ids = (dataset.id, shown.id) if shown else (dataset.id,)
    url_of: Callable[..., str] = analysis_url if shown else dataset_url
    for place, pages in places.items():
        if pages.get(page):
            links = [
                _link(label, url_of(*ids, each), each == page) for each, label in pages.items()
            ]
            return html.Nav(
                links, className="tabs second-row", **ui.aria(label=f"Pages of {place}")
            )
    return None


def _menu(analysis: Analysis, analyses: list[Analysis], page: str) -> html.Details:
    def url(each: Analysis, page: str) -> str:
        return analysis_url(each.dataset_id, each.id, page)

    others = [dcc.Link(menu_label(each), href=url(each, page)) for each in analyses]
    compare = dcc.Link(
        "Compare with another analysis…", href=url(analysis, "compare"), className="action"
    )
    menu = [
        html.Summary(analysis.name, className="clip", title="Switch or compare analyses"),
        html.Div([*others, compare], **ui.data(carries="")),
    ]
    return html.Details(menu, className="menu push", key=f"{analysis.id}/{page}")


def _places(name: str, places: Places, url_of: UrlOf, page: str) -> html.Nav:
    links = [_link(x, url_of(next(iter(pages))), page in pages) for x, pages in places.items()]
    return html.Nav(links, className="tabs", **ui.aria(label=name))


def _link(label: str, url: str, is_current: bool) -> dcc.Link:
    return dcc.Link(label, href=url, className="current" if is_current else "")
