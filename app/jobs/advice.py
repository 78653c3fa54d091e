"""The advice on the model as a task for the queue, which takes and returns JSON values."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from meltscope.model.compute.batches import MapBatches
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options


def advice(experiment: Experiment, map_batches: MapBatches, options: dict[str, Any]) -> dict:
    from meltscope.model.explore.advice import advise  # It imports torch.

    found = asdict(advise(experiment, Options(**options), map_batches=map_batches))
    return {
        name: value.to_dict("records") if isinstance(value, pd.DataFrame) else value
        for name, value in found.items()
    }
