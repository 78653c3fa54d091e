"""What the protein view says in words and numbers: the title, the test and the fitted values."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.ui import components as ui
from meltscope.app.ui.open_protein import OpenProtein
from meltscope.model.annotation.links import uniprot_url
from meltscope.model.core.result import SMALLEST_SCALE
from meltscope.model.explore.listing import listing, pairs
from meltscope.model.quality.cautions import MEANINGS, SEPARATOR

# Column of `fits`: its label, its unit and what it means.
_VALUES = {
    "lengthscale_1": ("Lengthscale", " °C", "How many degrees a bend takes."),
    "lengthscale_2": ("Replicate lengthscale", " °C", "The same for a replicate’s own wiggles."),
    "output_scale_id": ("Protein output-scale", "", "The size of the curve that all share."),
    "output_scale_condition": ("Condition output-scale", "", "How far the conditions part."),
    "output_scale_replicate": ("Replicate output-scale", "", "How far the worst one strays."),
    "noise_variance": ("Noise variance", "", "The scatter of points about their curve."),
    "log_marginal_likelihood": ("Log likelihood", "", "Higher is better, at the same scaling."),
}


def title(on_screen: OpenProtein) -> list[Any]:
    row = on_screen.row
    outliers = int(on_screen.protein.replicates["outlier"].fillna(False).sum())
    marks = {
        "hit": row["hit"] and "hit",
        "rests on one replicate": row["hit"] and row["fragile"] and "warning",
        f"{outliers} outlier{'s' * (outliers > 1)}": outliers and "warning",
        "caution": row["hit"] and row["cautions"] and "warning",
        "preview": on_screen.previewed and "preview",
    }
    badges: list[Any] = [
        html.Span(text, className=f"badge {kind}") for text, kind in marks.items() if kind
    ]
    if url := uniprot_url(row["id"], row["gene"]):
        away: dict[str, Any] = {"href": url, "target": "_blank", "rel": "noopener noreferrer"}
        badges.append(html.A("UniProt ↗", className="uniprot", **away))
    parts = [*on_screen.node.values(), row["id"] != row["name"] and row["id"], row["description"]]
    about = " · ".join(filter(None, parts))
    return [
        html.Div([html.H1(row["name"], className="clip", title=row["name"]), *badges]),
        html.P(about, className="hint clip", title=about),
    ]


def test(on_screen: OpenProtein) -> list[Any] | None:
    """Always the analysis's own: one refitted protein cannot give a q-value."""
    row = on_screen.row
    if not on_screen.pair:
        return _melting_points(on_screen)
    condition, control = on_screen.pair
    heading = html.H2(f"{condition} against {control}" + ", whole protein" * bool(on_screen.node))
    if pd.isna(row["abc"]) and pd.isna(row["statistic"]):
        why = ["Not compared: it needs curves in both.", *_one_sided(row)]
        return [heading, html.P("\n".join(why), className="hint lines")]
    stats = [
        ui.stat(ui.number(row["q_value"], ".2g"), "q-value"),
        ui.stat(ui.number(row["delta_tm"], "+z.1f"), "ΔTm (°C)"),
        ui.stat(ui.number(row["abc"], "+z.2f"), "area"),
    ]
    text = [_shift(row)]
    if pd.notna(row["p_value"]):
        text.append(
            f"Statistic {ui.number(row['statistic'])}, p {ui.number(row['p_value'], '.2g')}."
        )
    if pd.notna(row["abundance_ratio"]):
        text.append(f"Abundance before melting: × {row['abundance_ratio']:.2f}.")
    text += _one_sided(row)
    if on_screen.previewed:
        text.append("These are the analysis’s numbers, not the preview’s.")
    lines = html.P("\n".join(text), className="hint lines")
    return [
        heading,
        html.Div(stats, className="stats"),
        *_cautions(row),
        lines,
        _other_comparisons(on_screen),
    ]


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
    rows = []
    for position, pair in enumerate(pairs(on_screen.result)):
        if pair != on_screen.pair:
            row = listing(on_screen.result, position).loc[on_screen.protein.id]
            q = html.Span(ui.number(row["q_value"], ".2g"), className="is-hit" * bool(row["hit"]))
            rows.append([" against ".join(pair), q, ui.number(row["delta_tm"], "+z.1f")])
    return ui.table(["Also", "q", "ΔTm"], rows) if rows else None


def _shift(row: dict[Any, Any]) -> str:
    if pd.isna(row["delta_tm"]):
        return "A curve never falls to half, so it has no melting point."
    low, high = (ui.number(row[f"delta_tm_{end}"], "+z.1f", "?") for end in ("low", "high"))
    melting = f"Tm {row['tm_control']:.1f} → {row['tm_condition']:.1f} °C."
    return f"{melting}\n95% interval of the shift: {low} to {high}."


def _melting_points(on_screen: OpenProtein) -> list[Any] | None:
    table = on_screen.result.melting_points
    if table.empty or not on_screen.fitted:
        return None
    rows = table[table["id"] == on_screen.protein.id]
    stats = [
        ui.stat(ui.number(tm, ".1f"), name)
        for name, tm in zip(rows["condition"], rows["tm"], strict=True)
    ]
    return [html.H2("Melting point (°C)"), html.Div(stats, className="stats")]


def fitted_values(on_screen: OpenProtein) -> list[Any] | None:
    if not on_screen.fitted:
        return None
    fit = on_screen.protein.fit
    names = [name for name in _VALUES if pd.notna(fit.get(name))]
    if on_screen.protein.options.lengthscales == 1:
        names = [name for name in names if name != "lengthscale_2"]
    items: list[Any] = []
    for name in names:
        label, unit, meaning = _VALUES[name]
        vanished = name.startswith("output_scale") and fit[name] < SMALLEST_SCALE
        value = html.Dd("≈ 0" if vanished else ui.number(fit[name]) + unit)
        items += [html.Dt(label), value, html.Dd(meaning, className="hint")]
    return [html.H2("Fitted values"), html.Dl(items, className="values")]
