"""The tables of an analysis that can be taken away, for some IDs or for all."""

from collections.abc import Iterator, Sequence

import pandas as pd

from meltscope.app.assays.nouns import in_nouns, noun_of
from meltscope.app.assays.registry import presentation_of
from meltscope.app.export import spreadsheets
from meltscope.app.export.absent_rows import with_absent_ids
from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.figures.sample_axis import has_doses
from meltscope.model.assays.registry import posterior_curves
from meltscope.model.core.result import Result
from meltscope.model.explore.supplement import supplementary_table

SUMMARIES = ("comparisons", "fits", "replicates", "melting_points", "detections")
MOST_PAGES = 300  # of a PDF of proteins
MOST_DETAILED_CURVES = 1000  # Beyond this a workbook of everything leaves out points and curves.
_CURVES_AT_ONCE = 4000
Ids = Sequence[str] | None


def summaries(result: Result) -> list[str]:
    """The small tables that its assay has."""
    return [name for name in SUMMARIES if name in presentation_of(result).tables]


def table(result: Result, name: str, ids: Ids = None) -> pd.DataFrame:
    if name == "curves":
        return _in_order(posterior_curves(result, ids), ids)
    if name == "comparisons":
        return _in_order(supplementary_table(result), ids)
    rows = _in_order(getattr(result, name), ids)
    if name == "detections":
        named = result.fits.set_index("id").filter(["gene", "description"])
        return rows.join(named.drop(columns=rows.columns, errors="ignore"), on="id")
    return rows


def full_table(result: Result, name: str, ids: Ids = None) -> pd.DataFrame:
    """For a reader: an ID that has no values gets a row with the reason."""
    if name not in SUMMARIES:
        return table(result, name, ids)
    return _in_order(with_absent_ids(table(result, name), name, result), ids)


def _in_order(rows: pd.DataFrame, ids: Ids) -> pd.DataFrame:
    """The rows of these IDs, in their order."""
    if ids is None:
        return rows
    rows = rows[rows["id"].isin(ids)]
    codes, present = pd.factorize(rows["id"])
    return rows.take(pd.Index(ids).get_indexer(present.astype("str"))[codes].argsort(kind="stable"))


def in_parts(result: Result, name: str, ids: Ids = None) -> Iterator[pd.DataFrame]:
    """A proteome's posterior curves are millions of rows, so they come a few IDs at a time."""
    if name != "curves":
        yield full_table(result, name, ids)
        return
    fits = table(result, "fits", ids)
    curves = fits["curves"].cumsum() * _curves_per_replicate(result)
    parts = fits["id"].groupby(curves // _CURVES_AT_ONCE)
    for part in [list(own) for _, own in parts] or [[]]:
        yield table(result, name, part)


def _curves_per_replicate(result: Result) -> int:
    """A dose series has one for each temperature."""
    return result.samples["temperature"].nunique(dropna=False) if has_doses(result.samples) else 1


def sheet(result: Result, name: str, ids: Ids = None) -> bytes:
    """One table as a workbook. Curves are refused as soon as they outgrow one."""
    parts = []
    for part in in_parts(result, name, ids):
        parts.append(part)
        spreadsheets.check_size(sum(map(len, parts)), sum(each.size for each in parts))
    return spreadsheets.workbook({name: pd.concat(parts)})


def workbook(finished: FinishedAnalysis, ids: Ids = None) -> bytes:
    """Every table as a sheet, and a last one that says where they came from."""
    curves = len(table(finished.result, "replicates", ids)) * _curves_per_replicate(finished.result)
    detailed = curves <= MOST_DETAILED_CURVES
    contents = presentation_of(finished.result).tables
    names = list(contents) if detailed else summaries(finished.result)
    about = {"title": finished.caption}
    about |= {name: in_nouns(contents[name], finished.result) for name in names}
    if not detailed:
        about["left out"] = (
            f"Points and posterior curves, which are included up to {MOST_DETAILED_CURVES:,} "
            f"measured curves. Choose fewer {noun_of(finished.result)}s, or take those two tables "
            "as CSV."
        )
    about |= {name: str(value) for name, value in finished.provenance.items()}
    sheets = {name: full_table(finished.result, name, ids) for name in names}
    return spreadsheets.workbook(
        sheets | {"about": pd.DataFrame(about.items(), columns=["item", "value"])}
    )
