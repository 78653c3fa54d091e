"""What the tables of peptides call a peptide, and the ways in which it can stand out."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from meltscope.model.biology.peptides.modifications import (
    PHOSPHO,
    Modification,
    listed_modifications,
    modifications_of,
    split_at_modifications,
)
from meltscope.model.core.names import squeezed
from meltscope.model.read.columns.sequences import MODIFICATION_HEADER, written_peptide

RESPONSE = "response"  # It changes between conditions unlike the rest of its protein.
CURVE = "curve"  # It melts unlike the rest, within a condition.
REST = "the rest of its protein"
_BETWEEN_LEVELS = " · "


@dataclass(frozen=True)
class Peptide:
    """sequence: what its modified and unmodified forms share; the label itself, if that is none.
    start: the place of its first residue in the protein, from 1."""

    sequence: str
    modifications: tuple[Modification, ...] = ()
    is_sequence: bool = True
    start: int | None = None

    @classmethod
    def labelled(cls, label: str, listed: str = "") -> "Peptide":
        """`listed` are further modifications, from a level of their own."""
        if written := written_peptide(label):
            written = replace(written, listed=f"{written.listed};{listed}")
            return cls(written.residues.upper(), tuple(modifications_of(written)))
        name, own = split_at_modifications(label)
        return cls(name, tuple(listed_modifications(f"{own};{listed}")), is_sequence=False)

    @property
    def modification(self) -> str:
        return ", ".join(dict.fromkeys(each.kind.name for each in self.modifications))

    @property
    def site(self) -> str:
        """Such as pS425. Empty unless the place in the protein is known."""
        return ", ".join(filter(None, map(self._site, self.modifications)))

    @property
    def name(self) -> str:
        """Such as pS425 in AApSPEK, LTGM(ox)AFR, or AASPEK + phospho where the place is unknown."""
        letters, unplaced = ["", *self.sequence], []
        for each in self.modifications:
            if each.place is None:
                unplaced += [] if each.site else [each.kind.name]
            elif each.kind == PHOSPHO and each.place:
                letters[each.place] = f"p{letters[each.place]}"
            else:
                letters[each.place] += f"({each.kind.prefix or each.kind.name})"
        name = " + ".join(["".join(letters), *unplaced])
        return f"{self.site} in {name}" if self.site else name

    def _site(self, each: Modification) -> str:
        site = self.start + each.place - 1 if self.start and each.place else each.site
        return f"{each.kind.prefix}{each.residue}{site}" if site else ""


def peptide_labels(labels: pd.DataFrame, levels: list[str]) -> pd.Series:
    """One label from those of all levels that make up a part, such as sequence and charge."""
    first, *others = (labels[level].astype("str") for level in levels)
    return first.str.cat(others, sep=_BETWEEN_LEVELS) if others else first


def node_of(label: str, levels: list[str]) -> dict[str, str]:
    """The inverse of `peptide_labels`."""
    return dict(zip(levels, label.split(_BETWEEN_LEVELS, len(levels) - 1), strict=False))


def described_peptides(
    labels: pd.DataFrame, levels: list[str], starts: pd.DataFrame, proteins: Mapping[str, str]
) -> pd.DataFrame:
    """For each row of `labels`: id, peptide (as in the files), name (as a person reads it),
    sequence, modification, site, start and end.

    starts: as in `Result.peptide_starts`. proteins: the sequences of whole proteins, by ID.
    """
    of_modifications = [x for x in levels[1:] if re.fullmatch(MODIFICATION_HEADER, squeezed(x))]
    main = "peptide" if "peptide" in levels else levels[0]
    others = [level for level in levels if level not in (main, *of_modifications)]
    known = dict(
        zip(zip(starts["id"], starts["sequence"], strict=True), starts["start"], strict=True)
    )
    rows = []
    for row in labels[["id", *levels]].astype("str").to_dict("records"):
        peptide = Peptide.labelled(row[main], ";".join(row[x] for x in of_modifications))
        start = known.get((row["id"], peptide.sequence)) or _start_in(
            proteins.get(row["id"]), peptide
        )
        peptide = replace(peptide, start=int(start) or None)
        rows.append(
            {
                "id": row["id"],
                "name": _BETWEEN_LEVELS.join([peptide.name, *(row[level] for level in others)]),
                "sequence": peptide.sequence,
                "modification": peptide.modification,
                "site": peptide.site,
                "start": start or math.nan,
                "end": start + len(peptide.sequence) - 1 if start else math.nan,
            }
        )
    table = pd.DataFrame(rows, labels.index)
    table.insert(1, "peptide", peptide_labels(labels, levels))
    return table


def _start_in(protein: str | None, peptide: Peptide) -> int:
    """Zero if it is not there. A mass spectrometer cannot tell I from L."""
    if not (protein and peptide.is_sequence):
        return 0
    return protein.replace("I", "L").find(peptide.sequence.replace("I", "L")) + 1
