"""The distinct samples that values go to. The fractions of a sample have one target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.core.experiment import is_point
from meltscope.model.read.design.plexes import NO_PLEX, is_bridge
from meltscope.model.read.design.samples import FEWEST_TEMPERATURES, SAMPLE
from meltscope.model.read.files.labels import first_rows

UNUSED = -1


@dataclass(frozen=True)
class Targets:
    """table: a row per target, with its first sample's columns and:
        is_bridge: whether it is a bridge channel, and not a point of a curve.
        point: the same for technical replicates of one another.
        block: the same for targets in which the same ions could be seen.
    of_samples: each sample's target, or UNUSED.
    """

    table: pd.DataFrame
    of_samples: np.ndarray

    @classmethod
    def of(cls, samples: pd.DataFrame) -> "Targets":
        samples = samples.assign(is_bridge=is_bridge(samples))
        used = samples[is_point(samples) | samples["is_bridge"]]
        bridge = (used["plex_number"].astype("str") + " " + used["column"]).where(
            used["is_bridge"], ""
        )
        numbers = used.groupby([*SAMPLE, "technical_replicate", bridge], sort=False).ngroup()
        table = used.iloc[first_rows(numbers.to_numpy())].reset_index(drop=True)
        table = table.assign(point=table.groupby(list(SAMPLE)).ngroup(), block=_blocks(table))
        return cls(table, numbers.reindex(samples.index, fill_value=UNUSED).to_numpy(np.int32))

    def each(self, name: str, points: pd.DataFrame) -> np.ndarray:
        """A column of the table, for each of the points."""
        return np.asarray(self.table[name].to_numpy()[points["target"].to_numpy()])


def _blocks(table: pd.DataFrame) -> pd.Series:
    """The channels of a plex share their spectra. Label-free samples are taken curve by curve."""
    in_wide_sheet = table.groupby("sheet")["column"].transform("nunique") > 1
    if table["temperature"].nunique() < FEWEST_TEMPERATURES:  # Without curves, all are alike.
        table = table.assign(condition="", replicate="", technical_replicate="")
    curves = table.assign(wide=table["sheet"].where(in_wide_sheet, -1)).groupby(
        ["condition", "replicate", "technical_replicate", "plex_number", "wide"]
    )
    plexes = table["spectra_number"]
    return plexes.where(plexes != NO_PLEX, plexes.max() + 1 + curves.ngroup())
