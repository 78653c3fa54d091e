"""The samples' doses: where they come from, their unit, and whether they are a series."""

import pandas as pd

from meltscope.model.core.experiment import BRIDGE, NO_TEMPERATURE
from meltscope.model.core.names import stem
from meltscope.model.read.columns.doses import in_micromolar, number_of
from meltscope.model.read.columns.temperatures import BRIDGE_NAME
from meltscope.model.read.design.fill import ONE_CONDITION
from meltscope.model.read.design.samples import FIELDS, has_degrees, spans_a_range
from meltscope.model.read.names.infer import NO_COMPOUND, infer
from meltscope.model.read.names.parts import TOKEN, without
from meltscope.model.read.names.roles import Known, count
from meltscope.model.read.names.steps import FEWEST_DOSES, MICROMOLAR, VEHICLE, is_control
from meltscope.model.read.questions import Question

ONE_COMPOUND = "compound"
_HIGHEST_MOLAR = 0.01  # No series ends at 10 nM, but one may at 10 mM.


def with_doses_of_conditions(samples: pd.DataFrame, assay: str) -> pd.DataFrame:
    """Stated conditions such as Drug_10uM become a compound and a dose, if they are a series."""
    points = samples[samples["condition"].notna() & ~samples["temperature"].isin(["", BRIDGE])]
    names, stated = list(points["condition"].unique()), points["dose"].fillna("")
    if len(names) < 2:
        return samples
    given = {"temperature": [""] * len(names), "replicate": [""] * len(names)}
    is_dosed = assay == "dose" or (stated != "").any()
    known = Known({"label": names}, given, range(len(names)), "dose" if is_dosed else assay)
    roles = infer(known)[0]
    for part in roles.having("dose"):
        names = roles.known.names["label"]
        doses = points["condition"].map(dict(zip(names, roles.steps("dose"), strict=True)))
        compounds = [rest or ONE_COMPOUND for rest in without(part, names)]
        conditions = points["condition"].map(dict(zip(names, compounds, strict=True)))
        split = samples.assign(condition=conditions.combine_first(samples["condition"]))
        if (stated != "").any():
            named, own = list(doses.fillna("")[stated != ""]), list(stated[stated != ""])
            return split if count(named) == count(own) == count(named, own) > 1 else samples
        split = split.assign(dose=doses.astype("str"), dose_is_named=True)
        may_be_dose = part.kind == "dose" or not spans_a_range(samples)
        if is_dosed or (may_be_dose and is_series(split.fillna({"dose": ""}))):
            return split
    return samples


def with_stated_doses(samples: pd.DataFrame) -> pd.DataFrame:
    """Beside samples with a dose, a control without one is the vehicle. Others are no points."""
    doses = samples["dose"].fillna("")
    if (doses == "").all():
        return samples
    names = samples["condition"].fillna(samples["label"])
    is_vehicle = names.map(is_control) & (samples["temperature"] != "")
    doses = doses.mask((doses == "") & is_vehicle, VEHICLE)
    is_bridge = (samples["temperature"] == BRIDGE) | names.map(BRIDGE_NAME.search).notna()
    degrees = samples["temperature"].where(doses != "", is_bridge.map({True: BRIDGE, False: ""}))
    return samples.assign(dose=doses, temperature=degrees)


def as_series(samples: pd.DataFrame) -> pd.DataFrame:
    """A sample without a dose is no point, and one with a dose needs no temperature."""
    doses, degrees = samples["dose"].fillna(""), samples["temperature"]
    if not has_degrees(samples[doses != ""]).any():
        degrees = degrees.mask(doses != "", NO_TEMPERATURE)
    degrees = degrees.where((doses != "") | (degrees == BRIDGE), "")
    conditions = samples["condition"].replace(ONE_CONDITION, _compound_of(samples["file"]))
    return samples.assign(dose=doses, temperature=degrees, condition=conditions)


def _compound_of(files: pd.Series) -> str:
    """A lone compound is called by the word that several files' names share, if there is one."""
    names = [TOKEN.findall(stem(name)) for name in files.unique()]
    shared = set.intersection(*map(set, names)) if len(names) > 1 else set()
    words = [word for word in shared if not (word.isdecimal() or NO_COMPOUND.fullmatch(word))]
    return words[0] if len(words) == 1 else ONE_COMPOUND


def is_series(samples: pd.DataFrame) -> bool:
    """Over a range of temperatures, three doses and their vehicle are still melting curves."""
    treated = samples[~samples["dose"].isin(["", VEHICLE])]
    counts = treated.groupby("condition")["dose"].nunique()
    return bool(counts.max() >= FEWEST_DOSES + spans_a_range(samples)) if len(counts) else False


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
