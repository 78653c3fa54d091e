"""From the format of release 0.1.0 to format 2: a function for each kind of file.

Each changes `values` in place: the fields as JSON values, and the tables as DataFrames. A new field
needs a step here unless its default is also right for what 0.1.0 stored.
"""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from meltscope.model.annotation.gene_names import with_gene_names
from meltscope.model.assays.melting.cautions import with_cautions
from meltscope.model.core.columns import level_column
from meltscope.model.core.curves import extra_levels
from meltscope.model.core.options import Options

Values = dict[str, Any]

_HIERARCHIES = {"full": "designed", "whole": "whole_ids", "parts": "parts"}
_TASK_NAMES = {"meltscope.app.jobs.advice:advice": "advice"}


def result(values: Values) -> None:
    """The fields and tables of a Result."""
    values["release"] = "0.1.0"
    _options(values["options"])
    values["state"] = _state(values["state"], values["options"])
    columns = list(values["measurements"].columns)
    _rename_levels(values, columns[1 : columns.index("temperature")])
    _add_tested(values["comparisons"])
    values["comparisons"] = with_cautions(
        *(values[name] for name in ("comparisons", "fits", "measurements"))
    )
    values["fits"] = with_gene_names(values["fits"])
    _add_empty(values["replicates"], "tm")
    _add_empty(values["melting_points"], "tm_low", "tm_high", text="tm_note")
    _add_empty(values["comparisons"], "abundance_ratio_low", "abundance_ratio_high", text="tm_note")


def experiment(values: Values) -> None:
    """The fields and tables of an Experiment."""
    names = _rename_levels(values, values["levels"])
    values["levels"] = [names.get(level, level) for level in values["levels"]]
    values["design"] = values["design"].assign(
        dose="", plex="", technical_replicate="", left_out=""
    )


def dataset(values: Values) -> None:
    _reading(values)


def analysis(values: Values) -> None:
    _reading(values)
    _options(values["options"])


def task(values: Values) -> None:
    """Advice was the only task, and was named by its Python path."""
    _reading(values)
    values["name"] = _TASK_NAMES[values.pop("function")]
    options = values["arguments"]["options"]
    _options(options)
    options["null_samples"] = Options().null_samples  # Advice is found by its default.


def task_output(values: Values) -> None:
    """The advice's tables were lists of rows."""
    values |= values.pop("output")
    for name in ("models", "steps", "examples"):
        values[name] = pd.DataFrame(values[name])


def _state(state: Values, options: Values) -> Values:
    hierarchies = {
        name: _hierarchy_state(state[key]) for key, name in _HIERARCHIES.items() if key in state
    }
    return {
        "options": options,
        "hierarchies": hierarchies,
        "crossed": state.get("crossed", False),
        "outlier_cut": state.get("outlier_cut"),
    }


def _hierarchy_state(state: Values) -> Values:
    """A comparison's state was kept under its pair, written as JSON. Its model is gone."""
    return {
        "fit": {
            "shortest_lengthscale": state["shortest"],
            "lone_scale": state["borrowed"],
        },
        "comparisons": [
            {"pair": json.loads(pair), "model": {}, "null": learned["null"]}
            for pair, learned in state.get("pairs", {}).items()
        ],
        "gpmelt_null": state.get("null"),
    }


def _rename_levels(values: Values, levels: list[str]) -> dict[str, str]:
    """A level could have the name of one of the program's own columns."""
    names = {level: level_column(level) for level in extra_levels(tuple(levels))}
    scales = {f"output_scale_{old}": f"output_scale_{new}" for old, new in names.items()}
    for table in values.keys() & {"measurements", "replicates", "comparisons", "fits"}:
        values[table] = values[table].rename(columns=scales if table == "fits" else scales | names)
    return names


def _add_empty(table: pd.DataFrame, *numbers: str, text: str | None = None) -> None:
    """What 0.1.0 did not compute."""
    table[list(numbers)] = float("nan")
    if text:
        table[text] = pd.Series(index=table.index, dtype=str)


def _add_tested(comparisons: pd.DataFrame) -> None:
    """A row was about a whole ID if its extra levels, between id and condition, were empty."""
    columns = list(comparisons.columns)
    tested = pd.Series("id", index=comparisons.index, dtype=str)
    if levels := columns[1 : columns.index("condition")]:
        tested[comparisons[levels].notna().any(axis="columns")] = levels[-1]
    comparisons.insert(columns.index("control") + 1, "tested", tested)


def _reading(values: Values) -> None:
    """The `design` (None, or columns and data) and `choices` that the files were read with."""


def _options(options: Values) -> None:
    """Options that 0.1.0 lacked take their defaults."""
    for name, default in asdict(Options()).items():
        options.setdefault(name, default)


STEPS = {step.__name__: step for step in (result, experiment, dataset, analysis, task, task_output)}
