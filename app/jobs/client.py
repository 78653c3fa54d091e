"""The queue as pages use it, from a request or a background callback."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from flask import current_app

from meltscope.app.jobs.background import abandoned
from meltscope.app.jobs.cost import cost_of_fit
from meltscope.app.jobs.queue import Queue
from meltscope.app.jobs.status import Status
from meltscope.app.store.analysis import Analysis, Job, Task
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.workspace import current_workspace
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options

_STORED_BYTES_PER_POINT = 60


def submit_fit(
    dataset: Dataset, options: Options, name: str | None = None, *, like: Analysis | None = None
) -> Analysis:
    """`like` fits the experiment of that run, even if the design has changed since."""
    points, allowed = dataset.summary.get("points", 0), current_workspace().limits.job_cost
    if allowed is not None and cost_of_fit(points, options) > allowed:
        raise InputError("This fit is too large for the demo. Use fewer IDs or null samples.")
    _check_room(points * _STORED_BYTES_PER_POINT)
    analysis = dataset.new_analysis(options, name, like)
    _queue().add(analysis)
    return analysis


def submit_task(dataset: Dataset, function: Callable[..., Any], **arguments: Any) -> Task:
    """Queue `function(experiment, map_batches, **arguments)`, unless it was asked for before.

    The function is defined at the top of a module, and takes and returns JSON values.
    """
    if task := find_task(dataset, function, **arguments):
        retry(task)
        return task
    _check_room(0)
    task = dataset.new_task(function, arguments)
    _queue().add(task)
    return task


def find_task(dataset: Dataset, function: Callable[..., Any], **arguments: Any) -> Task | None:
    path = dataset.path / "tasks" / dataset.task_id(function, arguments)
    return Task(path) if path.exists() else None


def retry(job: Job) -> None:
    """Put a failed or cancelled job at the end of the line."""
    if status(job).state in ("failed", "cancelled"):
        _check_room(0)
        job.update(state="queued", error=None, submitted=time.time())
        _queue().add(job)


def status(job: Job) -> Status:
    return _queue().status(job)


def cancel(job: Job) -> None:
    _queue().cancel(job)


def follow(job: Job, seconds: float = 0.2) -> Iterator[Status]:
    """Yield the status until the job has finished or the page that was following it has gone."""
    while True:
        now = status(job)
        yield now
        if now.finished or abandoned():
            return
        time.sleep(seconds)


def _queue() -> Queue:
    queue: Queue = current_app.extensions["queue"]
    return queue


def _check_room(size: int) -> None:
    workspace = current_workspace()
    own = sum(job.path.is_relative_to(workspace.path) for job in _queue().jobs())
    if own >= workspace.limits.waiting_jobs:
        raise InputError(f"{own} of your jobs are unfinished. Wait for one, or cancel one.")
    workspace.check_room(size)
