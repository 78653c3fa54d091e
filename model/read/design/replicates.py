"""Guess each sample's condition and replicate, and say where the number of replicates is unsure."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from meltscope.model.core.names import listed, quoted
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.curve_names import curve_names
from meltscope.model.read.design.fractions import (
    hold_other_peptides,
    judge_last_number,
    looks_like_fractions,
)
from meltscope.model.read.design.guess import (
    NamedCurves,
    Names,
    numbered_within,
    replicates_from_names,
)
from meltscope.model.read.design.samples import FEWEST_TEMPERATURES

_MOST_REPLICATES = 8
_SAMPLE = ["condition", "replicate", "temperature", "technical_replicate", "fraction"]


@dataclass(frozen=True)
class Guess:
    """curves: the samples' condition, replicate and technical_replicate, whether given or guessed.
    doubt: a sentence on why the replicates could well be wrong.
    """

    curves: pd.DataFrame
    doubt: str | None


def guess_curves(samples: pd.DataFrame, sheets: Sequence[Rows], is_melting: bool) -> Guess:
    """For samples with a temperature, or with none yet."""
    names, are_hints = curve_names(samples)
    if repeats := are_hints and _repeats_under_one_hint(samples.assign(label=names), sheets):
        samples = samples.assign(are_spectra=False)  # So its runs are not summed as fractions.
        names, are_hints = curve_names(samples)
    samples = samples.assign(label=names)
    named, doubt = _read_names(samples, are_hints, sheets)
    guessed = named.table.loc[names].set_axis(samples.index)
    if are_hints:
        shared = samples["name"].where(samples["are_spectra"], samples["fraction"])
        guessed["fraction"] += " " + shared
    table = samples.drop(columns="fraction").assign(fraction=guessed["fraction"])
    table = table.fillna({"condition": guessed["condition"], "temperature": ""})
    is_open = samples["replicate"].isna()
    doubts = [repeats or doubt] * bool(is_open.any())
    own = table[is_open].fillna(guessed)
    if len(own):
        has_conditions = bool(samples.loc[is_open, "condition"].notna().all())
        settle = _in_given_conditions if has_conditions else _in_guessed_conditions
        own, doubt = settle(own.assign(named_condition=guessed["condition"]), named)
        doubts += [doubt, _odd_curves(own, named) if is_melting else None]
    curves = table.fillna(own)[["condition", "replicate", "technical_replicate"]]
    return Guess(curves, next(filter(None, doubts), None))


def _repeats_under_one_hint(samples: pd.DataFrame, sheets: Sequence[Rows]) -> str | None:
    """A doubt, if runs that hold the same peptides share a name that gives no replicate."""
    spectra = samples[samples["are_spectra"]].fillna({"temperature": ""})
    if spectra.empty or Names.of(list(spectra["label"])).curves().replicates != "unnamed":
        return None
    groups = spectra.groupby(["label", "temperature", "fraction"])
    shared = [own for _, own in groups if own["name"].nunique() > 1]
    if 2 * len(shared) < len(groups) or hold_other_peptides(sheets, shared) is not False:
        return None
    runs = _examples(list(shared[0]["name"].unique()))
    return f"Are the runs {runs} replicates? They are labelled alike and hold the same peptides."


def _read_names(
    samples: pd.DataFrame, are_hints: bool, sheets: Sequence[Rows]
) -> tuple[NamedCurves, str | None]:
    has_runs = bool(samples["has_runs"].any())
    names = Names.of(list(samples["label"]), has_runs)
    names_one_run = (samples["name"].groupby(samples["label"]).nunique() == 1).all()
    are_whole = are_hints and (samples["hint_is_whole"].any() or not names_one_run)
    if samples["temperature"].isna().all() and (samples["channel"] == "").all():
        # Without temperatures, the last number of a name is taken to count them.
        is_step = looks_like_fractions(names)
        return (names.with_last_number_as_fraction() if is_step else names).curves(), None
    if has_runs and names.last_numbers and not any(names.fractions) and not are_whole:
        last = judge_last_number(names, samples, sheets)
        names = names.with_last_number_as_fraction() if last.is_fraction else names
        if not last.is_sure:
            doubt = f"Are the runs {_examples(names.names)} fractions or replicates?"
            return names.curves(), f"{doubt} {last.evidence}".strip()
    curves = names.curves()
    doubt = f"Which number in {_examples(names.names)} counts the biological replicates?"
    return curves, doubt if curves.has_spare_number else None


def _examples(names: Sequence[str]) -> str:
    return listed((quoted(name.strip(" _.-")) for name in names), 3)


def _in_guessed_conditions(
    samples: pd.DataFrame, named: NamedCurves
) -> tuple[pd.DataFrame, str | None]:
    """Samples that come out the same are replicates, unless their names give them the same one."""
    is_repeat = samples.duplicated(_SAMPLE, keep=False) & (samples["temperature"] != "")
    by_label = samples.drop_duplicates(["label"]).duplicated([*_SAMPLE[:2], *_SAMPLE[3:]])
    if named.replicates == "unnamed":
        if by_label.any() and not samples.duplicated(["label", "temperature", "channel"]).any():
            return samples.assign(replicate=_by_curve_name(samples)), None
        return _numbered_in_order(samples) if is_repeat.any() else (samples, None)
    if not is_repeat.any():
        return samples, None
    repeats = samples[is_repeat]
    numbers = numbered_within(repeats.groupby(_SAMPLE).ngroup(), list(repeats["label"]))
    samples = samples.copy()
    samples.loc[is_repeat, "technical_replicate"] = numbers
    names = _examples(list(repeats["run"].where(repeats["has_runs"], repeats["column"])))
    doubt = f"Several of {names} name the same replicate. Were they only injected again?"
    return samples, doubt if is_repeat.mean() > 0.5 else None


def _by_curve_name(samples: pd.DataFrame) -> pd.Series:
    """Names that differ only in something like a date are numbered within their condition."""
    curves = samples.drop_duplicates("label")
    groups = curves.groupby(["condition", "technical_replicate", "fraction"]).ngroup()
    numbers = numbered_within(groups, list(curves["label"]))
    return samples["label"].map(dict(zip(curves["label"], numbers, strict=True)))


def _numbered_in_order(samples: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """That is safe if each of a condition's temperatures comes equally often."""
    same = samples.groupby(["condition", "temperature", "technical_replicate", "fraction"])
    sizes = same["label"].transform("size")
    uneven = samples[sizes != sizes.groupby(samples["condition"]).transform("max")]
    doubt = (
        f"Some temperatures of {listed(map(quoted, uneven['condition']))} have more samples than "
        "others, and the names do not say which replicate each belongs to."
    )
    numbers = numbered_within(same.ngroup(), list(samples["label"]))
    return samples.assign(replicate=numbers), doubt if len(uneven) else None


