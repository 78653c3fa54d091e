"""From the format of release 0.2.0 to format 3, as in `format_1_to_2`."""

from typing import Any

import pandas as pd

from meltscope.model.core.columns import DETECTION_COLUMNS, POTENCY_COLUMNS
from meltscope.model.core.curves import PLAIN_LEVELS
from meltscope.model.core.experiment import DESIGN_COLUMNS

Values = dict[str, Any]

_NO_CROSSING = "a curve does not fall to one half"


def result(values: Values) -> None:
    """A result did not say what made it, and all assays shared the melting curves' state."""
    if values.setdefault("assay", "melting") == "melting":
        _melting_result(values)
    else:
        _response_result(values)
    values.setdefault("release", "0.2.0")
    values["was_checked"] = values["release"] != "0.1.0"
    if "detections" in values:  # They had no doses.
        values["detections"] = values["detections"].reindex(columns=list(DETECTION_COLUMNS))


def _melting_result(values: Values) -> None:
    hierarchies = values["state"]["hierarchies"].values()
    has_priors = any(each["fit"].get("priors") for each in hierarchies)
    if values["options"]["method"] == "gpmelt":
        values["model"] = "gpmelt"
    else:
        values["model"] = "moderated-2" if has_priors else "moderated-1"
    # Release 0.2.0 may have stored a result of 0.1.0 again. Those have no intervals of Tm.
    points = values["melting_points"]
    lacks_intervals = points["tm"].count() > points["tm_low"].count()
    if values["model"] == "moderated-1" or lacks_intervals:
        values["release"] = "0.1.0"
    for each in hierarchies:
        each["comparisons"] = []  # What the tests of these releases learned has no further use.
    values["samples"] = _samples(values["normalisation"], "temperature")
    if values.get("release") == "0.1.0":  # It stored no reasons, and had only this one.
        tests = values["comparisons"]
        tests.loc[tests["abc"].notna() & tests["delta_tm"].isna(), "tm_note"] = _NO_CROSSING


def _response_result(values: Values) -> None:
    values["model"] = "response-1"
    values["state"]["earlier"] = values["state"]["hierarchies"]["designed"]["comparisons"]
    medians = values["normalisation"]
    axes = medians.columns.intersection(["temperature", "dose"])
    values["samples"] = _samples(medians, *axes).assign(block=medians.pop("block"))
    if "dose" in axes:  # It had only Hill curves, and read their potency at the peak.
        tests = values["comparisons"].reindex(
            columns=values["comparisons"].columns.union(list(POTENCY_COLUMNS), sort=False)
        )
        has_potency = tests[["pec50_low", "pec50_high"]].notna().any(axis=1)
        tests["pec50_temperature"] = tests["peak_temperature"].where(has_potency)
        values["comparisons"] = tests.astype(POTENCY_COLUMNS)


def _samples(medians: pd.DataFrame, *axes: str) -> pd.DataFrame:
    """Their plexes were not kept, and there were no batches."""
    labels = medians[[*PLAIN_LEVELS, *axes]].astype(dict.fromkeys(PLAIN_LEVELS, "str"))
    return labels.assign(plex="", batch="")


def experiment(values: Values) -> None:
    """A design had no batches."""
    values["design"] = values["design"].reindex(columns=list(DESIGN_COLUMNS), fill_value="")


def record(values: Values) -> None:
    """Nor had the design that a data set, an analysis or a task was read with."""
    design = values.get("design")
    if design and "batch" not in design["columns"]:
        design["columns"].append("batch")
        for row in design["data"]:
            row.append("")


def task(values: Values) -> None:
    """Advice is found by its options, which had no smallest effect."""
    record(values)
    if "options" in values["arguments"]:
        values["arguments"]["options"].setdefault("min_effect", None)


STEPS = {
    "result": result,
    "experiment": experiment,
    "dataset": record,
    "analysis": record,
    "task": task,
}
