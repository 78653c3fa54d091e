"""Changes to a design that are asked for by sample: a condition, replicate and temperature."""

from collections.abc import Sequence

import pandas as pd

from meltscope.model.core.conditions import find
from meltscope.model.core.errors import InputError
from meltscope.model.read.columns.temperatures import parse_temperature
from meltscope.model.read.design.samples import FIELDS

Samples = Sequence[Sequence[str]]
LEFT_OUT = "yes"


def with_left_out(design: pd.DataFrame, samples: Samples, out: bool = True) -> pd.DataFrame:
    """The mark stays with the samples' columns, whatever they are called later."""
    return design.assign(
        left_out=design["left_out"].mask(_rows_of(design, samples), LEFT_OUT * out)
    )


def left_out_samples(design: pd.DataFrame) -> list[tuple[str, str, str]]:
    marked = design.loc[design["left_out"] != "", list(FIELDS)].drop_duplicates()
    return list(marked.itertuples(index=False, name=None))


def with_replicate_reversed(design: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    """Among these samples of a replicate, the hottest gets the coldest's temperature, and so on."""
    degrees = sorted((temperature for _, _, temperature in samples), key=float)
    turned = design["temperature"].map(dict(zip(degrees, reversed(degrees), strict=True)))
    return design.assign(temperature=design["temperature"].mask(_rows_of(design, samples), turned))


def as_in_design(design: pd.DataFrame, samples: Samples) -> list[tuple[str, str, str]]:
    """Samples as a user has typed them, in the design's own spelling."""
    found = []
    for condition, replicate, temperature in samples:
        sample = (
            find(condition, list(design["condition"].dropna().unique())),
            find(replicate, list(design["replicate"].dropna().unique()), "replicate"),
            parse_temperature(temperature),
        )
        if not _rows_of(design, [sample]).any():
            raise InputError(f"There is no sample {sample_name(sample)} to leave out.")
        found.append(sample)
    return found


def sample_name(sample: Sequence[str]) -> str:
    return "{} {} at {} °C".format(*sample)


def _rows_of(design: pd.DataFrame, samples: Samples) -> pd.Series:
    named = pd.MultiIndex.from_frame(design[list(FIELDS)]).isin(list(map(tuple, samples)))
    return pd.Series(named, design.index)
