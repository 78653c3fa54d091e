"""Which modifications a peptide's label names, and on which residue, in any vendor's notation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from meltscope.model.read.columns.sequences import NO_MODIFICATION, WrittenPeptide


@dataclass(frozen=True)
class Kind:
    """prefix: as in the site pS425. spellings: a pattern. unimod, mass: from unimod.org."""

    name: str
    prefix: str = ""
    spellings: str = ""
    unimod: int = 0
    mass: float = 0


PHOSPHO = Kind("phospho", "p", r"phos\w*|ph?", 21, 79.966)
_KINDS = (
    PHOSPHO,
    Kind("acetyl", "ac", r"acetyl\w*|ac", 1, 42.011),
    Kind("oxidation", "ox", r"oxid\w*|ox", 35, 15.995),
    Kind("ubiquitin", "ub", r"ubiq\w*|glygly|digly|gg|gl|ub", 121, 114.043),
    Kind("methyl", "me", r"methyl(?:ation|ated)?|me", 34, 14.016),
    Kind("deamidation", "de", r"deamid\w*|de", 7, 0.984),
    Kind("HexNAc", "g", r"hexnac|o?-?glcnac", 43, 203.079),
)
# Labels and alkylation are on every peptide that can take them, so they make no form of their own.
_ROUTINE = (
    Kind("carbamidomethyl", "", r"carbamidomethyl\w*|cam", 4, 57.021),
    Kind("methylthio", "", "methylthio", 39, 45.988),
    Kind("TMT", "", r"tmt\w*", 737, 229.163),
    Kind("TMTpro", "", "tmtpro", 2016, 304.207),
    Kind("iTRAQ", "", r"itraq\w*", 214, 144.102),
    Kind("iTRAQ8", "", "itraq8plex", 730, 304.205),
    Kind("heavy lysine", "", r"label\b.*|lys8", 259, 8.014),
    Kind("heavy arginine", "", "arg10", 267, 10.008),
)
_KNOWN = (*_KINDS, *_ROUTINE)
# FragPipe writes a modified residue's whole mass, as in S[167]. "" is the N-terminus.
_RESIDUE_MASSES = {"": 1.008, "S": 87.032, "T": 101.048, "Y": 163.063, "M": 131.040, "K": 128.095}
_RESIDUE_MASSES |= {"C": 103.009, "N": 114.043, "Q": 128.059, "R": 156.101}

_SPELLINGS = "|".join(each.spellings for each in _KINDS)
_NAMED = re.compile(rf"\s(?=(?:\dx)?(?:{_SPELLINGS}|unimod|\+\d+)\b)", re.I)
_ENTRY = re.compile(r"(?:\[[^\]]*\]|\([^)]*\)|[^;,])+")
_PLACE = r"(?<![A-Z])([A-Z])(\d+)"
_PROBABILITY = r"\((1|0\.\d+)\)"  # Of a site, from MaxQuant. On N or Q it is a deamidation's mass.
_TERMINUS = re.compile(r"[NC]-?Term\w*(\(Prot\))?", re.I)


@dataclass(frozen=True)
class Modification:
    """place: in the peptide, from 1; 0 for its N-terminus. site: in the protein, if that is what
    the label gives. Either is None if unknown."""

    kind: Kind
    residue: str = ""
    place: int | None = None
    site: int | None = None


def modifications_of(written: WrittenPeptide) -> list[Modification]:
    sequence = written.residues.upper()
    found = [
        _of_mark(sequence, before, mark)
        for before, mark in written.marks
        if not re.fullmatch(_PROBABILITY, mark) or sequence[before - 1] in "NQ"
    ]
    found += listed_modifications(written.listed, sequence)
    if not found:  # Proteome Discoverer's lower case. The first residue may only carry a label.
        found = [
            Modification(PHOSPHO, residue.upper(), place)
            for place, residue in enumerate(written.residues[1:], start=2)
            if residue in "sty"
        ]
    return [each for each in found if each.kind not in _ROUTINE]


def split_at_modifications(label: str) -> tuple[str, str]:
    """For a label that is no sequence, such as "peptide 3 phospho" or "peptide3(ph)"."""
    if found := _NAMED.search(re.sub(r"[(\[_]", " ", label)):
        return label[: found.start()].strip(), label[found.start() :].strip("()[]_ ")
    return label, ""


def listed_modifications(text: str, sequence: str = "") -> Iterator[Modification]:
    """From "M4(Oxidation); 2xPhospho [S3; T5]", "3S(79.966)", "Phospho (STY)" or "pS425"."""
    for entry in map(str.strip, _ENTRY.findall(text)):
        if not entry or re.fullmatch(NO_MODIFICATION, entry):
            continue
        entry = re.sub(r"^(\d+)([A-Z])(?=\()", r"\2\1", entry)
        entry = re.sub(r"^\S+ (?=\d+x)", "", entry)  # An accession, as in P04406 1xPhospho [S3].
        places = [] if re.search("unimod|label", entry, re.I) else re.findall(_PLACE, entry)
        words = _TERMINUS.sub("", re.sub(_PLACE, " ", entry) if places else entry)
        kind = _kind(
            re.sub(r"^\d+(x| )", "", words.strip(" @()[]")), places[0][0] if places else ""
        )
        for residue, number in places:
            if sequence[int(number) - 1 : int(number)] == residue:
                yield Modification(kind, residue, place=int(number))
            else:
                yield Modification(kind, residue, site=int(number))
        if not places:
            yield Modification(kind, place=0 if re.search("N-?term", entry, re.I) else None)


def _of_mark(sequence: str, before: int, mark: str) -> Modification:
    if mark == "p":
        return Modification(PHOSPHO, sequence[before], before + 1)
    text = mark.lstrip("nc")[1:-1]
    if "@" in text:  # AlphaDIA lists them after the sequence, as [Phospho@S4].
        return next(listed_modifications(text, sequence))
    residue = sequence[before - 1 : before]
    return Modification(_kind(text, residue), residue, before)


def _kind(text: str, residue: str) -> Kind:
    """One that is not known keeps the name that the file gives it."""
    if number := re.fullmatch(r"unimod:(\d+)", text, re.I):
        matches = [each for each in _KNOWN if each.unimod == int(number[1])]
    elif re.fullmatch(r"[+-]?\d+(\.\d+)?", text):
        masses = float(text), float(text) - _RESIDUE_MASSES.get(residue, 0)
        within = 0.02 if len(text.partition(".")[2]) > 1 else 0.6
        matches = [each for mass in masses for each in _KNOWN if abs(each.mass - mass) < within]
    else:
        matches = [each for each in _KNOWN if re.match(rf"(?:{each.spellings})\b", text, re.I)]
    return matches[0] if matches else Kind(re.split(r"\s[(\[]", text)[0] or "modified")
