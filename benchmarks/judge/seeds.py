"""From a seed to its plan. This is cheap, so seeds can be picked without simulating them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from benchmarks.judge.designs import LAYOUTS, doses_of, temperatures_of
from benchmarks.judge.mistakes import MISTAKES
from benchmarks.judge.plan import RATIOS, WITH_DOSES, Plan, stream
from benchmarks.judge.real import SOURCES, data_folder
from benchmarks.judge.troubles import TROUBLES
from benchmarks.judge.truth import TRUTHS, truths_of

DEVELOPMENT = range(1_000_000)
KEPT = range(1_000_000, 2_000_000)  # For final figures. Never tune on these.

_ASSAYS = {"melting": 3.5, "dose": 1.7, "2d": 1.1, "pisa": 2.7, "imprints": 1}
_VALUES = {"intensities": 5, "fold_changes": 3.5, "logs": 1.5}
_PROTEINS = {30: 0.6, 100: 1, 300: 2, 600: 3, 1000: 3, 2000: 1.2, 4000: 0.4, 8000: 0.2}
_TROUBLE_CHANCE, _MISTAKE_CHANCE, _REAL_CHANCE, _PEPTIDE_CHANCE = 0.1, 0.06, 0.15, 0.06
# The most values in a table, with its odds. This keeps the mean fit short.
_CELLS = {40_000: 0.85, 120_000: 0.12, 320_000: 0.03}
_TO_SHOW_A_MISTAKE = {"2d": 300, "imprints": 400}  # Proteins; these have many values each.

Choice = TypeVar("Choice")


def traits() -> set[str]:
    """Every name that `Plan.traits` can hold."""
    layouts = {name for own in LAYOUTS.values() for name in own}
    others = {"no_trouble", "real_noise", "peptides", "screen"}
    return {*TROUBLES, *MISTAKES, *TRUTHS, *SOURCES, *_VALUES, *layouts, *others}


def seeds_with(
    seeds: Iterable[int], assays: Iterable[str] = (), troubles: Iterable[str] = ()
) -> Iterator[int]:
    """Those that draw any of the assays and all of the troubles, or other traits."""
    assays, wanted = set(assays), set(troubles)
    for seed in seeds:
        if assays and _pick(seed, "assay", _ASSAYS) not in assays:
            continue
        if wanted <= set(plan_of(seed).traits):
            yield seed


def plan_of(seed: int, **forced: Any) -> Plan:
    """Keywords are fields of `Plan`, and replace what the seed would draw.

    With `troubles` forced, the seed adds no mistake or real noise, and no design to be refused.
    """
    if "troubles" in forced:
        forced = {"mistake": "", "source": ""} | forced

    def pick(name: str, odds: Mapping[Choice, float]) -> Choice:
        return forced[name] if name in forced else _pick(seed, name, odds)

    assay = pick("assay", _ASSAYS)
    mistakes = [name for name, (_, assays) in MISTAKES.items() if assay in assays]
    mistake = pick("mistake", _seldom(mistakes, _MISTAKE_CHANCE))
    sources = [name for name, each in SOURCES.items() if each.assay == assay]
    source = pick("source", _seldom(sources, _REAL_CHANCE if data_folder() and not mistake else 0))
    layouts = dict(LAYOUTS[assay])
    if mistake or source:
        layouts = dict([next(iter(layouts.items()))])
    elif "troubles" in forced:
        layouts.pop("confounded_plexes", None)
    layout = pick("layout", layouts)

    troubles = _troubles(seed, assay, source, mistake, layout)
    if "troubles" in forced:
        troubles = _checked(forced["troubles"], assay, source)
    compounds = pick("compounds", _compounds(assay, layout, source, mistake))
    peptide_chance = 0 if source or mistake else _PEPTIDE_CHANCE
    plan = Plan(
        seed,
        assay,
        source,
        layout,
        pick("values", _values(assay, layout, source)),
        # Wrong labels can only be seen if the treatment does something.
        pick("truth", {"family": 1} if mistake else truths_of(assay)),
        pick("proteins", {_TO_SHOW_A_MISTAKE.get(assay, 800): 1} if mistake else _PROTEINS),
        "shared_peptides" in troubles
        or pick("peptides", {True: peptide_chance, False: 1 - peptide_chance}),
        compounds,
        pick("replicates", _replicates(assay, layout, source, mistake, compounds)),
        troubles,
        mistake,
        forced.get("project"),
    )
    if plan.peptides and "values" not in forced and plan.values == "fold_changes":
        plan = replace(plan, values="intensities")  # As peptide tables are written.
    if "proteins" in forced or mistake:
        return plan
    most = _pick(seed, "cells", _CELLS) // _cells_a_protein(plan)
    return replace(plan, proteins=max(30, min(plan.proteins, most)))


def _pick(seed: int, name: str, odds: Mapping[Choice, float]) -> Choice:
    left = stream(seed, name).random() * sum(odds.values())
    for choice, own in odds.items():
        left -= own
        if left < 0:
            return choice
    raise ValueError(f"There is nothing to draw for {name}.")


def _seldom(names: list[str], chance: float) -> dict[str, float]:
    return {"": 1 - chance} | {name: chance / len(names) for name in names}


def _applies(name: str, assay: str, source: str) -> bool:
    return assay in TROUBLES[name].assays and not (source and TROUBLES[name].needs_simulated_noise)


def _troubles(seed: int, assay: str, source: str, mistake: str, layout: str) -> tuple[str, ...]:
    without = set()
    if mistake:
        without |= {name for name, each in TROUBLES.items() if each.step == "design"}
        without.add("shared_peptides")
    if layout == "label_free":
        without.add("cross_talk")
    return tuple(
        name
        for name in TROUBLES
        if _applies(name, assay, source)
        and name not in without
        and stream(seed, f"has {name}").random() < _TROUBLE_CHANCE
    )


def _checked(troubles: Iterable[str], assay: str, source: str) -> tuple[str, ...]:
    wanted = set(troubles)
    known = tuple(name for name in TROUBLES if name in wanted and _applies(name, assay, source))
    if wanted - set(known):
        raise ValueError(f"No trouble of this {assay} experiment: {sorted(wanted - set(known))}")
    return known


def _values(assay: str, layout: str, source: str) -> dict[str, float]:
    if source and SOURCES[source].is_fold_changes:
        return {"fold_changes": 1}
    if layout in ("bridges", "confounded_plexes"):
        return _VALUES | {"fold_changes": 0}
    return _VALUES | {"fold_changes": 1} if assay in RATIOS else _VALUES


def _compounds(assay: str, layout: str, source: str, mistake: str) -> dict[int, float]:
    if source:
        return {SOURCES[source].compounds: 1}
    if mistake:
        return {1: 1}
    if assay == "pisa" and layout == "two_vehicles":
        return {6: 5, 14: 3, 28: 0.8, 42: 0.6, 99: 0.15}
    if layout == "compounds_by_plex":
        return {4: 4, 10: 3, 20: 0.5}
    if assay == "melting" and layout in ("plex_per_series", "label_free"):
        return {1: 8, 2: 1.2, 4: 0.6, 11: 0.2}
    if assay == "pisa" and layout == "bridges":
        return {1: 1, 2: 2, 4: 2}
    if assay in ("melting", "2d"):
        return {1: 9, 2: 1}
    return {1: 7, 2: 2, 3: 1}


def _replicates(
    assay: str, layout: str, source: str, mistake: str, compounds: int
) -> dict[tuple[int, int], float]:
    if source:
        return {(SOURCES[source].replicates,) * 2: 1}
    if mistake:
        is_paired = assay in WITH_DOSES or mistake == "injections_as_replicates"
        return {(2, 2) if is_paired else (3, 3): 1}
    if assay == "2d":
        return {(1, 1): 8, (2, 2): 2}
    if assay == "dose":
        return {(1, 1): 3, (2, 2): 5, (3, 3): 2}
    if layout == "compounds_by_plex":
        return {(3, 3): 1}
    if compounds > 4:
        return {(2, 2): 3, (3, 3): 1}
    unequal = {(3, 2): 0.6, (4, 2): 0.6, (2, 4): 0.3, (4, 1): 0.2}
    if assay == "melting":
        return {(1, 1): 0.2, (2, 2): 5, (3, 3): 2.5, (4, 4): 0.6, (6, 6): 0.2} | unequal
    return {(2, 2): 1, (3, 3): 5, (4, 4): 2.5, (5, 5): 0.8, (6, 6): 0.7} | unequal


def _cells_a_protein(plan: Plan) -> int:
    cultures = plan.compounds * plan.replicates[1] * len(doses_of(plan))
    if plan.assay not in WITH_DOSES:
        cultures += plan.replicates[0]
    # Peptides and injections are summed as they are read, which costs less than fitting them.
    repeats = 1 + plan.peptides + ("technical_replicates" in plan.troubles)
    if plan.assay in ("2d", "imprints"):  # Their values take about twice as long to fit.
        repeats += 1
    return cultures * len(temperatures_of(plan)) * repeats
