"""How a protein is looked at. Each control's value is kept in the address, under its ID."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from meltscope.app.ui.navigation import Query, keep_in_address
from meltscope.app.ui.options_form import OPTIONS, TOGGLES, is_unused
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options

Choice = TypeVar("Choice")
TOGGLE_IDS = {name: f"toggle-{name}" for name in TOGGLES}

for _control in ("tab", "levels", "panels", "values", *TOGGLE_IDS.values()):
    keep_in_address(_control)


def one_of(query: Query, id: str, choices: Iterable[Choice], default: Choice) -> Choice:
    """An address may be old or mistyped, so only what is on offer counts."""
    return next((choice for choice in choices if str(choice) == query.get(id)), default)


def list_in(query: Query, id: str) -> list[str] | None:
    with suppress(ValueError):
        if isinstance(items := json.loads(query.get(id, "")), list):
            return [str(item) for item in items]
    return None


def toggled(query: Query, options: Options, experiment: Experiment) -> Options:
    """The analysis's options, with the toggles as the address has them."""
    changes: dict[str, Any] = {
        name: one_of(query, id, OPTIONS[name].metadata["choices"], getattr(options, name))
        for name, id in TOGGLE_IDS.items()
        if not is_unused(name, experiment)
    }
    return replace(options, **changes)
