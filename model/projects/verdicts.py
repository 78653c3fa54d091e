"""Does a target bind the compound itself? Lysate has no living cell to pass an effect on."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from meltscope.model.core.result import HIT_Q_VALUE, is_hit
from meltscope.model.projects.evidence import DEGREES
from meltscope.model.quality.cautions import SEPARATOR

DIRECT, INDIRECT, UNCLEAR = "direct", "indirect", "unclear"
NO_PROOF = (
    "A verdict is evidence, not proof. A partner in a complex can follow its target in lysate too. "
    "A compound that cells must first activate does nothing in lysate."
)
# Near its melting point, a protein that is 4 °C more stable stays about twice as soluble.
_DEGREES_PER_LOG2 = 4.0
_HINT = 0.025  # A one-sided p-value.
_RULED_OUT = 0.5  # Of the effect in cells.


def verdicts(evidence: pd.DataFrame, signs: pd.Series) -> pd.DataFrame:
    """`verdict` and `reason` by gene, for the targets in `signs`. `evidence` has the rows of one
    compound that count, with their `z`."""
    rows = evidence[evidence["gene"].isin(signs.index)]
    rows = _towards(rows, rows["gene"].map(signs).astype(float))
    rows = rows.assign(is_alone=~rows["gene"].duplicated(keep=False))
    in_lysate, in_cells = (_responding(rows[rows["material"] == x]) for x in ("lysate", "cells"))
    found = {}
    for gene, own in rows.groupby("gene"):
        verdict, reason = _verdict(own, gene in in_lysate, gene in in_cells)
        found[gene] = verdict, reason + _caution(own, verdict)
    return pd.DataFrame.from_dict(found, orient="index", columns=["verdict", "reason"])


def _towards(rows: pd.DataFrame, signs: pd.Series) -> pd.DataFrame:
    """In each target's own direction and in log2: its `size`, and the `most` that it can be."""
    scale = signs / np.where(rows["unit"] == DEGREES, _DEGREES_PER_LOG2, 1)
    ends = rows["effect_low"] * scale, rows["effect_high"] * scale
    least, most = ends[0].where(signs > 0, ends[1]), ends[1].where(signs > 0, ends[0])
    return rows.assign(z=rows["z"] * signs, size=(rows["effect"] * scale).fillna(least), most=most)


def _responding(rows: pd.DataFrame) -> pd.Index:
    """The genes that are significant in one of these experiments, after Bonferroni's correction
    for all these rows. Their own noise has helped to make them targets, so less would not do.
    A gene that only one experiment measured was picked by that noise alone, and must be its hit."""
    stands_out = (2 * len(rows) * ndtr(-rows["z"]) <= HIT_Q_VALUE) & ~rows["is_alone"]
    is_clear = stands_out | (is_hit(rows) & (rows["z"] > 0))
    return pd.Index(rows.loc[is_clear, "gene"].unique())


def _verdict(rows: pd.DataFrame, in_lysate: bool, in_cells: bool) -> tuple[str, str]:
    cells, lysate = (rows[rows["material"] == each] for each in ("cells", "lysate"))
    if in_lysate:
        return DIRECT, "It responds in lysate" + (" and in cells." if in_cells else ".")
    if not in_cells and rows["material"].isna().any():
        return UNCLEAR, "It is not known whether its experiments used cells or lysate."
    if not in_cells:
        return UNCLEAR, "No experiment shows it clearly alone."
    clear = cells[is_hit(cells) & (cells["z"] > 0)]
    clear = clear if len(clear) else cells.nlargest(1, "z")
    kinds = set(clear["change_of"])
    if "abundance" in kinds and not kinds & {"stability", "both"}:
        return INDIRECT, "In cells, only its amount changes, and not its stability."
    if lysate.empty:
        return UNCLEAR, "It responds in cells, and was not measured in lysate."
    if (is_hit(lysate) & (lysate["z"] < 0)).any():
        return UNCLEAR, "It responds in cells, and the other way in lysate."
    if ndtr(-lysate["z"].max()) <= _HINT:
        return UNCLEAR, "It responds in cells. Lysate hints at the same, but not clearly."
    if lysate["most"].min() < _RULED_OUT * clear["size"].median():
        return INDIRECT, "It responds in cells. Lysate would have shown that, and does not."
    return UNCLEAR, "It responds in cells. Lysate measured it too poorly to tell."


def _caution(rows: pd.DataFrame, verdict: str) -> str:
    """If every hit that the verdict rests on has one."""
    is_ground = (rows["material"] == "lysate") | (verdict != DIRECT)
    cautions = rows.loc[is_ground & is_hit(rows) & (rows["z"] > 0), "cautions"]
    if cautions.empty or (cautions == "").any():
        return ""
    return f" Caution: {SEPARATOR.join(cautions.str.split(SEPARATOR).explode().unique())}."
