"""Tasks that tests can hold, release and break through files in a folder."""

import errno
import os
import signal
from pathlib import Path

import numpy as np

from meltscope.app.jobs.tasks import TASKS
from meltscope.app.store import storage
from meltscope.model.compute.batches import Work
from meltscope.model.core.errors import InputError
from tests.app.running import wait_until


def squares(task, map_batches, folder, count=4):
    outputs = Work(map_batches).map(
        "Squaring", square, [(folder, number) for number in range(count)]
    )
    return {"squares": [int(output["square"]) for output in outputs]}


def square(batch):
    """Notes who ran it, then waits while the folder holds a file named hold-NUMBER."""
    folder, number = Path(batch[0]), batch[1]
    (folder / f"ran-{number}-{os.getpid()}").touch()
    wait_until(lambda: not (folder / f"hold-{number}").exists())
    return {"square": np.array(number**2)}


def runners(folder, number):
    """The processes that have started on this batch."""
    return [int(path.name.split("-")[2]) for path in folder.glob(f"ran-{number}-*")]


def chance(task, map_batches, **held):
    return (squares if held else TASKS["chance"])(task, map_batches, **held)


def fail(task, map_batches, how):
    if how == "input":
        raise InputError("Name the control.")
    if how == "disk":
        with storage.explaining_full_disk():
            raise OSError(errno.ENOSPC, "No space left on device")
    if how == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    return 1 / 0


def count_fits(task, map_batches):
    fits = task.analysis.result.fits
    return {"points": len(task.experiment.measurements), "ids": fits[["id", "curves"]]}


CHORES = {**TASKS, "squares": squares, "chance": chance, "fail": fail, "count fits": count_fits}
