"""Controls for the analysis options, generated from their one definition in `Options`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import Field, fields, replace
from itertools import permutations
from typing import Any

from dash import dcc, html

from meltscope.app.assays.registry import presentation_of
from meltscope.app.figures.sample_axis import has_temperatures
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query
from meltscope.model.assays.registry import assay_of
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options

OPTIONS: dict[str, Field[Any]] = {option.name: option for option in fields(Options)}
# The everyday choices of model, which a single protein can preview.
TOGGLES = tuple(
    name
    for name, option in OPTIONS.items()
    if "choices" in option.metadata and not option.metadata.get("expert")
)
CHANCE_CHECK = "check of chance"  # The option `swap`, whichever the assay.
_MOST_SEGMENTS = 3


def choice_label(choice: object) -> str:
    return str(choice).replace("-", " ")


def in_brief(options: Options) -> str:
    """How these options differ from the defaults."""
    changes = []
    for name in changed(options):
        option = OPTIONS[name]
        value, label = getattr(options, name), option.metadata["label"]
        label = CHANCE_CHECK if name == "swap" else label[0].lower() + label[1:]
        if option.metadata.get("many"):
            value = ", ".join(_item_label(name, item) for item in value)
        changes.append(label if value is True else f"{label}: {value}")
    return "; ".join(changes) or "default options"


def control(
    id: str, name: str, value: Any, experiment: Experiment, hint: str | None = None
) -> html.Div:
    """One option's label, control and sentence of help, or `hint` in its place."""
    about, assay = dict(OPTIONS[name].metadata), assay_of(experiment)
    if name == "swap":
        about |= {"label": assay.chance_check, "help": assay.chance_check_method}
    choices = {choice: choice_label(choice) for choice in about.get("choices", ())}
    widget: Any
    if about["kind"] is bool:
        widget = ui.segmented(id, {0: "off", 1: "on"}, int(value))
    elif 0 < len(choices) <= _MOST_SEGMENTS:
        widget = ui.segmented(id, choices, value)
    elif choices:
        widget = ui.dropdown(id, choices, value)
    elif "limits" in about:
        # Read as text, so that a number out of range gets a message instead of being dropped.
        text = "" if value is None else str(value)
        widget = dcc.Input(text, id=id, inputMode="numeric", debounce=True)
    elif about.get("many"):
        items = dict.fromkeys([*_candidates(name, experiment), *value])
        labels = {json.dumps(item): _item_label(name, item) for item in items}
        chosen = [json.dumps(item) for item in value]
        widget = ui.dropdown(id, labels, chosen, multi=True, placeholder="None")
    else:
        conditions = {condition: condition for condition in experiment.conditions}
        widget = ui.dropdown(id, conditions, value, placeholder="Choose the control")
    return ui.field(about["label"], widget, hint or about["help"])


def is_unused(name: str, experiment: Experiment) -> bool:
    """Whether the option has no meaning for its assay, or at a single temperature."""
    if name == "lengthscales":
        return not has_temperatures(experiment.measurements)
    return name in assay_of(experiment).unused_options


def applies(name: str, experiment: Experiment) -> bool:
    if is_unused(name, experiment):
        return False
    counts = {"min_peptides": "peptides", "min_spectra": "spectra"}
    if name in counts:
        return counts[name] in experiment.measurements
    if name == "swap" and presentation_of(experiment).chance_needs_replicates:
        runs = experiment.measurements.groupby("condition", observed=True)["replicate"].nunique()
        return bool((runs > 1).sum() > 1)
    if name == "ignore_findings":  # It is asked when there is something to ignore.
        return False
    return len(experiment.conditions) >= {"control": 2, "pairs": 3}.get(name, 0)


def read(values: Mapping[str, Any]) -> Options:
    """The options that the controls hold. Raises InputError on a value out of its limits."""
    return Options(**{name: _parse(OPTIONS[name], value) for name, value in values.items()})


def asked_for(dataset: Dataset, query: Query) -> Options:
    """Those of the analysis that `like` names, or else the form as the user left it.

    The query may set the toggles on top of either.
    """
    options, values = Options(), query.get("form") or {}
    if "like" in query:
        analysis = dataset.analysis(query["like"])
        options, values = (analysis.result or analysis).options, {}
    for name, value in (values | {name: query[name] for name in TOGGLES if name in query}).items():
        with suppress(InputError, KeyError):  # Left half typed, or from another version.
            options = replace(options, **{name: _parse(OPTIONS[name], value)})
    # They may be left from before the assay was changed, and have no control to undo them.
    unused = [name for name in OPTIONS if is_unused(name, dataset.experiment)]
    return replace(options, **{name: getattr(Options(), name) for name in unused})


def changed(options: Options) -> list[str]:
    """The options that are not at their defaults. The control has none."""
    return [
        name
        for name, option in OPTIONS.items()
        if name != "control" and getattr(options, name) != option.default
    ]


def _parse(option: Field[Any], value: Any) -> Any:
    about = option.metadata
    if about.get("many"):
        return [json.loads(item) for item in value or ()]
    if value is None or value == "":
        return option.default
    try:
        return about["kind"](value)
    except ValueError:
        number = "a whole number" if about["kind"] is int else "a number such as 0.5"
        raise InputError(f"{about['label']} must be {number}, not {value!r}.") from None


def _candidates(name: str, experiment: Experiment) -> list[Any]:
    if name == "pairs":
        return list(permutations(experiment.conditions, 2))
    if name == "exclude":
        replicates = experiment.measurements.groupby(
            ["condition", "replicate"], observed=True
        ).size()
        return list(replicates.index)
    return list(experiment.levels[:-1])


def _item_label(name: str, item: Any) -> str:
    if isinstance(item, str):
        return item
    if name == "pairs":
        return " against ".join(item)
    return " in ".join([f"{item[0]} · {item[1]}", *item[2:]])
