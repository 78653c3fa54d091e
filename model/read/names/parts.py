"""Split names into parts that line up, so that each part can have one role in all of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

DEGREES = r"\s*(?:[°º˚]\s*C?|o\s*C|℃|deg(?:rees?)?\s*C?|\.?C(?:elsius)?)(?![a-z])"
MOLAR = r"(?:(?-i:[mµμunp]M(?![a-z]))|(?:(?i:[mµμunp]M)|(?-i:M))(?![^\W_]))"
EXPONENT = r"(?:[eE][+.-]?\d{1,2})?"
TOKEN = re.compile(r"\d+[.,]\d+[^\W\d_]+|[^\W_]+\+*|\+|(?<![^\W_])-(?=[^\W_])")
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_DATE = r"20\d\d[_-]?[01]\d[_-]?[0-3]\d(?:[_-]?\d{4,6})?"
_DATE += r"|\d\d?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:20)?\d\d"
_COUNTED = {
    "technical_replicate": rf"{_START}(?:tech(?:nical)?[ _.-]?(?:rep(?:licate)?)?|tr|"
    rf"inj(?:ection)?)[ _.-]?(\d\d?){_END}",
    "fraction": rf"{_START}(?:fraction|frac|fr|fxn?|f)[ _.-]?(\d{{1,3}}){_END}",
    "replicate": r"(?:(?:bio)?rep(?:licate|eat)?[ _.-]?"
    rf"|{_START}(?:b?r(?!.*rep\d)|bio|mix(?:ture)?|set|plex))"
    rf"(\d\d?)(?:{_END}|(?=T\d))",
}
_TIME_OR_MASS = re.compile(r"(s|sec|min|h|hrs?|hpi|d|days?|[mµμun]g)(?![a-z])", re.IGNORECASE)
_FEWEST_STEPS = 5


class _Spelling(NamedTuple):
    """The decimals of a dose, a bare number and a temperature, and what may run into a number."""

    dose: str
    number: str
    degrees: str = r"\d\d[.,p]\d\d(?!\.)|\d\d[.,p_-]\d"
    stem: str = "temp|T|X"


# In MG132.2nM, Drug_0_5uM and DMSO.37.1, one sign may be a decimal mark or a separator.
_WITH_POINTS = _Spelling(rf"(?:{_START}|(?<=\bX))\d*[.,p]\d+|0[.,p]\d+", r"\d+[.,p]\d+")
_BETWEEN_DOTS = (
    _Spelling(rf"(?:0|{_START})\.\d+|\d+[,p]\d+", r"\d+[,p]\d+"),
    _Spelling(r"0\.\d+|\d+[,p]\d+", r"\d+[,p]\d+"),
)
_UNUSUAL = (
    *(_Spelling(rf"{_START}\d+{mark}\d+", rf"\d\d{mark}\d|0{mark}\d+") for mark in "_-"),
    _Spelling(_WITH_POINTS.dose, r"\d\d\.\d|0\.\d+"),
    _Spelling(r"\d+[.,p]\d+", r"\d+[.,p]\d+", r"\d\d[.,p]\d\d?", r"[^\W\d_]+"),
)


class Token(NamedTuple):
    """kind: word, number, date or percent, or the role that a unit or a word such as rep marks."""

    start: int
    end: int
    text: str
    kind: str


@dataclass(frozen=True, eq=False)
class Part:
    """source: which of a sample's names it is in. lead: the text before it, such as `_rep`.
    tokens: for each sample, or None where its name lacks the part.
    """

    source: str
    kind: str
    lead: str
    tokens: list[Token | None]

    @cached_property
    def cells(self) -> list[str]:
        return [token.text if token else "" for token in self.tokens]

    @cached_property
    def varies(self) -> bool:
        return len({cell.casefold() for cell in self.cells}) > 1

    @cached_property
    def numbers(self) -> list[float]:
        """Distinct and in order; none if a cell is a word or a date."""
        cells = set(self.cells) - {""}
        return [] if self.kind == "word" or self.is_date else sorted(set(map(number_in, cells)))

    @cached_property
    def is_date(self) -> bool:
        return self.kind == "date" or all(re.fullmatch(r"\d{6,}", cell) for cell in self.cells)

    def of_rows(self, rows: Sequence[int]) -> "Part":
        return replace(self, tokens=[self.tokens[row] for row in rows])


def number_in(text: str) -> float:
    """Whatever its decimal mark, and without its unit."""
    found = re.search(rf"(\d*[.,p_-]?\d+)({EXPONENT})", text)
    if found is None:
        return float("nan")
    return float(re.sub("[,p_-]", ".", found[1]) + found[2].replace(".", "-"))


def splits(names: Mapping[str, Sequence[str]], are_runs: bool) -> Iterator[tuple[list[Part], bool]]:
    """The parts under each way to spell decimals that makes a difference, and whether it is usual.

    `names` has each sample's name by source. Only runs can be fractions.
    """
    every = {name for own in names.values() for name in own}
    has_dots = any(re.search(r"[^\W\d_]\.|\.[^\W\d_]", name) for name in every)
    seen = []
    for spelling in (_WITH_POINTS, *_BETWEEN_DOTS, *_UNUSUAL):
        is_usual = spelling is _WITH_POINTS or (has_dots and spelling in _BETWEEN_DOTS)
        tokens = {source: _tokens(own, spelling, are_runs) for source, own in names.items()}
        if tokens not in seen:
            seen.append(tokens)
            yield [p for each in names for p in _parts(each, names[each], tokens[each])], is_usual


def _tokens(names: Sequence[str], spelling: _Spelling, are_runs: bool) -> dict[str, list[Token]]:
    amount = rf"(?<!\d)(?:{spelling.dose}|\d+){EXPONENT}"
    degrees = rf"(?<!\d)(?:{spelling.degrees}|1[01]\d|\d\d|(?<![^\W_T])4)"
    marks = {
        "date": rf"(?<!\d)({_DATE})(?!\d)",
        "dose": rf"(?:^X)?({amount}[ _.]?{MOLAR})",
        "percent": rf"({amount} ?(?:%|pct|percent))",
        "temperature": rf"(?:{_START}(?:temp_?|T|X))?({degrees}{DEGREES})",
    } | {kind: mark for kind, mark in _COUNTED.items() if are_runs or kind != "fraction"}
    patterns = {kind: re.compile(mark, re.IGNORECASE) for kind, mark in marks.items()}
    bare = re.compile(
        rf"((?:{spelling.number}|\d+){EXPONENT}){_END}"
        rf"|(?i:{spelling.stem})(?=(?:{spelling.number}){_END})|{TOKEN.pattern}"
    )
    distinct = dict.fromkeys(names)
    found = {name: _scan(_without_rerun(name, distinct), patterns, bare) for name in distinct}
    if any(token.kind == "dose" for row in found.values() for token in row):
        found = {name: _with_zero_as_dose(row) for name, row in found.items()}
    return _with_numbers_apart(_with_steps_apart(found))


def _without_rerun(name: str, names: Mapping[str, None]) -> str:
    """A sample that was injected again has its whole name, with something added.

    So has a column whose header occurred twice, once Meltscope, R or pandas has read it.
    """
    twin = re.fullmatch(r"(.*)(?: \(\d+\)|(?<!\D0)(?<!^0)\.\d)", name)
    if twin and twin[1] in names and {f"{twin[1]} (2)", f"{twin[1]}.1"} & names.keys():
        return twin[1]
    again = re.fullmatch(r"(.*\d.*)[ _-](?:[b2]|\d{6,}|re[ir]\w*|redo|repeat|again)", name)
    if again is None or again[1] not in names:
        return name
    is_numbered = any(again[1] + name[len(again[1])] + first in names for first in "a1")
    return name if is_numbered else again[1]


def _scan(name: str, marks: Mapping[str, re.Pattern[str]], bare: re.Pattern[str]) -> list[Token]:
    tokens, whole = [], name
    for kind, mark in marks.items():
        for match in mark.finditer(name):
            tokens.append(Token(*match.span(1), match[1], kind))
            name = name[: match.start()] + " " * len(match[0]) + name[match.end() :]
    for match in bare.finditer(name):
        if match[0] != "-" or not whole[: match.start()][-1:].isalnum():  # As in -ATP.
            tokens.append(Token(*match.span(), match[0], "number" if match[1] else "word"))
    return sorted(tokens)


def _with_zero_as_dose(row: list[Token]) -> list[Token]:
    """Zero needs no unit."""
    zeros = [token for token in row if token.kind == "number" and number_in(token.text) == 0]
    if not zeros or any(token.kind == "dose" for token in row):
        return row
    return [token._replace(kind="dose") if token is zeros[0] else token for token in row]


def _with_steps_apart(names: dict[str, list[Token]]) -> dict[str, list[Token]]:
    """37a, 41a and so on are a number and a word, but 5FU is a name."""
    words = {token.text for row in names.values() for token in row if token.kind == "word"}
    rests = {word: word.lstrip("0123456789") for word in words if word[0].isdecimal()}
    steps = Counter(rest for rest in rests.values() if rest.isalnum())

    def apart(token: Token) -> list[Token]:
        rest = rests.get(token.text, "")
        if steps[rest] < _FEWEST_STEPS or _TIME_OR_MASS.match(rest):
            return [token]
        return _cut(token, len(token.text) - len(rest), "number", "word")

    return {name: [each for token in row for each in apart(token)] for name, row in names.items()}


def _cut(token: Token, at: int, first: str, second: str) -> list[Token]:
    return [
        Token(token.start, token.start + at, token.text[:at], first),
        Token(token.start + at, token.end, token.text[at:], second),
    ]


def _with_numbers_apart(names: dict[str, list[Token]]) -> dict[str, list[Token]]:
    """DMSO1 beside DMSO2 is a word and a number, but MG132 alone is a name."""
    words = {token.text for row in names.values() for token in row if token.kind == "word"}
    stems = {word: word.rstrip("0123456789") for word in words if word[-1].isdecimal()}
    endings: dict[str, set[str]] = defaultdict(set)
    for word, stem in stems.items():
        endings[stem.casefold()] |= (
            {word[len(stem) :], ""} if stem in words else {word[len(stem) :]}
        )

    def apart(token: Token) -> list[Token]:
        stem = stems.get(token.text, "")
        if not stem or len(endings[stem.casefold()]) < 2:
            return [token]
        return _cut(token, len(stem), "word", "number")

    return {name: [each for token in row for each in apart(token)] for name, row in names.items()}


def _parts(source: str, names: Sequence[str], tokens: dict[str, list[Token]]) -> list[Part]:
    """Marked tokens line up by their kind, and the others by their place."""
    marked: dict[tuple[str, int], dict[str, Token]] = defaultdict(dict)
    bare: dict[str, list[Token]] = {}
    for name, row in tokens.items():
        bare[name] = [token for token in row if token.kind in ("word", "number")]
        for at, token in enumerate(row):
            if token.kind not in ("word", "number"):
                earlier = sum(other.kind == token.kind for other in row[:at])
                marked[token.kind, earlier][name] = token
    fullest_first = sorted(tokens, key=lambda name: (-len(tokens[name]), name))
    placed = []
    for column in (*marked.values(), *_lined_up(bare)):
        name = next(name for name in fullest_first if name in column)
        token = column[name]
        before = max((other.end for other in tokens[name] if other < token), default=0)
        part = Part(source, token.kind, name[before : token.start], [column.get(n) for n in names])
        placed.append((token.start, part))
    return [part for _, part in sorted(placed, key=lambda each: each[0])]


def _lined_up(rows: dict[str, list[Token]]) -> Iterator[dict[str, Token]]:
    """From both ends inwards, since it is the condition whose words differ in number."""
    while left := {name: row for name, row in rows.items() if row}:
        first, last = ({row[end].kind for row in left.values()} for end in (0, -1))
        if last == {"number"} or (last == {"word"} and min(map(len, left.values())) > 1):
            end, kind = -1, last.pop()
        elif len(first) == 1:
            end, kind = 0, first.pop()
        else:
            end, kind = -1 if "number" in last else 0, "number"
        yield {name: row.pop(end) for name, row in left.items() if row[end].kind == kind}


def without(part: Part, names: Sequence[str]) -> list[str]:
    """What is left of each name, with underscores between its words."""
    mark = re.compile(rf"{_START}(?:temp_?|T|X)$", re.IGNORECASE)
    rests = (
        f"{mark.sub('', name[: token.start])} {name[token.end :]}" if token else name
        for name, token in zip(names, part.tokens, strict=True)
    )
    return ["_".join(TOKEN.findall(rest)) for rest in rests]
