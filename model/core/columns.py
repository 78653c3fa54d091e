"""The columns of the result's tables, and how users' own names are kept apart from them."""

import re
from collections.abc import Collection

from meltscope.model.core.names import squeezed

TEST_COLUMNS = ("statistic", "p_value", "q_value")
EFFECT_COLUMNS = (
    "abc",
    "abc_absolute",
    "largest_gap",
    "tm_condition",
    "tm_control",
    "delta_tm",
    "delta_tm_low",
    "delta_tm_high",
    "tm_note",
    "abundance_ratio",
    "abundance_ratio_low",
    "abundance_ratio_high",
)
COMPARISON_COLUMNS = (
    *TEST_COLUMNS,
    *EFFECT_COLUMNS,
    "curves_condition",
    "curves_control",
    "rests_on_one_replicate",
)
# Of dose series and ratio assays.
CHANGE_COLUMNS = {
    **dict.fromkeys(("log2_change", "log2_change_low", "log2_change_high"), "float"),
    "direction": "str",
    "peak_temperature": "float",
    **dict.fromkeys(("abundance_change", "abundance_change_low", "abundance_change_high"), "float"),
    **dict.fromkeys(("stability_change", "stability_change_low", "stability_change_high"), "float"),
    "change_of": "str",
}
POTENCY_COLUMNS = {
    **dict.fromkeys(("pec50", "pec50_low", "pec50_high"), "float"),
    "pec50_note": "str",
    "pec50_temperature": "float",
    "dose_response": "str",
    **dict.fromkeys(("largest_change", "largest_change_low", "largest_change_high"), "float"),
    "largest_change_dose": "float",
}
SCREEN_COLUMNS = ("screen_q_value", "responds_to")
DETECTION_COLUMNS = {
    **dict.fromkeys(("id", "condition", "control", "seen_in"), "str"),
    **dict.fromkeys(("temperature", "dose"), "float"),
    **dict.fromkeys(("replicates_seen", "replicates_missed", "temperatures"), "int"),
    "chance": "float",
}

# Every column that stands beside the levels in some table. A test keeps this list whole.
_BESIDE_LEVELS = {
    *("id", "condition", "replicate", "control", "tested", "cautions", *COMPARISON_COLUMNS),
    *("temperature", "dose", "value", "uploaded", "normalised", "wild", "run", "channel"),
    *("status", "points", "peptides", "spectra", "outlier", "wild_temperature"),
    *("output_scale", "relative_output_scale", "sigmoid_shift", "tm", "batch_variance"),
    *("measured", "fraction", "fraction_low", "fraction_high"),
    *("level", "mean", "variance", "low", "high"),
    *("change", "signed_effect", "tm_changed", "outliers_gained", "outliers_lost"),
    *SCREEN_COLUMNS,
}
# Further columns are made with these.
_PREFIXES, _SUFFIXES = ("output_scale_",), ("_first", "_second")
_SET_HEADER = re.compile(
    r"(pg)?(geneontology.*|go(ids?|terms?|accessions?|(bp|mf|cc)(names?)?)?|"
    r"(go)?(biologicalprocess|molecularfunction|cellularcomponent)(e?s)?|"
    r"keywords|proteinfamilies|pfam(ids)?|interpro|complexportal|reactome(pathways)?)"
)


def is_set_column(header: str) -> bool:
    """Whether a user's column lists the sets that a protein is in, such as GO terms."""
    return bool(_SET_HEADER.fullmatch(squeezed(header)))


def level_column(name: str, others: Collection[str] = ()) -> str:
    """A level keeps the user's name for it, unless the program or one of `others` has that."""
    if name.startswith(_PREFIXES):
        name = f"level_{name}"
    if name.endswith(_SUFFIXES):
        name = f"{name}_level"
    return unused_name(name, {*_BESIDE_LEVELS, *others}, "_level")


def unused_name(name: str, taken: Collection[str], suffix: str) -> str:
    while name in taken:
        name += suffix
    return name
