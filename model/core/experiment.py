"""The tidy table that every reader yields and the analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pandas as pd

from meltscope.model.core.curves import PLAIN_LEVELS, extra_levels
from meltscope.model.core.names import counted
from meltscope.model.core.vehicles import with_shared_vehicles

COUNT_COLUMNS = ("peptides", "spectra")
LEFT_OUT_COLUMNS = ("file", "row", "id", "reason")
DESIGN_COLUMNS = (
    *("file", "column", "run", "condition", "replicate", "temperature", "dose"),
    *("batch", "plex", "technical_replicate", "left_out"),
)
BRIDGE = "bridge"  # In a design, in place of the temperature of a channel that all plexes share.
NO_TEMPERATURE = "none"  # In a design, for all samples of an experiment that has no temperatures.

AssayName: TypeAlias = Literal["melting", "dose", "ratio"]
Material: TypeAlias = Literal["cells", "lysate"]  # What the compound was added to.
Distortion: TypeAlias = Literal["none", "flattened", "plex effects"]


def no_peptide_starts() -> pd.DataFrame:
    return pd.DataFrame(columns=["id", "sequence", "start"])


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Measurements with their hierarchy.

    measurements: one row per measured point, with `id`, a column per level, `temperature`,
        `value` (finite, never on a log scale) and, where the files give them, COUNT_COLUMNS.
        `id` and the levels are categoricals of text, with categories in natural order (1, 2, 10).
        Rows are unique in, and sorted by, `id`, the levels, `temperature` and any `dose`.
        `temperature` is NaN throughout if the experiment has none.
    assay: a range of temperatures, a series of doses, or conditions set against a control. Only a
        dose assay has the column `dose`, in µM. Its conditions are the compounds, and each has its
        own rows of the vehicle, at a dose of zero.
    levels: the levels below the ID, from the top. The compared level is always named `condition`
        and the last `replicate`; others keep their own names, such as `peptide`.
    annotations: indexed by `id`, with a row for every input ID, even one without a measurement.
        Text columns such as `gene` and `description`.
    peptide_starts: id, sequence and start, where kept peptides have their place in the files.
    left_out: one row per input row that was not used, in LEFT_OUT_COLUMNS.
    design: the design as used, as text in DESIGN_COLUMNS, one row per quantity column and run.
        Saved as CSV it is a design file.
    guessed: whether part of the design was guessed from names.
    notes: sentences on what was recognised, guessed or changed while reading.
    distortion: what keeps the curves from showing how much of a protein is left: a normalisation
        that has flattened them, or jumps where they pass from one plex to the next. Such curves
        can still be compared, but give no melting point and no shift.
    common_scale: whether values of different plexes can be compared, as when they are bridged.
    raw_export: a sentence on how to get values that are not normalised from the same source.
    """

    measurements: pd.DataFrame
    annotations: pd.DataFrame
    levels: tuple[str, ...] = ("condition", "replicate")
    left_out: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=LEFT_OUT_COLUMNS))
    design: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=DESIGN_COLUMNS))
    peptide_starts: pd.DataFrame = field(default_factory=no_peptide_starts)
    guessed: bool = False
    notes: tuple[str, ...] = ()
    distortion: Distortion = "none"
    common_scale: bool = True
    raw_export: str = ""
    assay: AssayName = "melting"

    def __repr__(self) -> str:
        replicates = self.measurements.groupby("condition", observed=True)["replicate"].nunique()
        ids, points = counted(len(self.annotations), "ID"), counted(len(self.measurements), "point")
        lines = [
            f"Experiment: {ids}, {points}; {self.assay} assay; {' > '.join(('id', *self.levels))}",
            *(f"  {name}: {counted(count, 'replicate')}" for name, count in replicates.items()),
            "  Tables: measurements, annotations, design, left_out",
        ]
        return "\n".join(lines)

    @property
    def has_doses(self) -> bool:
        return self.assay == "dose"

    @property
    def axes(self) -> tuple[str, ...]:
        """The columns of `measurements` that tell a replicate's samples apart."""
        return ("temperature", "dose") if self.has_doses else ("temperature",)

    @property
    def is_distorted(self) -> bool:
        return self.distortion != "none"

    @property
    def samples(self) -> pd.DataFrame:
        """Each one's condition, replicate, temperature, any dose, `plex` and `batch`.

        The last two are text, and empty if unknown. Either all samples have a batch or none has.
        """
        used = self.design[is_point(self.design)]
        table = used[["condition", "replicate"]].assign(temperature=degrees_of(used))
        if self.has_doses:
            table["dose"] = doses_of(used)
        sample = list(table)
        table = table.assign(plex=used["plex"], batch=used["batch"])
        return table.drop_duplicates(sample, ignore_index=True)

    @property
    def plexes(self) -> pd.DataFrame:
        """The samples as they are measured: a shared vehicle has a row for each compound."""
        samples = self.samples
        if not self.has_doses:
            return samples
        if samples["dose"].min() > self.measurements["dose"].min():  # The values are ratios to it.
            samples = pd.concat([samples.assign(dose=0.0), samples], ignore_index=True)
        samples = with_shared_vehicles(samples, samples)
        return samples.drop_duplicates([*PLAIN_LEVELS, *self.axes], ignore_index=True)

    def described(self, samples: pd.DataFrame) -> pd.DataFrame:
        """The labels of these samples, each with what the design says of it."""
        labels = samples[[*PLAIN_LEVELS, *self.axes]].astype(dict.fromkeys(PLAIN_LEVELS, "str"))
        described = labels.merge(self.plexes, how="left").fillna({"plex": "", "batch": ""})
        return described.astype({"plex": "str", "batch": "str"})

    @property
    def conditions(self) -> list[str]:
        return list(self.measurements["condition"].unique().sort_values())

    @property
    def extra_levels(self) -> list[str]:
        return extra_levels(self.levels)


def is_point(design: pd.DataFrame) -> pd.Series:
    """Which rows of a design are points of a curve."""
    return ~design["temperature"].isin(["", BRIDGE]) & (design["left_out"] == "")


def degrees_of(design: pd.DataFrame) -> pd.Series:
    """Its temperatures as numbers, which are NaN where there is none."""
    return pd.to_numeric(design["temperature"], errors="coerce").astype(float)


def doses_of(design: pd.DataFrame) -> pd.Series:
    """Its doses as numbers of µM, which are NaN where there is none."""
    return pd.to_numeric(design["dose"].str.removesuffix(" µM"), errors="coerce").astype(float)


def sample_name(sample: Sequence[str]) -> str:
    """From its condition, replicate, temperature and any dose."""
    condition, replicate, degrees, dose = (*sample, "")[:4]
    steps = [f"{degrees} °C"] * (degrees != NO_TEMPERATURE) + [f"{dose} µM"] * bool(dose)
    return f"{condition} {replicate} at {' and '.join(steps)}".removesuffix(" at ")
