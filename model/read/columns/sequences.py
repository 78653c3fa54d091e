"""A peptide's label as search engines write it: its amino acids, and what stands among them."""

import re
from dataclasses import dataclass
from itertools import accumulate

# Of a column or a level, as `squeezed` gives them.
MODIFICATION_HEADER = "(assigned|variable)?modifications?|mods?|ptms?|(mod|ptm|phospho)sites?"
NO_MODIFICATION = r"(?i:(?:un|non)[- ]?(?:mod|phos)\w*|na|none|no|false|0|-)"
_SHORTEST = 6  # Search engines report no shorter peptide, and words such as LIGHT are labels.
_RESIDUES = re.compile(f"[ACDEFGHIKLMNPQRSTUVWY]{{{_SHORTEST},}}", re.IGNORECASE)
# M[147], n[230], S(UniMod:21), M(Oxidation (M)), S* and the p of pS.
# In a label with other small letters, a first p is a labelled proline.
_MARK = re.compile(
    r"((?:^n|c(?=\[[^\]]*\]$))?\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)|[*#@]|"
    r"(?<=[A-Z_])p(?=[STY])|^p(?=[STY][A-Zp]+$))"
)
_FLANKS = re.compile(r"^(\[[A-Z-]+\]|[A-Z-]?)\.|\.(\[[A-Z-]+\]|[A-Z-]?)$")  # K.SAMPLER.[A]
_CHARGE = re.compile(r"_\.\d$|(?<=[KR\])])[_./]?\d$")  # _SAMPLER_.2, SAMPLER2; not PEPTIDE2.
_BEFORE_SPACE = re.compile(r"(?:\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)|\S)*")


@dataclass(frozen=True)
class WrittenPeptide:
    """residues: in the label's own case, as some programs write modified ones in lower case.
    marks: what stands among them, each with the number of residues before it.
    listed: what follows after a space, which is where a column of modifications is put."""

    residues: str
    marks: tuple[tuple[int, str], ...]
    listed: str


def written_peptide(label: str) -> WrittenPeptide | None:
    """None for a label that is no sequence, such as 1 or pS12."""
    end = len(_BEFORE_SPACE.findall(label)[0])
    pieces = _MARK.split(_FLANKS.sub("", _CHARGE.sub("", label[:end])))
    stretches = [piece.strip("_-.") for piece in pieces[::2]]
    residues = "".join(stretches)
    # A word has at most one capital.
    if not _RESIDUES.fullmatch(residues) or 2 * sum(map(str.isupper, residues)) <= len(residues):
        return None
    marks = zip(accumulate(map(len, stretches)), pieces[1::2], strict=False)
    return WrittenPeptide(residues, tuple(marks), label[end:].strip())


def sequence_of(label: str) -> str:
    """Its amino acids alone. Empty for a label that is no sequence."""
    written = written_peptide(label)
    return written.residues.upper() if written else ""
