"""The design of an experiment: what its tables state, then its design files, then guesses."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import DESIGN_COLUMNS
from meltscope.model.core.names import counted, listed, quoted
from meltscope.model.read.columns.rows import Rows
from meltscope.model.read.design.fill import with_guesses
from meltscope.model.read.design.match import apply_design
from meltscope.model.read.design.samples import FIELDS, describe, samples_of
from meltscope.model.read.design.sheets import DesignSheet
from meltscope.model.read.design.temperatures import SUPPORTED
from meltscope.model.read.files.labels import merge_spellings
from meltscope.model.read.files.limits import InputLimits

_COOLEST_TOP = 30  # A series that ends below this many °C is one of doses.


@dataclass(frozen=True)
class Plan:
    """samples: see `samples_of`; `sheet` numbers their sheet. guessed: true where a field is."""

    samples: pd.DataFrame
    guessed: pd.DataFrame
    notes: list[str]

    @property
    def is_guess(self) -> bool:
        return bool(_guessed_fields(self.samples, self.guessed))

    @property
    def design(self) -> pd.DataFrame:
        return self.samples.loc[~self.samples["is_blank"], list(DESIGN_COLUMNS)].fillna("")


def make_plan(sheets: list[Rows], designs: list[DesignSheet], limits: InputLimits) -> Plan:
    parts = [samples_of(rows, limits).assign(sheet=number) for number, rows in enumerate(sheets)]
    samples = pd.concat(parts, ignore_index=True)
    real, notes = samples[~samples["is_blank"]].copy(), []
    named = pd.Series(not designs, real.index)
    for design in designs:
        given = apply_design(real, design)
        real.loc[given.index, list(given)] = given
        named[given.index] = True
    real.loc[~named, "temperature"] = ""
    unknown = real[list(FIELDS)].isna()
    real = with_guesses(real)
    guessed = unknown & real[list(FIELDS)].fillna("").ne("")
    real["replicate"] = real["replicate"].str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    for field in ("condition", "replicate"):
        real[field], merged = merge_spellings(real[field], field)
        notes += merged
    if fields := _guessed_fields(real, guessed):
        notes.append(f"The {listed(fields)} were guessed from names: {_in_brief(real)}.")
    if len(unused := real[real["temperature"] == ""]):
        names = listed(map(quoted, unused["run"].where(unused["is_stated"], unused["column"])))
        notes.append(
            f"Left out for having no temperature, {counted(len(unused), 'column')}: {names}."
        )
    samples[list(FIELDS)] = real[list(FIELDS)].reindex(samples.index, fill_value="")
    return Plan(samples, guessed, notes)


def _guessed_fields(samples: pd.DataFrame, guessed: pd.DataFrame) -> list[str]:
    """A field with one label for all samples leaves nothing to get wrong."""
    used = samples[samples["temperature"] != ""]
    return [f"{field}s" for field in FIELDS if guessed[field].any() and used[field].nunique() > 1]


def _in_brief(samples: pd.DataFrame) -> str:
    counts = samples[samples["temperature"] != ""].groupby("condition")["replicate"].nunique()
    return listed(f"{name} with {counted(count, 'replicate')}" for name, count in counts.items())


def check_plan(samples: pd.DataFrame, limits: InputLimits) -> None:
    used = samples[samples["temperature"] != ""]
    files = listed(samples["file"].unique(), 3)
    unknown = used[used["temperature"].isna()]
    if len(unknown) or used.empty:
        lacking = unknown if len(unknown) else samples
        raise InputError(
            f"{listed(lacking['file'].unique(), 2)}: there is no column named temperature, and the "
            f"names of columns such as {quoted(lacking['column'].iloc[0])} hold none. Enter the "
            f"temperatures under Design, or give a design file (--design). {SUPPORTED}"
        )
    for field in ("condition", "replicate"):
        for _, sample in used[used[field] == ""].head(1).iterrows():
            raise InputError(f"The design gives {describe(sample)} a temperature but no {field}.")
    degrees = sorted(map(float, used["temperature"].unique()))
    limits.check("temperatures", len(degrees), files)
    if len(degrees) < 3 or degrees[-1] < _COOLEST_TOP or 0 < degrees[1] < 1:
        shown = listed(f"{each:g}" for each in degrees)
        raise InputError(f"{files}: the temperatures are {shown} °C, no melting range. {SUPPORTED}")
    _check_distinct(used)


def _check_distinct(samples: pd.DataFrame) -> None:
    """Runs may be fractions of one sample, and rows that state their own are checked one by one."""
    may_share = samples["has_runs"] | samples["is_stated"]
    samples = samples.assign(part=(samples["file"] + samples["run"]).where(may_share, ""))
    key = [*FIELDS, "part"]
    clashes = samples[samples.duplicated(key, keep=False)].drop_duplicates([*key, "file", "column"])
    for _, same in clashes[clashes.duplicated(key, keep=False)].groupby(key, sort=False):
        first = same.iloc[0]
        raise InputError(
            f"{listed(describe(sample) for _, sample in same.iterrows())} have the same condition, "
            f"replicate and temperature ({first['condition']}, {first['replicate']}, "
            f"{first['temperature']} °C). Change one in the design, or empty its temperature."
        )


def with_run_reversed(design: pd.DataFrame, samples: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Among these samples of one run, the hottest takes the coldest's temperature, and so on."""
    degrees = sorted((temperature for _, _, temperature in samples), key=float)
    own = pd.MultiIndex.from_frame(design[list(FIELDS)]).isin(list(map(tuple, samples)))
    turned = design["temperature"].map(dict(zip(degrees, reversed(degrees), strict=True)))
    return design.assign(temperature=design["temperature"].mask(own, turned))
