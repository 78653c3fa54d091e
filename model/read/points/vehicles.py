"""Give each dose series its own vehicle."""

from dataclasses import replace

import pandas as pd

from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import listed
from meltscope.model.core.vehicles import shared_vehicles, with_shared_vehicles

_NEAR_ONE = 1.25
_ROUNDING = 0.005
_NEARLY_ALL = 0.9


def with_vehicles(experiment: Experiment) -> Experiment:
    """Several vehicles that serve one series are averaged."""
    samples, points = experiment.samples, experiment.measurements
    if (samples["dose"] > 0).all():
        return _with_implied_vehicles(experiment)
    shared = shared_vehicles(samples)
    if shared.empty and (samples.groupby("condition")["dose"].max() > 0).all():
        return experiment
    labels = points.dtypes[["condition", "replicate"]].to_dict()
    keys = ["id", *experiment.levels, "temperature", "dose"]
    table = with_shared_vehicles(points, samples).astype(labels)
    table = table.groupby(keys, observed=True, dropna=False).mean().reset_index()
    table = table.assign(**{name: table[name].cat.remove_unused_categories() for name in labels})
    notes = [
        f"{listed(own['vehicle_condition'])} is the vehicle of {compound}."
        for compound, own in shared.groupby("condition")
    ]
    unused = samples[~samples["condition"].isin([*table["condition"].cat.categories])]
    unused = unused[~unused["condition"].isin(shared["vehicle_condition"])]
    notes += _on_unused(unused)
    return replace(experiment, measurements=table, notes=(*experiment.notes, *notes))


def _with_implied_vehicles(experiment: Experiment) -> Experiment:
    """Ratios that are neither to one of the doses nor to their mean are to the vehicle."""
    points, keys = experiment.measurements, ["id", *experiment.levels, "temperature"]
    series = points.groupby(keys, observed=True, dropna=False)["value"]
    centres = series.agg(["mean", "median"])
    has_reference = ((centres - 1).abs() < _ROUNDING).mean().max() > _NEARLY_ALL
    has_reference |= (points["value"] == 1).groupby(points["dose"]).mean().max() > _NEARLY_ALL
    if has_reference or not 1 / _NEAR_ONE < points["value"].median() < _NEAR_ONE:
        return experiment
    vehicles = points.drop_duplicates(keys).assign(dose=0.0, value=1.0)
    table = pd.concat([vehicles, points]).sort_values([*keys, "dose"], ignore_index=True)
    note = "The values are ratios, so they were taken as ratios to the vehicle, which is 1."
    return replace(experiment, measurements=table, notes=(*experiment.notes, note))


def _on_unused(vehicles: pd.DataFrame) -> list[str]:
    why = "Left out as a vehicle that no dose series in its plex needs"
    return [f"{why}: {listed(vehicles['condition'])}."] if len(vehicles) else []
