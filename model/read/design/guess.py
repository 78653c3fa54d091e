"""Conditions and replicates from the names of files, runs and columns."""

import re
from collections.abc import Sequence

from meltscope.model.core.names import words
from meltscope.model.read.files.labels import in_natural_order

ONE_CONDITION = "sample"
_STAMP = re.compile(r"(?<!\d)(\d{4}-\d\d-\d\d|\d{6,})([_-]\d{4,6})?(?!\d)")
_REPLICATE = re.compile(
    r"(?:(?:bio)?rep(?:licate|eat)?[ _.-]?"
    r"|(?<![^\W_])(?:b?r|mix(?:ture)?|set|plex))(\d+)(?![^\W_])",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"(?<![^\W_])(?:fraction|frac|fr|fxn?|f)[ _.-]?\d+(?![^\W_])", re.IGNORECASE)
_TOKEN = re.compile(r"\d+[.,]\d+[^\W\d_]+|[^\W_]+\+*|\+|(?<![^\W_])-(?=[^\W_])")


def curves_from_names(names: Sequence[str], fractions: bool) -> dict[str, tuple[str, str]]:
    """Each name's (condition, replicate). With `fractions`, several names may share a curve."""
    names = list(dict.fromkeys(names))
    texts = [_STAMP.sub(" ", name) for name in names]
    texts = [_FRACTION.sub(" ", text) for text in texts] if fractions else texts
    marked = [_REPLICATE.search(text) for text in texts]
    tokens = [_TOKEN.findall(_REPLICATE.sub(" ", text, count=1)) for text in texts]
    tokens = _varying(_with_numbers_apart(_varying(tokens)))
    if fractions and all(row and row[-1].isdecimal() for row in tokens):
        # Of two numbers the last is the fraction, as is a number that runs past any replicate's.
        twice = all(
            match or sum(map(str.isdecimal, row)) > 1
            for match, row in zip(marked, tokens, strict=True)
        )
        if twice or len({row[-1] for row in tokens}) > 6:
            tokens = [row[:-1] for row in tokens]
    if all(marked):
        replicates = [str(int(match[1])) for match in marked if match]
    else:
        tokens, unmarked = _take_replicates(tokens)
        replicates = [
            match[1] if match else own for match, own in zip(marked, unmarked, strict=True)
        ]
    conditions = ["_".join(row) or _plain_name(names, tokens) for row in tokens]
    curves = list(zip(conditions, replicates, strict=True))
    if not fractions and len(set(curves)) < len(curves):
        curves = _numbered(names, conditions)
    return dict(zip(names, curves, strict=True))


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
        pairs = [(r[:-1], r[-1]) if n else (r, "1") for r, n in zip(tokens, numbered, strict=True)]
        return [rest for rest, _ in pairs], [label for _, label in pairs]
    return tokens, ["1"] * len(tokens)


def _plain_name(names: list[str], tokens: list[list[str]]) -> str:
    """For a name with nothing of its own: `lysate` beside `lysate_MgCl2`."""
    shortest = min(names, key=len)
    return "_".join(_TOKEN.findall(_REPLICATE.sub("", shortest))) if any(tokens) else ONE_CONDITION


def _numbered(names: list[str], conditions: list[str]) -> list[tuple[str, str]]:
    order = in_natural_order(names)
    ordered = sorted(zip(conditions, names, strict=True), key=lambda pair: order.get_loc(pair[1]))
    counts: dict[str, int] = {}
    numbers = {}
    for condition, name in ordered:
        numbers[name] = counts[condition] = counts.get(condition, 0) + 1
    return [(each, str(numbers[name])) for each, name in zip(conditions, names, strict=True)]


def replicates_from_names(names: Sequence[str], temperatures: Sequence[str]) -> list[str]:
    """For the samples of one condition: the part of the names that tells repeats apart.

    In T_2_5 that is the 2, if the 5 goes with the temperature. Failing that, they are numbered.
    """
    repeats = max(map(temperatures.count, set(temperatures)))
    rows = [words(name) for name in names]
    shortest = min(map(len, rows))
    for slot in [*range(shortest), *range(-shortest, 0)]:
        labels = [row[slot] for row in rows]
        distinct = len(set(zip(labels, temperatures, strict=True))) == len(rows)
        if distinct and 1 < repeats == len(set(labels)):
            return labels
    keys = [f"{name} {position}" for position, name in enumerate(names)]
    return [number for _, number in _numbered(keys, list(temperatures))]


def without_step(names: list[str], temperatures: list[object]) -> list[str]:
    """C_1_5 becomes C_1, if the last number is the same wherever the temperature is."""
    matches = [re.fullmatch(r"(.*?)[\W_]*(\d+)\W*", name) for name in names]
    steps = [match[2] if match else None for match in matches]
    pairs = set(zip(steps, temperatures, strict=True))
    is_step = all(matches) and len(pairs) == len(set(steps)) == len(set(temperatures)) > 2
    return [match[1] for match in matches if match] if is_step else names
