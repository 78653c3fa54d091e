"""The tidy table that every reader yields and the analysis takes."""

from dataclasses import dataclass, field

import pandas as pd

from meltscope.model.core.curves import extra_levels

COUNT_COLUMNS = ("peptides", "spectra")
LEFT_OUT_COLUMNS = ("file", "row", "id", "reason")
DESIGN_COLUMNS = ("file", "column", "run", "condition", "replicate", "temperature")


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Measurements with their hierarchy.

    measurements: one row per measured point, with `id`, a column per level, `temperature`,
        `value` (finite, never on a log scale) and, where the files give them, COUNT_COLUMNS.
        `id` and the levels are categoricals of text, with categories in natural order (1, 2, 10).
        Rows are unique in, and sorted by, `id`, the levels and `temperature`.
    levels: the levels below the ID, from the top. The compared level is always named `condition`
        and the last `replicate`; others keep their own names, such as `peptide`.
    annotations: indexed by `id`, with a row for every input ID, even one without a measurement.
        Text columns such as `gene` and `description`.
    left_out: one row per input row that was not used, in LEFT_OUT_COLUMNS.
    design: the design as used, as text in DESIGN_COLUMNS, one row per quantity column and run.
        Saved as CSV it is a design file.
    guessed: whether part of the design was guessed from names.
    notes: sentences on what was recognised, guessed or changed while reading.
    """

    measurements: pd.DataFrame
    annotations: pd.DataFrame
    levels: tuple[str, ...] = ("condition", "replicate")
    left_out: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=LEFT_OUT_COLUMNS))
    design: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=DESIGN_COLUMNS))
    guessed: bool = False
    notes: tuple[str, ...] = ()

    @property
    def conditions(self) -> list[str]:
        return list(self.measurements["condition"].unique().sort_values())

    @property
    def extra_levels(self) -> list[str]:
        return extra_levels(self.levels)
