"""The IDs that one condition sees and the other misses, the least likely first."""

from typing import Any

from dash import dcc, html

from meltscope.app.assays.effects import Row
from meltscope.app.figures.sample_axis import has_temperatures
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import analysis_url, result_of
from meltscope.app.ui.selection import comparison_name
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing, pairs, where_seen

_SHOWN = 10


def layout(analysis: Analysis) -> html.Section | None:
    result = result_of(analysis)
    if result.detections.empty:
        return None
    first = result.detections.sort_values("chance", kind="stable").head(_SHOWN)
    rows = first.assign(where=where_seen(result, first)).to_dict("records")
    cells = [_cells(analysis, row) for row in rows]
    header = [name for name in cells[0] if name != "Where" or any(row["where"] for row in rows)]
    return ui.card(
        "Seen on one side only",
        ui.table(header, [[row[name] for name in header] for row in cells]),
        _link_to_all(analysis, rows[0]),
        hint=_hint(result),
        id="one-sided",
    )


def _hint(result: Result) -> str:
    alike = "as intense"
    if has_temperatures(result.samples):
        alike += ", and as abundant at another temperature,"
    return (
        f"A test of values cannot see these. Chance is how often a protein {alike} is missed in "
        "those samples. It ranks them, and is no q-value."
    )


def _link_to_all(analysis: Analysis, row: Row) -> dcc.Link:
    """Explore lists one comparison at a time, so this leads to that of the given row."""
    detections, comparison = result_of(analysis).detections, _comparison(analysis, row)
    is_own = (detections["condition"] == row["condition"]) & (
        detections["control"] == row["control"]
    )
    text = f"See all {is_own.sum():,}"
    if not is_own.all():
        text += f" of {comparison}"
    query = {"show": "one-sided", "comparison": comparison}
    return dcc.Link(text, href=analysis_url(analysis.dataset_id, analysis.id, "explore", **query))


def _comparison(analysis: Analysis, row: Row) -> str | None:
    compared, pair = pairs(result_of(analysis)), (row["condition"], row["control"])
    return comparison_name(analysis, compared.index(pair)) if pair in compared else None


def _cells(analysis: Analysis, row: Row) -> dict[str, Any]:
    name = listing(result_of(analysis))["name"][row["id"]]
    query = {"protein": row["id"], "comparison": _comparison(analysis, row)}
    seen, missed = _sides(row)
    return {
        "Protein": dcc.Link(name, href=analysis_url(analysis.dataset_id, analysis.id, **query)),
        "Seen in": f"{row['replicates_seen']} of {seen}",
        "Missed in": f"all {row['replicates_missed']} {missed}",
        "Where": row["where"].removeprefix("at "),
        "Chance": ui.number(row["chance"], ".2g"),
    }


def _sides(row: Row) -> tuple[str, str]:
    """The samples that see the ID, and those that miss it."""
    is_treated = row["seen_in"] == row["condition"]
    if row["dose"] > 0:
        return row["condition"], "at lower doses" if is_treated else "at higher doses"
    return row["seen_in"], f"of {row['control'] if is_treated else row['condition']}"
