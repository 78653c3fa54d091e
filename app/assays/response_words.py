"""Changes and potencies, in a biologist's words."""

import pandas as pd

from meltscope.app.assays import effects
from meltscope.app.assays.effects import Row
from meltscope.app.figures.sample_axis import concentration, ec50
from meltscope.app.figures.style import number
from meltscope.model.assays.response.fitting.shapes import BIPHASIC, TOP_DOSE

TABLES = {
    "comparisons": "A supplementary table: gene, p, q and each effect with its 95% interval",
    "detections": "IDs that are seen in one condition only, the least likely first",
    "fits": "Status and fitted values of each ID",
    "replicates": "Output-scale and outlier flag of each replicate of each ID",
    "measurements": "Every point: as uploaded, normalised and as fitted",
    "curves": "Posterior mean and 95% band of each log₂ change",
}
_NO_RESPONSE = "no response"  # Any other note on the pEC50 says where it lies.
# The responses that have no EC50: each in a few words, and in full.
_FORMS = {
    BIPHASIC: (
        "biphasic",
        "The response looks biphasic: it peaks at a middle dose and fades at higher ones. "
        "So it has no EC50.",
    ),
    TOP_DOSE: (
        "likely precipitation",
        "It falls at the top dose only, which looks like precipitation. "
        "That is not counted as a response.",
    ),
}
_KINDS = {
    "stability": "A change of stability: it takes heat to show.",
    "abundance": "A change of abundance or solubility: it is there before anything melts.",
    "both": "Abundance and stability both change.",
    "unclear": "The data cannot tell stability from abundance.",
}


def phrases(row: Row) -> list[str]:
    if not row["compared"]:
        return []
    found = [f"log₂ {effects.with_interval(row, 'log2_change')}"]
    if is_told_by_largest_change(row):
        dose = concentration(row["largest_change_dose"])
        found = [f"log₂ {effects.with_interval(row, 'largest_change')} at {dose}"]
    if form := form_phrases(row):
        found += form
    elif "pec50" in row and effects.value(row, "pec50", ""):
        found.append(f"pEC50 {effects.with_interval(row, 'pec50')}{_where_potency_is_read(row)}")
    elif pd.notna(note := row.get("pec50_note")) and note != _NO_RESPONSE:
        found.append(f"EC50 {note}")
    if row["hit"] and row.get("change_of") in ("stability", "abundance", "both"):
        found.append(row["change_of"].replace("both", "stability and abundance"))
    return found


def form_phrases(row: Row) -> list[str]:
    """Empty unless the response is biphasic or looks like precipitation."""
    return [_FORMS[row["dose_response"]][0]] if row.get("dose_response") in _FORMS else []


def is_told_by_largest_change(row: Row) -> bool:
    """Whether the top dose misses the response: it has faded there, or was not measured."""
    is_missed = pd.isna(row["log2_change"]) or row.get("dose_response") == BIPHASIC
    return is_missed and pd.notna(row.get("largest_change"))


def sentences(row: Row) -> list[str]:
    """On one protein that was compared."""
    return [*_changes(row), *_potency(row), *_kind(row)]


def _changes(row: Row) -> list[str]:
    if "pec50" not in row:
        return [_change(row, "log2_change")]
    found = ["The top dose was not measured where the change is clearest."]
    if pd.notna(row["log2_change"]):
        found = [_change(row, "log2_change", "the top dose")]
    if is_told_by_largest_change(row):
        found.insert(0, _change(row, "largest_change", concentration(row["largest_change_dose"])))
    return found


def _change(row: Row, column: str, *places: str) -> str:
    low, change, high = (_times(row[f"{column}{end}"]) for end in ("_low", "", "_high"))
    if pd.notna(row["peak_temperature"]):
        places = *places, f"{row['peak_temperature']:g} °C"
    where = f" at {' and '.join(places)}" if places else ""
    return f"{change} times as much stays soluble{where} (95%: {low} to {high})."


def _times(log2_change: float) -> str:
    return number(2**log2_change, "#.3g").rstrip(".")


def _potency(row: Row) -> list[str]:
    if "pec50" not in row:
        return []
    if row["dose_response"] in _FORMS:
        return [_FORMS[row["dose_response"]][1]]
    where = _where_potency_is_read(row)
    if bound := effects.bound(row, "pec50"):
        is_strong = pd.notna(row["pec50_low"])
        dose = (
            f"below {ec50(row['pec50_low'])}" if is_strong else f"above {ec50(row['pec50_high'])}"
        )
        return [f"The EC50 is {dose}{where} (pEC50 {bound}). The doses do not tell more."]
    if pd.isna(row["pec50"]):
        is_flat = row["pec50_note"] == _NO_RESPONSE
        why = f"The EC50 is {row['pec50_note']}."
        return ["No EC50, as there is no clear response." if is_flat else why]
    strongest, weakest = ec50(row["pec50_high"]), ec50(row["pec50_low"])
    return [
        f"EC50 {ec50(row['pec50'])}{where} (95%: {strongest} to {weakest}; "
        f"pEC50 {effects.interval(row, 'pec50')})."
    ]


def _where_potency_is_read(row: Row) -> str:
    temperature = row.get("pec50_temperature")
    return f" at {temperature:g} °C" if pd.notna(temperature) else ""


def _kind(row: Row) -> list[str]:
    if pd.isna(row["stability_change"]):
        return []
    stability, abundance = (
        effects.with_interval(row, f"{kind}_change") for kind in ("stability", "abundance")
    )
    verdict = [_KINDS[row["change_of"]]] if row["hit"] and row["change_of"] in _KINDS else []
    return [*verdict, f"Stability, log₂: {stability}.", f"Abundance, log₂: {abundance}."]
