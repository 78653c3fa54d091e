"""What a design must be for curves to be fitted."""

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import is_point
from meltscope.model.core.names import listed, quoted
from meltscope.model.read.columns.temperatures import SUPPORTED
from meltscope.model.read.design.plan import Plan
from meltscope.model.read.design.samples import FIELDS, describe
from meltscope.model.read.files.limits import InputLimits

_COOLEST_TOP = 30  # A series that ends below this many °C is one of doses.


def check_plan(plan: Plan, advice: str, limits: InputLimits) -> None:
    """`advice` is the source's, for samples that are not found."""
    if plan.unmatched:
        raise InputError(f"{plan.unmatched} {advice}".strip())
    samples = plan.samples
    used = samples[is_point(samples)]
    unknown = used[used["temperature"].isna()]
    if len(unknown) or used.empty:
        lacking = unknown if len(unknown) else samples
        raise InputError(
            f"{listed(lacking['file'].unique(), 2)}: there is no column named temperature, and the "
            f"names of columns such as {quoted(lacking['column'].iloc[0])} hold none. Enter the "
            f"temperatures under Design, or give a design file (--design). {advice or SUPPORTED}"
        )
    for field in ("condition", "replicate"):
        for _, sample in used[used[field] == ""].head(1).iterrows():
            raise InputError(f"The design gives {describe(sample)} a temperature but no {field}.")
    _check_range(used, limits)
    _check_distinct(used)
    if not plan.questions:
        _check_curves(used)


def _check_range(samples: pd.DataFrame, limits: InputLimits) -> None:
    files = listed(samples["file"].unique(), 3)
    degrees = sorted(map(float, samples["temperature"].unique()))
    limits.check("temperatures", len(degrees), files)
    if len(degrees) < 3 or degrees[-1] < _COOLEST_TOP or 0 < degrees[1] < 1:
        shown = listed(f"{each:g}" for each in degrees)
        raise InputError(f"{files}: the temperatures are {shown} °C, no melting range. {SUPPORTED}")


def _check_distinct(samples: pd.DataFrame) -> None:
    """Runs may be fractions of one sample, and rows that state their own are checked one by one."""
    may_share = samples["has_runs"] | samples["is_stated"]
    samples = samples.assign(part=(samples["file"] + samples["run"]).where(may_share, ""))
    key = [*FIELDS, "technical_replicate", "part"]
    clashes = samples[samples.duplicated(key, keep=False)].drop_duplicates([*key, "file", "column"])
    for _, same in clashes[clashes.duplicated(key, keep=False)].groupby(key, sort=False):
        first = same.iloc[0]
        raise InputError(
            f"{listed(describe(sample) for _, sample in same.iterrows())} have the same condition, "
            f"replicate and temperature ({first['condition']}, {first['replicate']}, "
            f"{first['temperature']} °C). Change one in the design, empty its temperature, or "
            "number them as technical replicates."
        )


def _check_curves(samples: pd.DataFrame) -> None:
    """Annotations for other tools often give each sample a condition or replicate of its own."""
    for fields in (["condition"], ["condition", "replicate"]):
        if samples.groupby(fields)["temperature"].nunique().max() == 1:
            raise InputError(
                f"Each {fields[-1]}, such as {quoted(samples[fields[-1]].iloc[0])}, has only one "
                f"temperature. Give all samples of a melting curve the same {fields[-1]}."
            )
