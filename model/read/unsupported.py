"""Recognise assays that are no melting curves, which would otherwise be fitted as if they were."""

import re

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import quoted
from meltscope.model.read.choices import Reading
from meltscope.model.read.columns.layout import Layout
from meltscope.model.read.columns.temperatures import SUPPORTED, temperatures_in
from meltscope.model.read.vendors.generic import DOSE

_DOSE_IN_NAME = re.compile(r"\d+(?:[.,p]\d+)?[ _.]?[mµμunp]M(?![a-z])")
_SERIES = 4  # Fewer doses are conditions like any others.


def refuse_other_assays(layout: Layout, reading: Reading) -> None:
    sheet, roles = layout.sheet, layout.roles
    columns = layout.quantities[0].columns if layout.quantities else []
    names = [each.column for each in columns]
    doses = {match[0] for name in names if (match := _DOSE_IN_NAME.search(name))}
    if len(doses) >= _SERIES and not temperatures_in(names, [""] * len(names)):
        raise InputError(f"The columns of {sheet.name} are a series of doses. {SUPPORTED}")
    has_channels = sum(bool(each.channel) for each in columns) > 1
    if has_channels and sheet.find("temp(erature)?") and "replicate" not in roles:
        raise InputError(
            f"{sheet.name} has a temperature for each row and a channel for each dose, as 2D-TPP "
            f"does. {SUPPORTED}"
        )
    dose = sheet.find(DOSE)
    is_chosen = bool(reading.levels) or "condition" in dict(reading.columns)
    has_curves = "temperature" in roles and "replicate" in roles and dose == roles.get("condition")
    if dose and not is_chosen and not has_curves:
        found = sheet.load([dose])[dose].unique()
        if len(found) >= _SERIES and (dose == roles.get("condition") or "temperature" not in roles):
            raise InputError(f"{quoted(dose)} in {sheet.name} is a series of doses. {SUPPORTED}")
