"""The experiments of a project, and which compound each of their comparisons is about."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from meltscope.model.core.conditions import Pair
from meltscope.model.core.experiment import Material
from meltscope.model.core.names import squeezed
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import pairs
from meltscope.model.stored.inputs import is_telling


@dataclass(frozen=True)
class Member:
    """One analysis in a project.

    compounds: by condition, where the user has said which compound that is. An empty name leaves
        the condition out.
    """

    name: str
    result: Result
    material: Material | None = None
    compounds: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, name: str = "") -> "Member":
        material = result.origin.material if result.origin else None
        return cls(name or result.title or "experiment", result, material)


def with_distinct_names(members: Sequence[Member]) -> list[Member]:
    named: dict[str, Member] = {}
    for member in members:
        names = (member.name if n == 1 else f"{member.name} ({n})" for n in count(1))
        name = next(name for name in names if name not in named)
        named[name] = replace(member, name=name)
    return list(named.values())


def compounds_of(members: Sequence[Member]) -> list[dict[Pair, str]]:
    """For each member, the compound of each comparison that takes part.

    If every member has one comparison, they are of one compound. Otherwise compounds are matched by
    name, whatever its case and punctuation.
    """
    found = [{pair: x.compounds.get(pair[0], pair[0]) for pair in pairs(x.result)} for x in members]
    names = [name for own in found for name in own.values() if name.strip()]
    if all(len(own) <= 1 for own in found):
        common = _most_telling(names)
        found = [
            {pair: member.compounds.get(pair[0], common) for pair in own}
            for member, own in zip(members, found, strict=True)
        ]
    spelling = {_key(name): name for name in reversed(names)}
    return [{pair: spelling[_key(x)] for pair, x in own.items() if x.strip()} for own in found]


def _key(name: str) -> str:
    """A sign is part of a name: (+)-JQ1 binds, and (-)-JQ1 is its control."""
    signs = [mark for mark in ("+", "(-)", "(−)") if mark in name]
    return squeezed(name) + "".join(signs).replace("−", "-") or name


def _most_telling(names: Sequence[str]) -> str:
    counts = Counter(map(_key, names))
    return max(names, key=lambda x: (is_telling(x), counts[_key(x)]), default="")
