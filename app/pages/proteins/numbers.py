"""What the protein view says in words and numbers: its verdict, and the test behind it."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.assays import effects
from meltscope.app.assays.nouns import noun_of
from meltscope.app.assays.verdicts import verdict
from meltscope.app.figures.traces import within
from meltscope.app.pages.proteins import compounds, value_lists
from meltscope.app.pages.proteins.assay_views import view_of
from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.app.ui.screen import has_many_comparisons
from meltscope.model.annotation.links import uniprot_url
from meltscope.model.core.names import counted
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.explore.listing import listing, pairs
from meltscope.model.quality.cautions import FREQUENT_HITTER, MEANINGS, SEPARATOR


def title(on_screen: OpenProtein) -> list[Any]:
    row = on_screen.row
    outliers = int(on_screen.outlier_flags(on_screen.protein).fillna(False).sum())
    marks = {
        "hit": row["hit"] and "hit",
        "rests on one replicate": row["hit"] and row["fragile"] and "warning",
        counted(outliers, "outlier"): outliers and "warning",
        **view_of(on_screen.result).badges(row),
        **compounds.frequent_hitter_badge(on_screen),
        "caution": row["hit"] and row["cautions"] not in ("", FREQUENT_HITTER) and "warning",
        "preview" + ", estimated" * bool(on_screen.protein.estimated): (
            on_screen.previewed and "preview"
        ),
    }
    badges: list[Any] = [
        html.Span(text, className=f"badge {kind}") for text, kind in marks.items() if kind
    ]
    if url := uniprot_url(row["id"], row["gene"]):
        away: dict[str, Any] = {"href": url, "target": "_blank", "rel": "noopener noreferrer"}
        badges.append(html.A("UniProt ↗", className="uniprot", **away))
    parts = [*on_screen.node_names, row["id"] != row["name"] and row["id"], row["description"]]
    about = " · ".join(filter(None, parts))
    described = html.P(about, className="hint clip", title=about)
    return [html.Div([html.H1(row["name"]), *badges, described]), *_verdict(on_screen)]


def _verdict(on_screen: OpenProtein) -> list[html.P]:
    """The analysis's own, of the open peptide if that has a test."""
    row = on_screen.row
    if part := on_screen.part_test:
        flags = within(on_screen.stored.replicates, on_screen.within).loc[
            lambda rows: rows["condition"].isin(on_screen.pair or ()), "outlier"
        ]
        row = row | part
        row |= {
            "compared": pd.notna(part["abc"]),
            "hit": part["q_value"] <= HIT_Q_VALUE,
            "replicates": min(part["curves_condition"], part["curves_control"]),
            "outliers": flags.sum(),
        }
    first, *others = verdict(row)
    notes = [f"{_subject(on_screen)}."] if on_screen.pair else []
    if "(" in first and row["compared"]:
        notes.append("In brackets: the range that is 95% certain.")
    return [
        html.P([html.Strong(first), " ", " ".join(others)], id="protein-verdict"),
        html.P(" ".join(notes), className="hint"),
    ]


def _subject(on_screen: OpenProtein) -> str:
    part, about = on_screen.part_test, [" against ".join(on_screen.pair or ())]
    if on_screen.node:
        about.append(f"this {part['tested']}" if part else "whole protein")
    if on_screen.previewed:
        about.append("before the toggles")
    return ", ".join(about)


def test(on_screen: OpenProtein) -> list[Any] | None:
    """Always the analysis's own: one refitted protein cannot give a q-value."""
    view, headlines = view_of(on_screen.result), effects.headlines(on_screen.result)
    if not on_screen.pair:
        return view.without_comparison(on_screen)
    part = on_screen.part_test
    heading, row = html.H2(_subject(on_screen)), part or on_screen.row
    one_sided = [] if part else _one_sided(row)
    if not row.get("compared") and all(pd.isna(row[x]) for x in ("statistic", *headlines)):
        why = ["Not compared: it needs curves in both.", *one_sided]
        return [heading, html.P("\n".join(why), className="hint lines")]
    stats = [_explained(ui.number(row["q_value"], ".2g"), "q-value", "q_value")]
    stats += [_explained(effects.value(row, x), label, x) for x, label in headlines.items()]
    text = view.sentences(on_screen, row)
    return [
        heading,
        html.Div(stats, className="stats"),
        *([] if part else _cautions(row)),
        html.P("\n".join([*text, *one_sided]), className="hint lines"),
        _other_comparisons(on_screen),
    ]


def _explained(value: str, label: str, column: str) -> html.Div:
    return html.Div([ui.stat(value, label), html.P(effects.MEANINGS[column], className="hint")])


def raw(on_screen: OpenProtein) -> html.Dl | html.P:
    """The test's statistic and the fitted hyperparameters, which few readers need."""
    row, rows = on_screen.part_test or on_screen.row, []
    if pd.notna(row.get("p_value")):
        rows = [
            ("Statistic", ui.number(row["statistic"]), effects.MEANINGS["statistic"]),
            ("p-value", ui.number(row["p_value"], ".2g"), effects.MEANINGS["p_value"]),
        ]
    if rows := [*rows, *view_of(on_screen.result).fitted_values(on_screen)]:
        return value_lists.explained(rows)
    return html.P(f"This {noun_of(on_screen.result)} has none.", className="hint")


def _cautions(row: dict[Any, Any]) -> list[html.P]:
    return [
        html.P([html.Strong(f"{name.capitalize()}. "), MEANINGS[name]], className="hint caution")
        for name in row["cautions"].split(SEPARATOR)
        if name and row["hit"]
    ]


def _one_sided(row: dict[Any, Any]) -> list[str]:
    if pd.isna(row["seen_only_in"]):
        return []
    text = f"Seen only in {row['seen_only_in']}"
    if pd.isna(row["detection_chance"]):
        return [f"{text}."]
    return [f"{text} (chance {ui.number(row['detection_chance'], '.2g')})."]


def _other_comparisons(on_screen: OpenProtein) -> html.Table | None:
    """With an open peptide, the whole protein is one of them."""
    effect, label = next(iter(effects.headlines(on_screen.result).items()))
    rows: list[list[Any]] = []
    if has_many_comparisons(on_screen.result) and not on_screen.part_test:
        return None  # They are drawn.
    for position, pair in enumerate(pairs(on_screen.result)):
        if (pair == on_screen.pair) == bool(on_screen.part_test):
            row = listing(on_screen.result, position).loc[on_screen.protein.id]
            q = html.Span(ui.number(row["q_value"], ".2g"), className="is-hit" * bool(row["hit"]))
            name = "whole protein" if on_screen.part_test else " against ".join(pair)
            rows.append([name, q, effects.value(row.to_dict(), effect)])
    return ui.table(["Also", "q", label], rows) if rows else None
