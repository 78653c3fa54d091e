"""A rough size for a job: its measured points times the number of fits to each."""

from meltscope.app.run import Job, Run
from meltscope.model.options import Options

# Tasks look at a sample of IDs, so beyond this their cost does not grow with the data.
_TASK_POINTS = 20_000


def cost_of_fit(points: int, options: Options) -> int:
    return points * (1 + options.null_samples)


def cost_of(job: Job) -> int:
    points: int = job.record["points"]
    if isinstance(job, Run):
        return cost_of_fit(points, job.options)
    return cost_of_fit(min(points, _TASK_POINTS), Options())
