"""Guess from names whatever neither the tables nor a design have given."""

from collections.abc import Sequence

import pandas as pd

from meltscope.model.core.experiment import BRIDGE
from meltscope.model.core.names import stem
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.columns.temperatures import BRIDGE_NAME, NO_SAMPLE, temperatures_in
from meltscope.model.read.design.curve_names import FEWEST_TEMPERATURES
from meltscope.model.read.design.fractions import hold_other_peptides
from meltscope.model.read.design.replicates import guess_curves
from meltscope.model.read.design.samples import FIELDS


def with_guesses(samples: pd.DataFrame, sheets: Sequence[Rows]) -> tuple[pd.DataFrame, str | None]:
    """A temperature that no name holds stays unknown. Also returns any doubt about replicates."""
    doubt = None
    if samples[list(FIELDS)].isna().any(axis=None):
        runs = _stems(samples["name"])
        samples = samples.assign(
            label=(runs + " " + samples["sample"]).str.strip(), origin=_stems(samples["file"])
        )
        samples = _with_temperatures(samples)
        points = samples[~samples["temperature"].isin(["", BRIDGE])]
        if points[["condition", "replicate"]].isna().any(axis=None):
            guess = guess_curves(points, sheets)
            samples, doubt = samples.fillna(guess.curves), guess.doubt
    return samples.fillna(
        dict.fromkeys(["condition", "replicate", "technical_replicate"], "")
    ), doubt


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
    same = points[points["left_out"] == ""].groupby([*FIELDS, "technical_replicate"])
    runs = same["name"].transform("nunique")
    fewest = runs.groupby([points["condition"], points["replicate"]]).transform("min")
    repeats = points.loc[runs.index[runs > fewest]]
    groups = repeats.groupby([*FIELDS, "technical_replicate"])
    if repeats.empty or hold_other_peptides(sheets, (own for _, own in groups)):
        return samples
    if (fewest[repeats.index] > 1).any():  # Other samples have several too, so one is just missing.
        return samples
    numbers = repeats["technical_replicate"] + (groups.cumcount() + 1).astype("str")
    return samples.assign(technical_replicate=numbers.combine_first(samples["technical_replicate"]))
