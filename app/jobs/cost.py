"""A rough size for a job, in measured points fitted once."""

from meltscope.app.store.analysis import Analysis, Job
from meltscope.model.core.options import Options

# The moderated null makes the same number of draws for any number of IDs.
_MODERATED_NULL_SAMPLE = 20_000
# Tasks fit several models to a sample of IDs, so their cost stops growing with the data.
_TASK_POINTS = 20_000
_TASK_FITS = 6


def cost_of_fit(points: int, options: Options) -> int:
    if options.method == "moderated" and options.is_tested:
        return 2 * points + _MODERATED_NULL_SAMPLE * options.usual_null_samples
    return points * (1 + options.usual_null_samples)


def cost_of(job: Job) -> int:
    points = job.record.points
    if isinstance(job, Analysis):
        return cost_of_fit(points, job.options)
    return _TASK_FITS * min(points, _TASK_POINTS)
