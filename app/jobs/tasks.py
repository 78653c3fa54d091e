"""The tasks that the queue can do, by the names under which they are stored.

A task is `function(task, map_batches, **arguments)`. It takes JSON values, finds its data in
`task.experiment` or `task.analysis`, and returns a dictionary of tables and JSON values.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from meltscope.app.store.analysis import Task
from meltscope.model.compute.batches import MapBatches
from meltscope.model.core.options import Options

TaskFunctions = Mapping[str, Callable[..., dict[str, Any]]]


def advice(task: Task, map_batches: MapBatches, options: dict[str, Any]) -> dict[str, Any]:
    from meltscope.model.explore.advice import advise  # It imports torch.

    return asdict(advise(task.experiment, Options(**options), map_batches=map_batches))


TASKS: TaskFunctions = {"advice": advice}
