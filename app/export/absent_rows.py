"""Rows for the IDs that a table lacks, so that none vanishes from a list that someone chose."""

import pandas as pd

from meltscope.model.core.result import FITTED, WHOLE_ID, Result
from meltscope.model.explore.supplement import ABOUT_AN_ID

_NOT_COMPARED = "not compared: no usable replicate in one or both conditions"


def with_absent_ids(rows: pd.DataFrame, name: str, result: Result) -> pd.DataFrame:
    """The table `name`, where each ID has a row that says why it has no values.

    Points, curves and detections stay as they are: most IDs need have no row there.
    """
    fits = result.fits.astype({"id": "str", "status": "str"})
    match name:
        case "comparisons" if len(rows):
            about = fits[["id", "status", *fits.filter(ABOUT_AN_ID).filter(rows.columns)]]
            rows = rows.copy()
            rows.insert(list(rows).index("tested") + 1, "status", _statuses(rows, fits))
            return _completed(rows, about.assign(tested=WHOLE_ID), ["condition", "control"])
        case "melting_points" if len(rows):
            reasons = fits["status"].replace(FITTED, "no fitted curve in this condition")
            return _completed(rows, fits[["id"]].assign(tm_note=reasons), ["condition"])
        case "replicates":
            return _completed(rows, fits[["id", "status"]], [])
    return rows


def _statuses(comparisons: pd.DataFrame, fits: pd.DataFrame) -> pd.Series:
    statuses = comparisons["id"].astype("str").map(fits.set_index("id")["status"])
    has_both = (comparisons[["curves_condition", "curves_control"]].fillna(0) > 0).all(axis=1)
    is_empty = comparisons.filter(["abc", "log2_change", "p_value"]).isna().all(axis=1)
    return statuses.mask(is_empty & ~has_both & (statuses == FITTED), _NOT_COMPARED)


def _completed(rows: pd.DataFrame, reasons: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """`reasons` has a row for each ID, which is added to each of the `groups` that lacks it."""
    keys = ["id", *groups]
    present = rows[keys].astype("str")
    if groups:
        reasons = present[groups].drop_duplicates().merge(reasons, how="cross")
    is_there = pd.MultiIndex.from_frame(reasons[keys]).isin(pd.MultiIndex.from_frame(present))
    if is_there.all():
        return rows
    # Whole numbers and flags would turn into decimals beside an empty cell.
    nullable = rows.select_dtypes(["integer", "bool"]).convert_dtypes().dtypes.to_dict()
    return pd.concat([rows.astype(nullable), reasons[~is_there]], ignore_index=True)
