"""From all that a sample is called to the name of its curve: the same at every temperature."""

from collections import defaultdict
from statistics import median

import pandas as pd

from meltscope.model.read.design.guess import TOKEN, Names
from meltscope.model.read.design.samples import FEWEST_TEMPERATURES


def curve_names(samples: pd.DataFrame) -> tuple[pd.Series, bool]:
    """The names, and whether they rest on the samples' hints rather than their runs and columns.

    `label` and `origin` are the names within and of the file, without the temperature.
    """
    names, are_hints = _within_files(samples)
    if samples["file"].nunique() == 1 or (are_hints and samples["hint_is_whole"].all()):
        return names, are_hints
    origins = without_serials(samples["origin"], samples["temperature"])
    varies = names.groupby(origins).transform("nunique") > 1
    conditions = _conditions(names)
    if (origins.groupby(names).nunique() == 1).all():
        suffice = varies.any() or conditions > 1
    else:  # Each file may hold a few temperatures of the same curves.
        files = samples["file"].groupby([names, samples["temperature"].fillna("")]).nunique()
        name_conditions = conditions > 1 or _conditions(origins) == 1
        suffice = (files == 1).all() and varies.any() and name_conditions
    return names if suffice else (origins + " " + names.where(varies, "")).str.strip(), are_hints


def _conditions(names: pd.Series) -> int:
    return int(Names.of(list(names), are_runs=True).curves().table["condition"].nunique())


def _within_files(samples: pd.DataFrame) -> tuple[pd.Series, bool]:
    """Hints are stated, so they come first; the runs' names supply the replicate that they lack."""
    hints = without_serials(samples["hint"].str.strip(), samples["temperature"])
    labels = without_serials(samples["label"], samples["temperature"])
    if hints.nunique() < 2:
        return labels, False
    by_label = Names.of(list(labels), are_runs=True).curves()
    if _conditions(hints) == 1 < _conditions(labels) and by_label.replicates != "unnamed":
        return labels, False  # The hints gave no more than the temperature.
    if Names.of(list(hints)).curves().replicates != "unnamed":
        return hints, True
    completed = hints + " rep" + labels.map(by_label.table["replicate"])
    if samples["are_spectra"].any():  # The runs that share a hint are fractions, unless marked.
        return completed if by_label.replicates == "marked" else hints, True
    for names in (hints, completed, labels):
        if not samples.assign(curve=names).duplicated(["curve", "temperature", "fraction"]).any():
            return names, names is not labels
    return completed if by_label.replicates == "marked" else hints, True


def without_serials(names: pd.Series, temperatures: pd.Series) -> pd.Series:
    """Without the parts that belong to one sample only: a well, a serial number, a step."""
    if temperatures.isna().any():
        return names
    seen = {name: set(own) for name, own in temperatures.groupby(names).unique().items()}
    if min(map(len, seen.values())) >= FEWEST_TEMPERATURES:
        return names
    tokens = {name: TOKEN.findall(name) for name in seen}
    if median(map(len, seen.values())) < FEWEST_TEMPERATURES:
        tokens = _with_lasting_tokens(tokens, seen)
        shorter = names.map({name: " ".join(row) for name, row in tokens.items()})
        return _with_strays_joined(shorter, temperatures)
    return _with_strays_joined(names, temperatures)


def _with_lasting_tokens(
    tokens: dict[str, list[str]], seen: dict[str, set[str]]
) -> dict[str, list[str]]:
    """From the left, the tokens with which the names still span several temperatures."""
    by_length = defaultdict(list)
    for name, row in tokens.items():
        by_length[len(row)].append(name)
    shorter = dict(tokens)
    for length, names in by_length.items():

        def span(slots: list[int], names: list[str] = names) -> float:
            curves: dict[tuple[str, ...], set[str]] = defaultdict(set)
            for name in names:
                curves[tuple(tokens[name][slot] for slot in slots)] |= seen[name]
            return median(map(len, curves.values()))

        if span([]) >= FEWEST_TEMPERATURES:
            kept: list[int] = []
            for slot in range(length):
                kept += [slot] * (span([*kept, slot]) >= FEWEST_TEMPERATURES)
            shorter |= {name: [tokens[name][slot] for slot in kept] for name in names}
    return shorter


def _with_strays_joined(names: pd.Series, temperatures: pd.Series) -> pd.Series:
    """A sample that was injected again has its curve's name with something added."""
    sizes = temperatures.groupby(names).nunique()
    curves = {name: TOKEN.findall(name) for name in sizes.index[sizes >= FEWEST_TEMPERATURES]}

    def curve_of(stray: str) -> str:
        own = TOKEN.findall(stray)
        within = [name for name, row in curves.items() if row and _is_within(row, own)]
        return max(within, key=lambda name: len(curves[name]), default=stray)

    return names.map({name: name if name in curves else curve_of(name) for name in sizes.index})


def _is_within(tokens: list[str], longer: list[str]) -> bool:
    rest = iter(longer)
    return all(token in rest for token in tokens)