def _in_given_conditions(
    samples: pd.DataFrame, named: NamedCurves
) -> tuple[pd.DataFrame, str | None]:
    settled = [_in_one_condition(own, named) for _, own in samples.groupby("condition")]
    return pd.concat(own for own, _ in settled), next(filter(None, (d for _, d in settled)), None)


def _in_one_condition(samples: pd.DataFrame, named: NamedCurves) -> tuple[pd.DataFrame, str | None]:
    """The replicates that were read from the names stand if they give curves."""
    temperatures = samples["temperature"]
    if (temperatures == "").all():
        return samples, None
    are_apart = (samples.groupby("replicate")["named_condition"].nunique() == 1).all()
    are_named = named.replicates != "unnamed" or not samples.duplicated(_SAMPLE).any()
    if are_apart and are_named and _are_curves(samples, "replicate"):
        return _in_guessed_conditions(samples, named)
    samples = samples.assign(technical_replicate="")
    if _are_curves(samples, "label") and not samples.duplicated(["label", *_SAMPLE[2:]]).any():
        numbers = pd.factorize(samples["label"], sort=True)[0] + 1
        return samples.assign(replicate=numbers.astype(str)), None
    if labels := replicates_from_names(list(samples["label"]), list(temperatures)):
        return samples.assign(replicate=labels), None
    return _numbered_in_order(samples)


def _are_curves(samples: pd.DataFrame, by: str) -> bool:
    return bool(samples.groupby(by)["temperature"].nunique().median() >= FEWEST_TEMPERATURES)


def _odd_curves(samples: pd.DataFrame, named: NamedCurves) -> str | None:
    """Whatever led to them, curves that no experiment has are not taken on trust."""
    if (samples["temperature"] == "").any():
        return None
    degrees = (
        samples["temperature"].astype(float).groupby([samples["condition"], samples["replicate"]])
    )
    if degrees.nunique().median() < FEWEST_TEMPERATURES:
        return "Most replicates that the names suggest have too few temperatures to be curves."
    if degrees.min().max() > degrees.max().min():
        return "Some curves end below the temperature at which others start. Are they parts of one?"
    most = samples.groupby("condition")["replicate"].nunique().max()
    if named.replicates == "bare" and most > _MOST_REPLICATES:
        return f"Do the numbers in {_examples(list(named.table.index))} count replicates?"
    return None
