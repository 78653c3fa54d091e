"""A reading of the names as text, such as `{condition}_{dose}_rep{replicate}`, and back."""

import re
from collections.abc import Iterator

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted
from meltscope.model.read.names.infer import flaws_of, infer
from meltscope.model.read.names.naming import NAME_ROLES, SLOT, Naming
from meltscope.model.read.names.parts import DEGREES, EXPONENT, MOLAR, Part, Token, splits
from meltscope.model.read.names.roles import Known, Roles

_BETWEEN_SOURCES = " | "
_MOST_EXAMPLES = 4
_MOST_OPEN_ENDS = 2
_TEXT_OF = {
    "temperature": rf"(?:\d+(?:[.,p]\d+)?|\d\d_\d)(?:{DEGREES})?",
    "dose": rf"(?:\d*[.,p]\d+|0_\d+|\d+){EXPONENT}(?:[ _.]?{MOLAR})?",
}


def pattern_of(roles: Roles, changes: dict[Part, str] | None = None) -> str:
    of, slots = roles.of | (changes or {}), _slots(roles)
    sections = {part.source: "" for part in slots}
    for part in (part for part in roles.parts if part.source in sections):
        text = f"{{{of.get(part, 'ignore')}}}" if part in slots else part.cells[0]
        sections[part.source] += part.lead + text
    return _BETWEEN_SOURCES.join(sections.values())


def _slots(roles: Roles) -> list[Part]:
    return [part for part in roles.parts if part.varies or part in roles.of]


def naming_of(roles: Roles) -> Naming:
    slots, rows = _slots(roles), range(len(roles.known.rows))
    seen = {(part, "") for part in slots}  # So the first example is one that lacks no part.
    shown = []
    for _ in range(_MOST_EXAMPLES):  # Each example differs from the earlier ones in most parts.
        news = [{(part, part.cells[row]) for part in slots} - seen for row in rows]
        if most := max(news, key=len):
            shown.append(news.index(most))
            seen |= most
    examples = [list(_pieces(roles.known, slots, row)) for row in shown]
    return Naming(pattern_of(roles), examples, [roles.of.get(part, "ignore") for part in slots])


def _pieces(known: Known, slots: list[Part], row: int) -> Iterator[tuple[str, str | None]]:
    for number, source in enumerate(dict.fromkeys(part.source for part in slots)):
        if number:
            yield _BETWEEN_SOURCES, None
        name, end = known.names[source][row], 0
        own = ((part.tokens[row], at) for at, part in enumerate(slots) if part.source == source)
        for token, at in sorted((token, at) for token, at in own if token):
            if token.start > end:
                yield name[end : token.start], None
            yield token.text, str(at)
            end = token.end
        if name[end:]:
            yield name[end:], None


def read_by(pattern: str, known: Known) -> Roles:
    """The reading that the user gives. Names that do not fit it are left out."""
    sections = pattern.strip().split(_BETWEEN_SOURCES)
    for role in SLOT.findall(pattern) or [pattern]:
        if role not in NAME_ROLES or not SLOT.search(pattern):
            roles = listed((f"{{{each}}}" for each in NAME_ROLES), len(NAME_ROLES))
            raise InputError(f"A pattern of names has the parts {roles}, but not {quoted(role)}.")
    for guess in infer(known):  # A pattern that was shown or offered means what it meant there.
        for changes in ({}, *(other for doubt in guess.doubts for other in doubt.others)):
            if pattern_of(guess, changes) == pattern.strip():
                return Roles(guess.known, guess.parts, guess.of | changes)
    ranked = []
    for parts, is_usual in splits(known.names, bool(known.runs)):
        if roles_found := _as_split(sections, known, parts):
            ranked.append((0 if is_usual else 2, roles_found))
    if roles_found := _as_written(sections, known):
        ranked.append((1, roles_found))
    if not ranked:
        names = known.examples(next(iter(known.names))) if known.names else "these samples"
        raise InputError(f"The pattern {quoted(pattern)} does not fit names such as {names}.")

    def rank(each: tuple[int, Roles]) -> tuple[int, int, int]:
        return -len(each[1].known.rows), len(list(flaws_of(each[1]))), each[0]

    return min(ranked, key=rank)[1]


def _as_split(sections: list[str], known: Known, parts: list[Part]) -> Roles | None:
    """A pattern that was offered here has the parts that were found here, if in other roles."""
    roles, sources = Roles(known, parts), list(known.names)
    for section in sections:
        for source in sources:
            own = [part for part in parts if part.source == source]
            slots = (
                re.escape(part.lead)
                + (
                    SLOT.pattern
                    if part.varies
                    else f"(?:{SLOT.pattern}|{re.escape(part.cells[0])})"
                )
                for part in own
            )
            # A lone file's name may look like the pattern, which is not meant for it.
            is_meant = any(part.varies for part in own) or len(sections) > 1
            if is_meant and (match := re.fullmatch("".join(slots), section)):
                roles.of |= {p: role for p, role in zip(own, match.groups(), strict=True) if role}
                sources.remove(source)
                break
        else:
            return None
    return roles


def _as_written(sections: list[str], known: Known) -> Roles | None:
    roles, sources = Roles(known, []), list(known.names)
    fits = [True] * len(known.rows)
    for section in sections:
        expression = _expression(section)
        tried = {source: list(map(expression.fullmatch, known.names[source])) for source in sources}
        source = max(tried, key=lambda each: sum(map(bool, tried[each])), default=None)
        if source is None:
            return None
        sources.remove(source)
        fits = [fit and bool(match) for fit, match in zip(fits, tried[source], strict=True)]
        *texts, tail = SLOT.split(section)
        for at, (lead, role) in enumerate(zip(texts[::2], texts[1::2], strict=True), 1):
            tokens = [
                Token(*match.span(at), match[at], role) if match and match[at] else None
                for match in tried[source]
            ]
            roles.parts.append(Part(source, "word", lead, tokens))
            roles.of[roles.parts[-1]] = role
        roles.parts.append(Part(source, "word", tail, [None] * len(fits)))
    rows = [row for row, fit in enumerate(fits) if fit]
    if 2 * len(rows) <= len(fits):
        return None
    parts = {part: part.of_rows(rows) for part in roles.parts}
    of = {parts[part]: role for part, role in roles.of.items()}
    return Roles(known.of_rows(rows), list(parts.values()), of)


def _expression(section: str) -> re.Pattern[str]:
    """A vehicle's name may lack the dose, with the separator before it."""
    *texts, tail = SLOT.split(section)
    leads, roles = texts[::2], texts[1::2]
    if leads[1:].count("") > _MOST_OPEN_ENDS:
        return re.compile("(?!)")
    # Only a few parts may span separators, or matching could take for ever.
    wide = [at for at, role in enumerate(roles) if role == "condition"][:1]
    wide += [at for at, role in enumerate(roles) if role == "ignore"][-_MOST_OPEN_ENDS:]
    expression = ""
    for at, (lead, role) in enumerate(zip(leads, roles, strict=True)):
        text = ".+?" if at in wide else _TEXT_OF.get(role, r"[^\W_]+")
        slot = rf"{re.escape(lead)}((?<!\d(?=\d)){text})"
        expression += f"(?:{slot})?" if role == "dose" else slot
    return re.compile(expression + re.escape(tail), re.IGNORECASE)
