"""The queue as pages use it, from a request or a background callback."""

import time
from collections.abc import Iterator
from typing import Any

from flask import current_app

from meltscope.app.jobs.background import abandoned
from meltscope.app.jobs.queue import Queue
from meltscope.app.jobs.status import Status
from meltscope.app.jobs.tasks import gives_way
from meltscope.app.store.analysis import Analysis, Job, Task
from meltscope.app.store.dataset import Dataset
from meltscope.app.store.workspace import current_workspace
from meltscope.model.compute.fingerprint import FINGERPRINT
from meltscope.model.compute.workers import cost_of_fit
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options

_STORED_BYTES_PER_POINT = 60


def submit_fit(
    dataset: Dataset,
    options: Options,
    name: str | None = None,
    *,
    like: Analysis | None = None,
    key: str | None = None,
    detail: str = "",
) -> Analysis:
    """`like` fits the experiment of that analysis, even if the design has changed since.

    A page draws one `key` when it is laid out, so that a double click or a retry fits only once.
    """
    points, allowed = dataset.summary.points, current_workspace().limits.job_cost
    if allowed is not None and cost_of_fit(points, options) > allowed:
        raise InputError("This fit is too large for the demo. Use fewer proteins or null samples.")
    _check_room(points * _STORED_BYTES_PER_POINT)
    analysis = dataset.new_analysis(options, name, like, key, detail)
    _queue().add(analysis)
    return analysis


def submit_task(owner: Dataset | Analysis, name: str, **arguments: Any) -> Task:
    """Queue one of `tasks.TASKS`, unless today's method has answered the same question."""
    if task := find_task(owner, name, **arguments):
        retry(task)
        return task
    _check_room(0)
    task = owner.new_task(name, arguments)
    _queue().add(task)
    return task


def find_task(owner: Dataset | Analysis, name: str, **arguments: Any) -> Task | None:
    return owner.find_task(name, arguments)


def is_outdated(task: Task) -> bool:
    """Whether its output comes from another version of the method. Show it, but say so."""
    return task.record.fingerprint != FINGERPRINT and task.output is not None


def retry(job: Job) -> None:
    """Put a failed or cancelled job, or a task without a current output, at the end of the line."""
    state = status(job).state
    unanswered = isinstance(job, Task) and (job.output is None or is_outdated(job))
    if state in ("failed", "cancelled") or (state == "done" and unanswered):
        _check_room(0)
        _queue().add_again(job)


def resume(dataset: Dataset) -> None:
    """After a repair: take up its unfinished jobs, which the queue could not see before."""
    for job in dataset.jobs():
        _queue().add(job)


def status(job: Job) -> Status:
    return _queue().status(job)


def cancel(job: Job) -> None:
    _queue().cancel(job)


def unfinished() -> dict[Job, Status]:
    """This workspace's jobs, in order. The line holds a deleted one a moment longer."""
    folder = current_workspace().path
    own = (job for job in _queue().jobs() if job.path.is_relative_to(folder))
    return {job: status(job) for job in own if job.path.exists()}


def follow(seconds: float = 0.2) -> Iterator[dict[Job, Status]]:
    """Yield the status of each job seen unfinished, until the page that follows them has gone."""
    statuses: dict[Job, Status] = {}
    while not abandoned():
        statuses = {job: status(job) for job in statuses if job.path.exists()} | unfinished()
        yield statuses
        time.sleep(seconds)


def _queue() -> Queue:
    queue: Queue = current_app.extensions["queue"]
    return queue


def _check_room(size: int) -> None:
    workspace = current_workspace()
    own = sum(not gives_way(job) for job in unfinished())
    if own >= workspace.limits.waiting_jobs:
        raise InputError(f"{own} of your jobs are unfinished. Wait for one, or cancel one.")
    workspace.check_room(size)
