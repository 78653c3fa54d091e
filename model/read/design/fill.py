"""Guess from names whatever neither the tables nor a design have given."""

from collections.abc import Sequence

import pandas as pd

from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.core.names import stem
from meltscope.model.read.columns.doses import VEHICLE
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.columns.temperatures import (
    BRIDGE_NAME,
    NO_SAMPLE,
    temperature_with_unit,
    temperatures_in,
)
from meltscope.model.read.design.fractions import hold_other_peptides
from meltscope.model.read.design.guess import ONE_CONDITION
from meltscope.model.read.design.replicates import guess_curves
from meltscope.model.read.design.samples import FEWEST_TEMPERATURES, FIELDS, SAMPLE, has_degrees


def with_names(samples: pd.DataFrame) -> pd.DataFrame:
    """With `label` and `origin`, the names within and of the file, and the temperatures in them."""
    label = (_stems(samples["name"]) + " " + samples["sample"]).str.strip()
    samples = samples.assign(label=label, origin=_stems(samples["file"]))
    if has_degrees(samples).any():  # Beside a temperature, "none" is just a blank.
        samples["temperature"] = samples["temperature"].replace(NO_TEMPERATURE, "")
    return _with_temperatures(samples) if samples[list(FIELDS)].isna().any(axis=None) else samples


def with_few_temperatures(samples: pd.DataFrame) -> pd.DataFrame:
    """One or two are no range, so they count only if every name has one with its unit."""
    is_open = samples["temperature"].isna()
    for column in ("hint", "label", "origin") if is_open.any() else ():
        found = map(temperature_with_unit, samples[column])
        degrees, rests = (pd.Series(each, samples.index) for each in zip(*found, strict=True))
        if (degrees[is_open] != "").all():
            return samples.fillna({"temperature": degrees}).assign(**{column: rests})
    return samples


def with_curves(
    samples: pd.DataFrame, sheets: Sequence[Rows], is_melting: bool
) -> tuple[pd.DataFrame, str | None]:
    """With a condition and a replicate for each point. Also returns any doubt about replicates."""
    doubt = None
    points = samples[~samples["temperature"].isin(["", BRIDGE])]
    if points[["condition", "replicate"]].isna().any(axis=None):
        guess = guess_curves(points if is_melting else _in_steps(points), sheets, is_melting)
        curves, doubt = guess.curves, guess.doubt
        if (points["dose"] != "").any():  # Of a name, its dose may leave nothing but a number.
            curves = curves.replace({"condition": r"^[\d_]*$"}, ONE_CONDITION, regex=True)
        samples = samples.fillna(curves)
    blanks = dict.fromkeys(["condition", "replicate", "technical_replicate"], "")
    return samples.fillna(blanks), doubt


def _in_steps(points: pd.DataFrame) -> pd.DataFrame:
    """To the guess, each dose is one more temperature, as is a vehicle that comes more often."""
    steps = points["temperature"].fillna("") + " " + points["dose"]
    same = points.groupby(["file", "run", "label", "hint", "condition", steps], dropna=False)
    is_vehicle = points["dose"] == VEHICLE
    if (same.cumcount()[~is_vehicle] == 0).all():
        steps += " " + same.cumcount().astype("str")
    return points.assign(temperature=steps)


def _stems(names: pd.Series) -> pd.Series:
    return names.map({name: stem(name) for name in names.unique()})


def _with_temperatures(samples: pd.DataFrame) -> pd.DataFrame:
    """The names lose their temperature, so that what is left of them names a curve."""
    spare = samples["hint"].where(samples["hint"].map(NO_SAMPLE.match).notna(), "")
    if found := _fullest_temperatures(samples):
        column, degrees, rests = found
        # "Pool 50" is no melting curve, but "empty_vector_50" is part of one.
        steps = degrees.groupby(rests.str.replace(r"\d", "", regex=True)).transform("nunique")
        is_spare = rests.map(NO_SAMPLE.search).notna() & (steps < FEWEST_TEMPERATURES)
        unnamed = _bridge_or_nothing(rests).where(degrees == "", "")
        samples = samples.fillna({"temperature": degrees.mask(is_spare | (degrees == ""), unnamed)})
        samples[column] = rests
    else:
        # Where every name says "carrier", it describes the run and not the channel.
        named = samples["sample"].map(NO_SAMPLE.search).notna()
        named &= ~named.groupby(samples["file"]).transform("all")
        spare = spare.mask(named, samples["sample"])
    return samples.fillna({"temperature": _bridge_or_nothing(spare[spare != ""])})


def _fullest_temperatures(samples: pd.DataFrame) -> tuple[str, pd.Series, pd.Series] | None:
    """Which names give the most samples a temperature, with those and the rest of each name."""
    best, most = None, 0
    for column in ("hint", "label", "origin"):
        files = samples["file"] if column != "origin" else [""] * len(samples)
        if found := temperatures_in(list(samples[column]), list(files)):
            degrees, rests = (pd.Series(each, samples.index) for each in zip(*found, strict=True))
            count = ((degrees != "") | rests.map(NO_SAMPLE.search).notna()).sum()
            if count > most:
                best, most = (column, degrees, rests), count
            if most == len(samples):
                break
    return best


def _bridge_or_nothing(names: pd.Series) -> pd.Series:
    return names.map(lambda name: BRIDGE if BRIDGE_NAME.search(name) else "").astype("str")


def with_repeated_injections(samples: pd.DataFrame, sheets: Sequence[Rows]) -> pd.DataFrame:
    """Runs of one sample are fractions, to be summed, unless only some samples have them and they
    hold the same peptides. Those are numbered as technical replicates."""
    points = samples[samples["has_runs"] & ~samples["temperature"].isin(["", BRIDGE])]
    same = points[points["left_out"] == ""].groupby([*SAMPLE, "technical_replicate"])
    runs = same["name"].transform("nunique")
    fewest = runs.groupby([points["condition"], points["replicate"]]).transform("min")
    repeats = points.loc[runs.index[runs > fewest]]
    groups = repeats.groupby([*SAMPLE, "technical_replicate"])
    if repeats.empty or hold_other_peptides(sheets, (own for _, own in groups)):
        return samples
    if (fewest[repeats.index] > 1).any():  # Other samples have several too, so one is just missing.
        return samples
    numbers = repeats["technical_replicate"] + (groups.cumcount() + 1).astype("str")
    return samples.assign(technical_replicate=numbers.combine_first(samples["technical_replicate"]))
