"""One HTML file that opens offline. It carries Plotly's script, so the browser does the drawing."""

from dataclasses import replace
from datetime import date
from importlib.resources import files
from typing import Any

import jinja2
import orjson
import pandas as pd

from meltscope.app.assays import effects, response_words
from meltscope.app.assays.registry import presentation_of
from meltscope.app.export import biology, methods
from meltscope.app.export.finished import FinishedAnalysis, versions
from meltscope.app.figures import checks, gallery, quality, style, volcano
from meltscope.app.figures.sample_axis import plain_number
from meltscope.app.figures.style import Figure, number
from meltscope.model.assays.registry import assay_of, findings_of, title_of
from meltscope.model.core.conditions import Pair
from meltscope.model.core.names import counted
from meltscope.model.core.result import FITTED, HIT_Q_VALUE, Result, whole_ids
from meltscope.model.explore.listing import has, listing, pairs

MOST_CURVES = 200
_RANKED = 20
_REPLICATE = ["condition", "replicate"]
_AXES = {"temperature": "Temperatures (°C)", "dose": "Doses (µM)"}


def report(finished: FinishedAnalysis) -> str:
    figures: list[Figure] = []

    def placed(figure: Figure) -> int:
        figures.append(figure)
        return len(figures) - 1

    def figures_as_json() -> str:
        # No name may close the script element that holds it.
        text = orjson.dumps(figures, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return text.replace("<", "\\u003c")

    result = finished.result
    comparisons = [_comparison(result, at, pair) for at, pair in enumerate(pairs(result))]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"number": number, "placed": placed, "effect": effects.with_interval}
    return environment.get_template("report.html").render(
        finished=finished,
        assay=assay_of(result),
        assay_title=title_of(result),
        signs=presentation_of(result).signs,
        effects={each.column: effects.heading(each) for each in effects.reported(result)},
        form_of=response_words.form_phrases,
        today=date.today().isoformat(),
        threshold=HIT_Q_VALUE,
        design=_design(finished),
        quality=_quality(finished),
        comparisons=comparisons,
        curves=_curves(finished, comparisons),
        biology=biology.section(finished),
        methods=methods.paragraph(finished),
        versions=versions(),
        figures_as_json=figures_as_json,
        config=style.CONFIG | {"displayModeBar": False, "responsive": True},
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )


def _design(finished: FinishedAnalysis) -> pd.DataFrame:
    """A row of text for each replicate, under the headings of the table."""
    points, flags = finished.experiment.measurements, finished.result.replicates
    replicates = points.groupby(_REPLICATE, observed=True)
    axes = [axis for axis in finished.experiment.axes if points[axis].count()]
    counts = {
        "IDs": replicates["id"].nunique(),
        "Points": replicates.size(),
        "Outliers": flags.groupby(_REPLICATE, observed=True)["outlier"].sum(min_count=1),
    }
    table = pd.DataFrame(counts, counts["IDs"].index).map(number, spec=",.0f")
    for at, axis in enumerate(axes):
        values = (
            replicates[axis]
            .unique()
            .map(lambda own: ", ".join(plain_number(x, 4) for x in sorted(own)))
        )
        table.insert(at, _AXES[axis], values)
    return table.rename_axis(index=str.capitalize).reset_index()


def _quality(finished: FinishedAnalysis) -> dict[str, Any]:
    result, profiles = finished.result, assay_of(finished.experiment).profiles(finished.experiment)
    findings, words = result.findings, presentation_of(result).quality
    if not result.was_checked:
        findings = findings_of(finished.experiment, result.options)
    figures = {
        "Missing values in each replicate.": quality.missing(profiles.samples(), finished.colours),
        words.agreement_hint: quality.agreement(profiles.runs, profiles.distances),
    }
    if not result.normalisation.empty:
        caption = f"{words.medians}, before and after normalisation."
        figures[caption] = checks.normalisation(result.normalisation, finished.colours)
    if result.replicates["outlier"].notna().any():
        caption = "How far replicates stray from their siblings, with the outlier cut."
        figures[caption] = checks.output_scale_spread(result.replicates, result.state.outlier_cut)
    if (p_values := whole_ids(result.comparisons)["p_value"]).count():
        figures["The p-values. Real shifts make a peak near zero."] = checks.p_values(p_values)
    statuses = result.fits["status"].value_counts()
    reasons = finished.experiment.left_out["reason"].value_counts()
    return {
        "fitted": statuses.get(FITTED, 0),
        "figures": figures,
        "warnings": [finding.text for finding in findings],
        "notes": [
            *finished.experiment.notes,
            *(f"Rows left out, {count:,}: {why}" for why, count in reasons.items() if count),
            *result.notes,
            *(f"{counted(n, 'ID')} {why}." for why, n in statuses.items() if why != FITTED),
        ],
    }


def _comparison(result: Result, position: int, pair: Pair) -> dict[str, Any]:
    rows = listing(result, position)
    tested = has(rows, "q_value")
    listed = rows[rows["hit"]] if tested else rows[rows["compared"]].head(_RANKED)
    parts = result.part_hits
    parts = parts[(parts["condition"] == pair[0]) & (parts["control"] == pair[1])]
    return {
        "name": " against ".join(pair),
        "tests": rows["q_value"].count(),
        "volcano": volcano.complete(rows, volcano.axes_of(rows)),
        "rows": listed.to_dict("records"),
        "parts": parts.to_dict("records"),
    }


def _curves(finished: FinishedAnalysis, comparisons: list[dict[str, Any]]) -> dict[str, Any]:
    """The curves of the IDs that are listed, the strongest of each comparison first."""
    result, colours = finished.result, finished.colours
    lists = [each["rows"] for each in comparisons]
    lists = lists or [listing(result).head(_RANKED).to_dict("records")]
    controls = [control for _, control in pairs(result)] or [""]
    ranked = sorted(
        (rank, row["id"], row["name"], control)
        for rows, control in zip(lists, controls, strict=True)
        for rank, row in enumerate(rows)
    )
    # A plot of changes has one zero, so an ID has a plot for each control that it is listed with.
    is_by_control = len(set(controls)) > 1 and not assay_of(result).has_melting_curves
    if is_by_control:
        names = {(id, control): f"{name}, against {control}" for _, id, name, control in ranked}
    else:
        names = {(id, ""): name for _, id, name, _ in ranked}
    shown = list(names)[:MOST_CURVES]
    drawn, smalls = dict[tuple[str, str], Figure](), []
    for control in dict.fromkeys(control for _, control in shown) or [""]:
        conditions = [one for one, other in pairs(result) if other == control]
        ids = [id for id, other in shown if other == control]
        small = presentation_of(result).small_curves(
            result, ids, [*conditions, control] if conditions else None
        )
        drawn |= {(id, control): each for id, each in gallery.gallery(small, colours).items()}
        smalls.append(small)
    every = replace(small, points=pd.concat(each.points for each in smalls))
    return {
        "figures": [(names[key], drawn[key]) for key in shown if key in drawn],
        "more": len(names) - len(shown),
        "legend": gallery.legend(every, colours),
        "unit": small.y_title,
    }
