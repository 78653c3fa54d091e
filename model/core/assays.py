"""What each assay measures and reports, in words and names. Pages ask this, and need no torch."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

AssayName: TypeAlias = Literal["melting", "dose", "ratio"]
Directions: TypeAlias = tuple[str, str]  # What a protein is called that moves up, and down.
VEHICLE = "vehicle"  # The control of a dose series, which is its own dose 0.


@dataclass(frozen=True)
class Effect:
    """A column of `comparisons`. Its interval, if any, is in COLUMN_low and COLUMN_high."""

    column: str
    title: str
    unit: str = ""


@dataclass(frozen=True)
class AssayDescription:
    """axes: the columns of `measurements` that tell a replicate's samples apart.
    effects: the main one first. A result leaves empty those that its design cannot give.
    directions: the words for the signs of an effect.
    unused_options: those without a meaning.
    has_advice: whether there are models to advise on.
    chance_check, chance_check_method: the name of what `swap` does, and a sentence on it.
    """

    name: AssayName
    title: str
    axes: tuple[str, ...]
    effects: tuple[Effect, ...]
    directions: Directions
    chance_check: str
    chance_check_method: str
    unused_options: tuple[str, ...] = ()
    has_advice: bool = False


_BALANCED_SWAP = (
    "Balanced swap",
    "The labels are exchanged in half of the replicates, so that any hit is false.",
)
_CHANGES = (
    Effect("log2_change", "Change", "log2"),
    Effect("abundance_change", "Abundance change", "log2"),
    Effect("stability_change", "Stability change", "log2"),
)
_SOLUBLE_AMOUNT = ("increased", "decreased")  # By stability or by abundance.
_MELTING_ONLY = (
    "scaling",
    "method",
    "per_node_levels",
    "null_pool",
    "outlier_rule",
)

ASSAYS: dict[AssayName, AssayDescription] = {
    "melting": AssayDescription(
        "melting",
        "Melting curves",
        ("temperature",),
        (Effect("delta_tm", "ΔTm", "°C"), Effect("abc", "Area", "°C")),
        ("stabilised", "destabilised"),
        *_BALANCED_SWAP,
        has_advice=True,
    ),
    "dose": AssayDescription(
        "dose",
        "Dose series",
        ("temperature", "dose"),
        (_CHANGES[0], Effect("pec50", "pEC50"), *_CHANGES[1:]),
        _SOLUBLE_AMOUNT,
        "Shuffled doses",
        "The doses are put in an order that no response follows, so that any hit is false.",
        unused_options=(*_MELTING_ONLY, "control", "pairs"),
    ),
    "ratio": AssayDescription(
        "ratio",
        "Ratios to a control",
        ("temperature",),
        _CHANGES,
        _SOLUBLE_AMOUNT,
        *_BALANCED_SWAP,
        unused_options=(*_MELTING_ONLY, "min_points"),
    ),
}
