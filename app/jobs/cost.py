"""A rough size for a job, in measured points fitted once."""

from meltscope.app.jobs.tasks import CHANCE
from meltscope.app.store.analysis import Analysis, Job
from meltscope.model.compute.workers import cost_of_fit

# Tasks fit several models to a sample of IDs, so their cost stops growing with the data.
_TASK_POINTS = 20_000
_TASK_FITS = 6


def cost_of(job: Job) -> int:
    points = job.record.points
    if isinstance(job, Analysis):
        return cost_of_fit(points, job.options)
    if job.name == CHANCE and job.analysis:
        return cost_of_fit(points, job.analysis.options)
    return _TASK_FITS * min(points, _TASK_POINTS)
