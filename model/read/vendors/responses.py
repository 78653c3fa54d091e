"""The tables of other tools for dose series and ratio assays."""

import math
import re
from dataclasses import replace

import numpy as np

from meltscope.model.read.columns.doses import MICROMOLAR, VEHICLE, is_dilution
from meltscope.model.read.columns.layout import (
    Composed,
    Layout,
    Quantity,
    ValueColumn,
    by_sample,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.columns.wide import UNNAMED
from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.numbers import to_scores
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.vendors.generic import common_roles

_NUMBER = r"\d+(?:[.,]\d+)?(?:e[+-]?\d+)?"
_PLEX_OF_A_TEMPERATURE = re.compile(r"\d\d(\.\d)?C(\.\d+)?")
_STEP = r"X?(\d+(?:[.,]\d+)?(?:e[+.-]?\d+)?)"  # R rewrites 1e-06 as X1e.06.
_REPLICATED = re.compile(r"(.+)\.(?:r|rep)?(\d+)", re.IGNORECASE)
_DOSES_ELSEWHERE = "CurveCurator keeps the doses in its TOML file. Give them in a design."


def read_tpp2d(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="clustername representative", temperature="temperature", dose="conc")
    if len(found) < 3:
        return None
    found |= roles(sheet, peptides="qupm", spectra="qusm qssm", plex="experiment")
    found |= common_roles(sheet, ("condition", "replicate"))
    quantities = single_columns(sheet, "value log2value rawvalue relvalue")
    return Layout("TPP2D's long table", sheet, found, quantities, dose_unit=_unit(sheet, found))


def _unit(sheet: Sheet, found: dict[str, str]) -> str:
    """`log_conc` is that of the molar concentration."""
    logs = sheet.find("logconc")
    if logs is None:
        return ""
    cells = sheet.load([found["dose"], logs])
    doses, molar = to_scores(cells[found["dose"]]), to_scores(cells[logs])
    are_known = (doses > 0) & (molar < 0)
    if not are_known.any():
        return ""
    size = float(np.median(10 ** (molar[are_known] + 6) / doses[are_known]))
    return next((u for u, each in MICROMOLAR.items() if math.isclose(each, size, rel_tol=0.1)), "")


def read_tpmap(sheet: Sheet) -> Layout | None:
    columns = [
        ValueColumn(match.string, stated={"temperature": match[1], "dose": match[2]})
        for match in matching(sheet, rf"Ref (\d\d(?:[.,]\d+)?)[\s_]({_NUMBER})")
    ]
    found = common_roles(sheet, ("id", "gene", "description"))
    if len({each.stated["dose"] for each in columns}) < 2 or "id" not in found:
        return None
    return Layout("TPMAP's table", sheet, found, [Quantity(UNNAMED, columns)])


def read_imprints(sheet: Sheet) -> Layout | None:
    """Either a row for each temperature, which is in `condition`, or a column."""
    found = roles(sheet, id="id", peptides="sumunipeps", spectra="sumpsms")
    named = list(matching(sheet, r"(?:X?(\d\d(?:\.\d)?)C )?(B\d+|rep\d+) (.+)"))
    if len(found) < 3 or not named:
        return None
    found |= common_roles(sheet, ["description"])
    columns = [
        ValueColumn(
            match.string,
            match.string,
            stated={"condition": match[3], "replicate": match[2]}
            | ({"temperature": match[1], "plex": f"{match[1]}C"} if match[1] else {}),
        )
        for match in named
    ]
    plexes = sheet.find("condition")
    if plexes and all(map(_PLEX_OF_A_TEMPERATURE.fullmatch, sheet.sample(plexes))):
        found |= {"temperature": plexes, "plex": plexes}
    elif not all(match[1] for match in named):
        return None
    table = "joined plexes" if "temperature" in found else "table by temperature"
    quantity = Quantity(UNNAMED, columns, is_multiplexed=True)
    return Layout("IMPRINTS.CETSA", sheet, found, [quantity], table=table)


def read_minecetsa(sheet: Sheet) -> Layout | None:
    """A row per ID and run. The headers are the doses, or else the temperatures."""
    found = roles(sheet, condition="condition", peptides="sumunipeps", spectra="sumpsms")
    ratios = by_sample(sheet, _STEP)
    if len(found) < 3 or len(ratios) < 3:
        return None
    steps = {each.sample: each.sample.lower().replace("e.", "e-") for each in ratios}
    field = "dose" if is_dilution(list(steps.values())) else "temperature"
    lowest = min(ratios, key=lambda each: float(steps[each.sample].replace(",", ".")))
    # To be drawn on a log axis, the vehicle is often given a small dose in place of zero.
    if field == "dose" and _holds_ones(sheet, lowest.column):
        steps[lowest.sample] = VEHICLE
    offered = {"Abundance": by_sample(sheet, f"Abundance {_STEP}"), "Ratios": ratios}
    quantities = [
        Quantity(
            name,
            [replace(c, stated={field: steps[c.sample]}) for c in columns if c.sample in steps],
            is_multiplexed=True,
        )
        for name, columns in offered.items()
    ]
    return Layout(
        "mineCETSA's table",
        sheet,
        found | common_roles(sheet, ["id", "description", "replicate"]),
        quantities,
        composed=_condition_and_replicate(sheet, found["condition"]),
        asks_dose_unit=True,
    )


def _holds_ones(sheet: Sheet, column: str) -> bool:
    values = to_scores(sheet.load([column])[column])
    return set(values[~np.isnan(values)]) == {1}


def _condition_and_replicate(sheet: Sheet, column: str) -> dict[str, Composed]:
    """`Drug.r1` and `Drug.1` are replicate 1 of Drug, if every run is named so."""
    runs = set(to_labels(sheet.load([column])[column]).unique()) - {"", column}
    parts = {match.string: match for match in map(_REPLICATED.fullmatch, runs) if match}
    if len(parts) < len(runs) or common_roles(sheet, ["replicate"]):
        return {}
    return {
        "condition": Composed([column], lambda run: parts[run][1] if run in parts else run),
        "replicate": Composed([column], lambda run: parts[run][2] if run in parts else run),
    }


def read_curvecurator(sheet: Sheet) -> Layout | None:
    """curves.txt. Its fits are not used, nor the values that it has imputed."""
    if not (sheet.find("pec50") and sheet.find("curveslope")):
        return None
    found = common_roles(sheet, ("gene", "peptides"))
    found |= roles(sheet, id="proteins genes name", peptide="modifiedsequence")
    imputed = sheet.find("imputationposition")  # Such as "DMSO;3nM".
    quantities = [
        Quantity(
            name,
            [
                replace(each, imputed=imputed, imputed_if=f"(.*;)?{re.escape(each.sample)}(;.*)?")
                for each in by_sample(sheet, f"{name} (.+)")
            ],
            "row",
        )
        for name in ("Raw", "Normalized", "Ratio")
    ]
    return Layout("CurveCurator", sheet, found, quantities, table="curves", advice=_DOSES_ELSEWHERE)
