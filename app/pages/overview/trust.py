"""The Overview's points on how far to trust the answer."""

from dataclasses import replace
from typing import Any

from dash import dcc, html

from meltscope.app.assays.trust import Point, of_chance, points
from meltscope.app.pages.overview.shown import Shown
from meltscope.app.ui import components as ui
from meltscope.app.ui.chance import Chance, chance_of
from meltscope.model.explore.listing import has

_DOUBT, _OPEN, _FINE = ("!", "doubt", "A doubt"), ("…", "open", "Not checked"), ("✓", "", "Fine")


def is_awaited(shown: Shown) -> bool:
    return chance_of(shown.analysis).is_under_way


def content(shown: Shown, *, is_of_all: bool = False) -> tuple[list[Any], bool]:
    """Of the shown comparison, or of all. And whether the check of chance is still to come."""
    chance, found = (
        chance_of(shown.analysis),
        points(shown.result, None if is_of_all else shown.comparison),
    )
    if is_of_all:  # A filter shows the proteins of one comparison.
        found = [replace(point, show=None) for point in found]
    is_under_way = chance.tests is None and chance.is_under_way
    if chance.tests is not None:
        found.insert(0, of_chance(shown.result, chance.tests, None if is_of_all else shown.pair))
    lines = [_line(shown, point) for point in sorted(found, key=lambda each: not each.is_doubt)]
    if chance.tests is None and has(shown.rows, "q_value"):
        lines.append(_without_chance(shown, chance, is_under_way))
    return [_headline(shown, found, is_under_way), html.Ul(lines)], is_under_way


def _headline(shown: Shown, found: list[Point], is_under_way: bool) -> html.Div:
    if shown.pair and not has(shown.rows, "q_value"):
        return ui.notice("Nothing was tested. These are leads only.", kind="warning")
    if any(point.is_doubt for point in found):
        return ui.notice("Read this with care: see the points marked “!”.", kind="warning")
    if is_under_way:
        return ui.notice("Nothing speaks against it so far.")
    if any(point.is_open for point in found):
        return ui.notice("Nothing speaks against it, but some checks could not be made.")
    return ui.notice("No check speaks against this answer.", kind="good")


def _line(shown: Shown, point: Point) -> html.Li:
    url = shown.url("proteins", show=point.show) if point.show else shown.url("checks")
    sign, kind, label = _DOUBT if point.is_doubt else _OPEN if point.is_open else _FINE
    mark = html.Span(sign, role="img", className=f"mark {kind}", **ui.aria(label=label))
    return html.Li([mark, html.P([dcc.Link(point.title, href=url), f": {point.text}"])])


def _without_chance(shown: Shown, chance: Chance, is_under_way: bool) -> html.Li:
    if is_under_way:
        text = (
            "The analysis is being repeated with mixed labels, to see how many hits chance gives."
        )
    elif chance.task:
        text = "The check did not finish."
    else:
        text = "It was not checked how many hits chance gives."
    link = dcc.Link("Chance", href=shown.url("checks"))
    return html.Li([html.Span("…", className="mark open"), html.P([link, f": {text}"])])
