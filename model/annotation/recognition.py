"""Which organism a list of IDs is from."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from meltscope.model.annotation import built_in
from meltscope.model.annotation.identity import Identities, is_human_symbol
from meltscope.model.annotation.spellings import Spelling

_MOUSE, _RAT = "10090", "10116"
# Kinds of name that one organism has to itself.
_MARKS = {
    _MOUSE: r"ENSMUS[GP]\d+|MGI:\d+|\w+RIK\d?|H2-\w+",
    _RAT: r"ENSRNO[GP]\d+|RGD:?\d+|RT1-\w+",
    "7955": r"ENSDAR[GP]\d+|(SI|ZGC):.+",
    "7227": r"FB(GN|PP)\d+|CG\d{4,5}|L\([1-3]\).+",
    "6239": r"WBGENE\d+|(UNC|LIN|DAF)-\d+",
    "559292": r"Y[A-P][LR]\d{3}[WC](-[A-Z])?",
    "284812": r"SP[ABC][CP]\w+\.\d+C?",
    "3702": r"AT[1-5CM]G\d{5}",
    "36329": r"PF3D7_\d+",
    "83332": r"RV\d{4}[A-C]?",
}
_MARK = re.compile("|".join(f"(?P<taxon{taxon}>{mark})" for taxon, mark in _MARKS.items()))
_MOST = 0.5
_FEWEST_SIGNS = 3  # One or two may be contaminants.


def taxon_of(identities: Identities) -> str | None:
    """The taxon's number: by what most IDs state, or else by the signs that some of them give."""
    spelled = identities.spellings
    if identities.organism.is_human:
        return built_in.HUMAN_TAXON
    stated = [each.taxa[0] for each in spelled if each.taxa]
    if len(stated) > _MOST * len(spelled):
        taxon = Counter(stated).most_common(1)[0][0]
        return taxon if taxon.isdecimal() else None
    signs = Counter(_signs(spelled))
    del signs[built_in.HUMAN_TAXON]
    for taxon, count in signs.most_common(1):
        if count >= _FEWEST_SIGNS and count > _MOST * signs.total():
            return taxon
    # Rodents' symbols are mostly human ones in small letters, and a rat's would have shown by now.
    symbols = [each.symbols[0] for each in spelled if each.symbols]
    like_mouse = [
        name == name.capitalize() != name.upper() and is_human_symbol(name) for name in symbols
    ]
    return _MOUSE if np.sum(like_mouse) > _MOST * len(spelled) else None


def _signs(spelled: Sequence[Spelling]) -> list[str]:
    """The taxa of telling names, and of the accessions that Complex Portal knows."""
    accessions = [name for each in spelled for name in each.accessions]
    subunits = built_in.table("complexes").drop_duplicates(["accession", "taxon"])
    subunits = subunits.drop_duplicates("accession", keep=False)
    names = [*accessions, *(name.upper() for each in spelled for name in each.symbols)]
    marks = (found.lastgroup or "" for found in map(_MARK.fullmatch, names) if found)
    known = subunits.loc[subunits["accession"].isin(accessions), "taxon"].dropna()
    return [*(mark.removeprefix("taxon") for mark in marks), *known]
