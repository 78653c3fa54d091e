"""What a project's pages share."""

from typing import Any

from dash import html

from meltscope.app.ui import components as ui
from meltscope.model.core.names import counted
from meltscope.model.projects.targets import Targets


def verdict_badge(verdict: Any) -> html.Span | None:
    return html.Span(verdict, className=f"badge verdict-{verdict}") if verdict else None


def compound_choice(id: str, targets: Targets, compound: str) -> html.Div | None:
    if len(targets.compounds) < 2:
        return None
    counts = targets.hits["compound"].value_counts()
    labels = {x: f"{x} ({counted(counts.get(x, 0), 'target')})" for x in targets.compounds}
    return ui.unlabelled("Compound", ui.dropdown(id, labels, compound), "compound-choice")
