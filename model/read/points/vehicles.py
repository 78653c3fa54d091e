"""Give each dose series its own vehicle."""

from dataclasses import replace

import pandas as pd

from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import listed
from meltscope.model.core.vehicles import shared_vehicles, with_shared_vehicles


def with_vehicles(experiment: Experiment) -> Experiment:
    """Several vehicles that serve one series are averaged."""
    samples, points = experiment.samples, experiment.measurements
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


def _on_unused(vehicles: pd.DataFrame) -> list[str]:
    why = "Left out as a vehicle that no dose series in its plex needs"
    return [f"{why}: {listed(vehicles['condition'])}."] if len(vehicles) else []
