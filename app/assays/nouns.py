"""What a row is called on screen. The program's own word for it is ID."""

import re

from meltscope.model.core.experiment import Experiment
from meltscope.model.core.result import Result
from meltscope.model.read.columns.sequences import sequence_of

_SAMPLE = 25
# What stands in quotes is the user's own text.
_OWN_WORD = re.compile(r"“[^”]*”|(?P<start>^|(?<=[.!?] ))?\b(?P<article>[Aa]n )?ID(?P<plural>s)?\b")


def noun_of(source: Experiment | Result) -> str:
    """It is "protein", unless the IDs are themselves peptides."""
    ids = source.fits["id"] if isinstance(source, Result) else source.annotations.index
    first = [str(id) for id in ids[:_SAMPLE]]
    are_peptides = sum(bool(sequence_of(id)) for id in first) > len(first) / 2
    return "peptide" if are_peptides else "protein"


def in_nouns(text: str, source: Experiment | Result) -> str:
    """A note or a finding, which may have been stored, with that noun for "ID"."""
    noun = noun_of(source)

    def replaced(found: re.Match[str]) -> str:
        if found[0].startswith("“"):
            return found[0]
        words = f"{'a ' if found['article'] else ''}{noun}{found['plural'] or ''}"
        return words if found["start"] is None else words.capitalize()

    return _OWN_WORD.sub(replaced, text)
