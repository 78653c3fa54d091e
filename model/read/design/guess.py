"""Conditions and replicates from the names of files, runs and columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pandas as pd

from meltscope.model.core.names import words
from meltscope.model.read.files.labels import in_natural_order

ONE_CONDITION = "sample"
TOKEN = re.compile(r"\d+[.,]\d+[^\W\d_]+|[^\W_]+\+*|\+|(?<![^\W_])-(?=[^\W_])")
_STAMP = re.compile(r"(?<!\d)(\d{4}-\d\d-\d\d|\d{6,})([_-]\d{4,6})?(?!\d)")
_REPLICATE = re.compile(
    r"(?:(?:bio)?rep(?:licate|eat)?[ _.-]?"
    r"|(?<![^\W_])(?:b?r|bio|mix(?:ture)?|set|plex))(\d+)(?![^\W_])",
    re.IGNORECASE,
)
_TECHNICAL = re.compile(
    r"(?<![^\W_])(?:tech(?:nical)?[ _.-]?(?:rep(?:licate)?)?|tr|inj(?:ection)?)[ _.-]?(\d+)"
    r"(?![^\W_])",
    re.IGNORECASE,
)
_FRACTION = re.compile(
    r"(?<![^\W_])(?:fraction|frac|fr|fxn?|f)[ _.-]?(\d+)(?![^\W_])", re.IGNORECASE
)

# Whether names have no replicate, or one by a word such as rep2, or only by a bare number.
Replicates: TypeAlias = Literal["unnamed", "marked", "bare"]


@dataclass(frozen=True)
class NamedCurves:
    """table: by name, the `condition`, `replicate`, `technical_replicate` and `fraction`.
    has_spare_number: whether a second bare number was taken for a technical replicate.
    """

    table: pd.DataFrame
    replicates: Replicates
    has_spare_number: bool


@dataclass(frozen=True)
class Names:
    """Distinct names, each split into the numbers that a word marks and the tokens that vary."""

    names: list[str]
    tokens: list[list[str]]
    replicates: list[str]
    technical: list[str]
    fractions: list[str]

    @classmethod
    def of(cls, names: Sequence[str], are_runs: bool = False) -> "Names":
        """Only runs can be fractions."""
        names = list(dict.fromkeys(names))
        texts = [_STAMP.sub(" ", name) for name in names]
        texts, fractions = _cut(_FRACTION, texts) if are_runs else (texts, [""] * len(texts))
        texts, technical = _cut(_TECHNICAL, texts)
        texts, replicates = _cut(_REPLICATE, texts)
        tokens = _varying(_with_numbers_apart(_varying(list(map(TOKEN.findall, texts)))))
        return cls(names, tokens, replicates, technical, fractions)

    @property
    def last_numbers(self) -> list[str]:
        """Empty unless every name ends in a bare number."""
        last = [row[-1] for row in self.tokens if row and row[-1].isdecimal()]
        return last if len(last) == len(self.tokens) else []

    @property
    def has_two_numbers(self) -> bool:
        pairs = zip(self.replicates, self.tokens, strict=True)
        return all(marked or sum(map(str.isdecimal, row)) > 1 for marked, row in pairs)

    def with_last_number_as_fraction(self) -> "Names":
        tokens = [row[:-1] for row in self.tokens]
        return Names(self.names, tokens, self.replicates, self.technical, self.last_numbers)

    def curves(self) -> NamedCurves:
        tokens, replicates, technical = self.tokens, self.replicates, self.technical
        kind: Replicates = "marked"
        if not all(replicates):
            tokens, bare = _take_replicates(tokens)
            replicates = [marked or own for marked, own in zip(replicates, bare, strict=True)]
            kind = "bare" if any(replicates) else "unnamed"
        has_spare_number = kind != "unnamed" and not any(technical) and end_in_a_count(tokens)
        if has_spare_number:
            tokens, spare = [row[:-1] for row in tokens], [row[-1].lstrip("0") for row in tokens]
            replicates, technical = (replicates, spare) if kind == "marked" else (spare, replicates)
        tokens = _with_numbers_named(self.names, tokens)
        table = {
            "condition": [_joined(row) or _plain_name(self.names, tokens) for row in tokens],
            "replicate": [label or "1" for label in replicates],
            "technical_replicate": technical,
            "fraction": self.fractions,
        }
        return NamedCurves(pd.DataFrame(table, self.names, dtype="str"), kind, has_spare_number)


def _cut(mark: re.Pattern[str], texts: list[str]) -> tuple[list[str], list[str]]:
    """The texts without the mark, and the number in it."""
    numbers = [str(int(match[1])) if (match := mark.search(text)) else "" for text in texts]
    return [mark.sub(" ", text, count=1) for text in texts], numbers


def _with_numbers_named(names: list[str], tokens: list[list[str]]) -> list[list[str]]:
    """Conditions that are bare numbers keep the word that all are joined to, as in Drug_10."""
    if not all(len(row) == 1 and row[0].isdecimal() for row in tokens):
        return tokens
    found = (
        re.search(rf"([^\W\d_][^\W_]*)[_-]{row[0]}(?![^\W_])", name)
        for name, row in zip(names, tokens, strict=True)
    )
    word, *others = {match[1] if match else "" for match in found}
    return [[word, *row] for row in tokens] if word and not others else tokens


def _joined(tokens: list[str]) -> str:
    """Two columns that describe a run may both name its condition."""
    return "_".join(t for at, t in enumerate(tokens) if t.isdecimal() or t not in tokens[:at])


def end_in_a_count(tokens: list[list[str]]) -> bool:
    """Whether every name comes with the endings 1, 2 and so on, as no doses or times do."""
    endings: dict[tuple[str, ...], set[int]] = {}
    for row in tokens:
        if len(row) < 2 or not row[-1].isdecimal():
            return False
        endings.setdefault(tuple(row[:-1]), set()).add(int(row[-1]))
    return all(len(found) == max(found) > 1 and min(found) == 1 for found in endings.values())


def _varying(tokens: list[list[str]]) -> list[list[str]]:
    shared = set.intersection(*({token.casefold() for token in row} for row in tokens))
    return [
        [t for t in row if t.isdecimal() or t.casefold() not in shared] for row in _trim(tokens)
    ]


def _trim(tokens: list[list[str]]) -> list[list[str]]:
    """Without the numbers that all names have in the same place."""
    for end in (1, -1):
        rows = [row[::end] for row in tokens]
        same = {i for i, found in enumerate(zip(*rows, strict=False)) if len(set(found)) == 1}
        tokens = [[t for i, t in enumerate(row) if i not in same][::end] for row in rows]
    return tokens


def _with_numbers_apart(tokens: list[list[str]]) -> list[list[str]]:
    """DMSO1 and DMSO2 are numbered, but MgCl2 is a name, and so are KO12 and KO57."""
    endings: dict[str, set[int]] = {}
    splits = {t: re.fullmatch(r"(.*\D)(\d{1,2})", t) for row in tokens for t in row}
    for match in filter(None, splits.values()):
        endings.setdefault(match[1].casefold(), set()).add(int(match[2]))
    numbered = {name for name, found in endings.items() if len(found) > 1 and min(found) <= 4}

    def parts(token: str) -> Sequence[str]:
        match = splits[token]
        return match.groups() if match and match[1].casefold() in numbered else [token]

    return [[part for token in row for part in parts(token)] for row in tokens]


def _take_replicates(tokens: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """A small number at either end, or a last letter. Other numbers name conditions."""

    def is_label(row: list[str], end: int) -> bool:
        if row and row[end].isdecimal():
            return 1 <= int(row[end]) <= max(len(tokens), 4)
        return end == -1 and len(row) > 1 and re.fullmatch("[A-Fa-f]", row[end]) is not None

    for end in (-1, 0):
        if all(is_label(row, end) for row in tokens):
            rest = [row[:-1] if end else row[1:] for row in tokens]
            return rest, [row[end].lstrip("0") for row in tokens]
    numbered = [len(row) > 1 and is_label(row, -1) for row in tokens]
    if 2 * sum(numbered) >= len(tokens):
        pairs = [(r[:-1], r[-1]) if n else (r, "") for r, n in zip(tokens, numbered, strict=True)]
        return [rest for rest, _ in pairs], [label for _, label in pairs]
    return tokens, [""] * len(tokens)


def _plain_name(names: list[str], tokens: list[list[str]]) -> str:
    """For a name with nothing of its own: `lysate` beside `lysate_MgCl2`."""
    shortest = min(names, key=len)
    return "_".join(TOKEN.findall(_REPLICATE.sub("", shortest))) if any(tokens) else ONE_CONDITION


def shared_words(names: Sequence[str]) -> list[str]:
    """Those that every name has, beside numbers and the marks of replicates."""
    rows = [TOKEN.findall(_REPLICATE.sub(" ", name)) for name in names]
    return [t for t in rows[0] if not t.isdecimal() and all(t in row for row in rows)]


def numbered_within(groups: Sequence[object], names: Sequence[str]) -> list[str]:
    """From one within each group, in the natural order of the names and then as they come."""
    order = pd.Series(in_natural_order(names).get_indexer(pd.Index(names)))
    numbers = order.groupby(pd.factorize(pd.Series(list(groups)))[0]).rank(method="first")
    return [str(int(number)) for number in numbers]


def replicates_from_names(names: Sequence[str], temperatures: Sequence[str]) -> list[str] | None:
    """For the samples of one condition: the part of the names that tells repeats apart, if any.

    In T_2_5 that is the 2, if the 5 goes with the temperature.
    """
    repeats = max(map(temperatures.count, set(temperatures)))
    rows = [words(name) for name in names]
    shortest = min(map(len, rows))
    for slot in [*range(shortest), *range(-shortest, 0)]:
        labels = [row[slot] for row in rows]
        distinct = len(set(zip(labels, temperatures, strict=True))) == len(rows)
        if distinct and 1 < repeats == len(set(labels)):
            return labels
    return None
