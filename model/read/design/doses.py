"""The samples' doses: where they come from, their unit, and whether they are a series."""

import re

import pandas as pd

from meltscope.model.core.conditions import CONTROL_WORDS
from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.read.columns.doses import (
    FEWEST_DOSES,
    MICROMOLAR,
    VEHICLE,
    doses_in,
    in_micromolar,
    number_of,
)
from meltscope.model.read.columns.temperatures import BRIDGE_NAME
from meltscope.model.read.design.guess import ONE_CONDITION, TOKEN, shared_words
from meltscope.model.read.design.samples import FIELDS, has_degrees, spans_a_range
from meltscope.model.read.questions import Question

ONE_COMPOUND = "compound"
_NO_COMPOUND = re.compile("proteins?|peptides?|psms?|report|sample|merged|results|.", re.IGNORECASE)
_HIGHEST_MOLAR = 0.01  # No series ends at 10 nM, but one may at 10 mM.


def with_doses(samples: pd.DataFrame, is_asked_for: bool) -> pd.DataFrame | None:
    """As if the assay were a dose series; None without doses. Names lose the dose that they hold.

    A sample without a dose is no point, and one with a dose needs no temperature.
    """
    are_stated = samples["dose"].fillna("").ne("").any()
    found = _as_stated(samples) if are_stated else _from_names(samples, is_asked_for)
    if found is None:
        return None
    degrees, has_dose = found["temperature"], found["dose"] != ""
    if not has_degrees(found[has_dose]).any():
        degrees = degrees.mask(has_dose, NO_TEMPERATURE)
    is_bridge = (degrees == BRIDGE) | found["label"].map(BRIDGE_NAME.search).notna()
    return found.assign(
        temperature=degrees.where(has_dose, is_bridge.map({True: BRIDGE, False: ""}))
    )


def _as_stated(samples: pd.DataFrame) -> pd.DataFrame:
    names = samples["condition"].fillna(samples["label"]).str.casefold()
    is_vehicle = names.map(CONTROL_WORDS.search).notna() & (samples["temperature"] != "")
    doses = samples["dose"].fillna("")
    samples = samples.assign(dose=doses.mask((doses == "") & is_vehicle, VEHICLE))
    for column in ("condition", "hint", "label", "origin"):
        found = _split(samples[column].fillna(""), bare=True)
        if found and _go_together(found[0], samples["dose"]):
            samples = _with_rests(samples, column, found[1])
    return samples


def _go_together(named: pd.Series, stated: pd.Series) -> bool:
    pairs = pd.concat([named, stated], axis=1)[stated != ""].drop_duplicates()
    return len(pairs) > 1 and bool((pairs.nunique() == len(pairs)).all())


def _from_names(samples: pd.DataFrame, is_asked_for: bool) -> pd.DataFrame | None:
    """Over a range of temperatures, bare numbers are more likely times."""
    bare = is_asked_for or not spans_a_range(samples)
    for column in ("condition", "hint", "label", "origin"):
        found = _split(samples[column].fillna(""), bare)
        if found and len(set(found[0]) - {""}) > 1:
            doses = found[0].mask(samples["is_unnamed"], "")
            samples = samples.assign(dose=doses, dose_is_named=True)
            return _as_stated(_with_rests(samples, column, found[1]))
    return None


def _split(names: pd.Series, bare: bool) -> tuple[pd.Series, pd.Series] | None:
    distinct = list(names.unique())
    found = doses_in(distinct, bare)
    if found is None:
        return None
    doses, rests = (dict(zip(distinct, each, strict=True)) for each in zip(*found, strict=True))
    return names.map(doses).astype("str"), names.map(rests).astype("str")


def _with_rests(samples: pd.DataFrame, column: str, rests: pd.Series) -> pd.DataFrame:
    if column == "condition":
        rests = rests.map(lambda rest: "_".join(TOKEN.findall(rest)) or ONE_COMPOUND)
        rests = rests.where(samples["condition"].notna()).astype("str")
    return samples.assign(**{column: rests})


def is_series(samples: pd.DataFrame) -> bool:
    """Over a range of temperatures, three doses and their vehicle are still melting curves."""
    treated = samples[~samples["dose"].isin(["", VEHICLE])]
    counts = treated.groupby("condition")["dose"].nunique()
    return bool(counts.max() >= FEWEST_DOSES + spans_a_range(samples)) if len(counts) else False


def with_compound_named(samples: pd.DataFrame) -> pd.DataFrame:
    """A lone compound is called by the word that all of its names have, if there is just one."""
    own = samples[samples["condition"] == ONE_CONDITION]
    if own.empty:
        return samples
    columns = ["hint", "label", *["origin"] * (own["file"].nunique() > 1)]
    shared = (shared_words(list(own[column].unique())) for column in columns)
    words = ([word for word in each if not _NO_COMPOUND.fullmatch(word)] for each in shared)
    name = next((each[0] for each in words if len(each) == 1), ONE_COMPOUND)
    return samples.assign(condition=samples["condition"].replace(ONE_CONDITION, name))


def with_repeated_vehicles(samples: pd.DataFrame) -> pd.DataFrame:
    """A series may have several columns of vehicle. They are averaged."""
    vehicles = samples[(samples["dose"] == VEHICLE) & (samples["technical_replicate"] == "")]
    same = vehicles.groupby([*FIELDS, "file", "run"], dropna=False)
    numbers = (same.cumcount() + 1)[same["dose"].transform("size") > 1].astype("str")
    return samples.assign(technical_replicate=numbers.combine_first(samples["technical_replicate"]))


def with_doses_as_conditions(samples: pd.DataFrame) -> pd.DataFrame:
    """For an assay without doses: a condition that has several becomes one for each."""
    doses = samples["dose"].fillna("")
    is_split = doses.mask(doses == "").groupby(samples["condition"]).transform("nunique") > 1
    labels = doses.str.replace("uM", "µM")
    named = (samples["condition"] + " " + labels).mask(
        samples["condition"] == ONE_CONDITION, labels
    )
    return samples.assign(condition=samples["condition"].mask(is_split, named), dose="")


def settle_unit(samples: pd.DataFrame, unit: str) -> tuple[pd.Series, list[str], list[Question]]:
    """The doses in µM, a note if their unit was not given, and a question if it is in doubt."""
    bare = [number_of(d) for d in set(samples["dose"]) - {"", VEHICLE} if " " not in d]
    notes, questions = [], []
    if unit == "auto" and bare:
        unit = "M" if max(bare) <= _HIGHEST_MOLAR else "uM"
        found = f"The doses, {min(bare):g} to {max(bare):g}, have no unit"
        guess = unit.replace("u", "µ")
        if unit == "M" or samples["dose_is_named"].any():
            text = f"{found}. The guess is {guess}. Set Dose unit (--dose-unit) to say which."
            questions = [Question("dose unit", text, unit, tuple(MICROMOLAR))]
        else:
            notes = [f"{found}, and were taken as µM. Dose unit (--dose-unit) changes that."]
    doses = {dose: in_micromolar(dose, unit.replace("auto", "uM")) for dose in set(samples["dose"])}
    return samples["dose"].map(doses).astype("str"), notes, questions
