"""From the format of release 0.1.0 to format 2: a function for each kind of file.

Each changes `values` in place: the fields as JSON values, and the tables as DataFrames. A new field
needs a step here unless its default is also right for what 0.1.0 stored.
"""

from dataclasses import asdict
from typing import Any

import pandas as pd

from meltscope.model.core.options import Options

Values = dict[str, Any]

_TASK_NAMES = {"meltscope.app.jobs.advice:advice": "advice"}


def result(values: Values) -> None:
    """The fields and tables of a Result."""
    _options(values["options"])
    _add_tested(values["comparisons"])


def experiment(values: Values) -> None:
    """The fields and tables of an Experiment."""


def dataset(values: Values) -> None:
    _reading(values)


def analysis(values: Values) -> None:
    _reading(values)
    _options(values["options"])


def task(values: Values) -> None:
    """Advice was the only task, and was named by its Python path."""
    _reading(values)
    values["name"] = _TASK_NAMES[values.pop("function")]
    _options(values["arguments"]["options"])


def task_output(values: Values) -> None:
    """The advice's tables were lists of rows."""
    values |= values.pop("output")
    for name in ("models", "steps", "examples"):
        values[name] = pd.DataFrame(values[name])


def _add_tested(comparisons: pd.DataFrame) -> None:
    """A row was about a whole ID if its extra levels, between id and condition, were empty."""
    columns = list(comparisons.columns)
    tested = pd.Series("id", index=comparisons.index, dtype=str)
    if extra_levels := columns[1 : columns.index("condition")]:
        tested[comparisons[extra_levels].notna().any(axis="columns")] = extra_levels[-1]
    comparisons.insert(columns.index("control") + 1, "tested", tested)


def _reading(values: Values) -> None:
    """The `design` (None, or columns and data) and `choices` that the files were read with."""


def _options(options: Values) -> None:
    """Options that 0.1.0 lacked take their defaults."""
    for name, default in asdict(Options()).items():
        options.setdefault(name, default)


STEPS = {step.__name__: step for step in (result, experiment, dataset, analysis, task, task_output)}
