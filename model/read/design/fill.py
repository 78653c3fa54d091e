"""Guess from names whatever neither the tables nor a design have given."""

import pandas as pd

from meltscope.model.core.names import stem
from meltscope.model.read.design.guess import curves_from_names, replicates_from_names, without_step
from meltscope.model.read.design.temperatures import NO_SAMPLE, temperatures_in


def with_guesses(samples: pd.DataFrame) -> pd.DataFrame:
    """A temperature that no name holds stays unknown."""
    if samples[["condition", "replicate", "temperature"]].notna().all(axis=None):
        return samples
    runs = samples["name"].map({name: stem(name) for name in samples["name"].unique()})
    samples = samples.assign(label=(runs + " " + samples["sample"]).str.strip())
    samples["origin"] = samples["file"].map({name: stem(name) for name in samples["file"].unique()})
    samples = _with_temperatures(samples)
    wanted = samples[samples["temperature"] != ""]
    if not wanted.empty:
        wanted = wanted.assign(label=_curve_names(wanted))
        samples = samples.fillna(_curves(wanted))
    return samples.fillna({"condition": "", "replicate": ""})


def _with_temperatures(samples: pd.DataFrame) -> pd.DataFrame:
    """The names lose their temperature, so that what is left of them names a curve."""
    is_spare = samples["hint"].map(lambda hint: bool(NO_SAMPLE.match(hint)))
    for column in ("hint", "label", "origin"):
        places = samples["file"] if column != "origin" else [""] * len(samples)
        if found := temperatures_in(list(samples[column]), list(places)):
            degrees, rests = (pd.Series(each, samples.index) for each in zip(*found, strict=True))
            # "Pool 50" is no melting curve, but "empty_vector_50" is part of one.
            steps = degrees.groupby(rests.str.replace(r"\d", "", regex=True)).transform("nunique")
            degrees = degrees.mask(rests.map(NO_SAMPLE.search).notna() & (steps < 3), "")
            samples = samples.fillna({"temperature": degrees})
            samples[column] = rests
            break
    else:
        # Where every name says "carrier", it describes the run and not the channel.
        named = samples["sample"].map(lambda name: bool(NO_SAMPLE.search(name)))
        is_spare |= named & ~named.groupby(samples["file"]).transform("all")
    return samples.fillna({"temperature": pd.Series("", samples.index[is_spare], dtype="str")})


def _curve_names(samples: pd.DataFrame) -> pd.Series:
    """The names within the files if they tell all curves apart; if not, with the files' names."""
    hints = samples["hint"].str.strip()
    labels = hints if hints.nunique() > 1 else samples["label"]
    labels = pd.Series(without_step(list(labels), list(samples["temperature"])), samples.index)
    if samples["file"].nunique() == 1:
        return labels
    origins = samples["origin"]
    varies = labels.groupby(origins).transform("nunique") > 1
    if (origins.groupby(labels).nunique() == 1).all():
        conditions = {each[0] for each in curves_from_names(list(labels), False).values()}
        if varies.any() or len(conditions) > 1:
            return labels
    return (origins + " " + labels.where(varies, "")).str.strip()


def _curves(samples: pd.DataFrame) -> pd.DataFrame:
    # Without temperatures, the last number of a name is taken to count them, as it does fractions.
    is_series = samples["temperature"].isna().all() and (samples["channel"] == "").all()
    fractions = bool(samples["fractions"].any() or is_series)
    curves = curves_from_names(list(samples["label"]), fractions)
    named = pd.DataFrame(
        [curves[name] for name in samples["label"]], samples.index, ["condition", "replicate"]
    )
    given = samples[samples["condition"].notna() & samples["replicate"].isna()]
    for _, own in given.groupby("condition"):
        if not _are_curves(own, named.loc[own.index], fractions):
            named.loc[own.index, "replicate"] = _replicates(own)
    return named


def _are_curves(samples: pd.DataFrame, named: pd.DataFrame, fractions: bool) -> bool:
    """Whether the replicates read from the names give curves, with no temperature twice."""
    temperatures = samples["temperature"].groupby(named["replicate"])
    if samples["temperature"].isna().all():
        return True
    is_distinct = fractions or (temperatures.nunique() == temperatures.size()).all()
    are_apart = (named.groupby("replicate")["condition"].nunique() == 1).all()
    return bool(is_distinct and are_apart and temperatures.nunique().median() > 2)


def _replicates(samples: pd.DataFrame) -> list[str]:
    names = samples["label"]
    are_curves = samples["temperature"].groupby(names).nunique().median() > 2
    if are_curves and not samples.duplicated(["label", "temperature"]).any():
        return [str(number + 1) for number in pd.factorize(names, sort=True)[0]]
    return replicates_from_names(list(names), list(samples["temperature"].fillna("")))
