"""The two lists beside a protein's plot: how it varies, and its fitted values."""

from collections.abc import Iterable, Sequence
from typing import Any

from dash import html


def bars(rows: Sequence[tuple[str, str, float]]) -> html.Dl:
    """Each row has a label, an SD in words, and that SD."""
    largest = max(sd for *_, sd in rows) or 1
    items: list[Any] = []
    for label, size, sd in rows:
        bar = html.Dd(html.Span(style={"width": f"{sd / largest:.0%}"}), className="bar")
        items += [html.Dt(label), html.Dd(size), bar]
    return html.Dl(items, className="values variation")


def explained(rows: Iterable[tuple[str, str, str]]) -> html.Dl:
    """Each row has a label, a value and what that means."""
    items: list[Any] = []
    for label, value, meaning in rows:
        items += [html.Dt(label), html.Dd(value), html.Dd(meaning, className="hint")]
    return html.Dl(items, className="values")
