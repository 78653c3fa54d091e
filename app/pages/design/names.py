"""A few sample names with their parts coloured. A click gives a part its role in all names."""

from typing import Any

from dash import dcc, html

from meltscope.app.pages.design import status
from meltscope.app.ui import components as ui
from meltscope.model.read.choices import Reading
from meltscope.model.read.names.naming import NAME_ROLES, Naming

_HINT = "Click a part of the first name to say what it means. That holds for all samples."
_OWN_WORDS = {"ignore": "not used"}


def card(naming: Naming | None, reading: Reading) -> html.Section:
    pattern = dcc.Input(
        id="read-names", value=reading.names or "", placeholder=usual(naming), debounce=True
    )
    typed = ui.field("Pattern", pattern, "Empty it to have the pattern worked out again.")
    return ui.card(
        "Sample names",
        html.Div(examples(naming), id="design-examples"),
        ui.fold("Type the pattern", typed, open=bool(reading.names and not naming)),
        hint=_HINT,
        id="design-names",
        className="reading names",
        hidden=not (naming or reading.names),
    )


def changes(naming: Naming | None, reading: Reading) -> dict[str, dict[str, Any]]:
    """By component, what another reading changes in the card."""
    return {
        "design-examples": {"children": examples(naming)},
        "design-names": {"hidden": not (naming or reading.names)},
        "read-names": {"placeholder": usual(naming)},
    }


def usual(naming: Naming | None) -> str:
    return naming.pattern if naming else ""


def examples(naming: Naming | None) -> list[html.Div]:
    if naming is None:
        return []
    return [
        html.Div([_piece(naming, *piece, is_first=not at) for piece in name], className="name")
        for at, name in enumerate(naming.examples)
    ]


def _piece(naming: Naming, text: str, number: str | None, is_first: bool) -> Any:
    if number is None:
        return html.Span(text)
    part = int(number)
    role = naming.roles[part]
    coloured = html.Span(text, className=f"part {role}", title=_words(role))
    if not is_first:
        return coloured
    others = [
        status.action(_words(each), "names", value=naming.with_role(part, each))
        for each in NAME_ROLES
        if each != role
    ]
    summary = html.Summary([html.Small(_words(role)), coloured])
    # With a new key the menu is drawn afresh, and so closed.
    return html.Details([summary, html.Div(others, className="offers")], key=naming.pattern)


def _words(role: str) -> str:
    return _OWN_WORDS.get(role, role.replace("_", " "))
