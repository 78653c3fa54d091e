"""How much a workspace accepts."""

from dataclasses import dataclass

MB = 1_000_000
SPARE_DISK = 50 * MB


@dataclass(frozen=True, kw_only=True)
class Limits:
    upload_bytes: int  # All files of one data set together.
    files: int
    datasets: int
    waiting_jobs: int
    stored_bytes: int | None = None
    job_cost: int | None = None  # See jobs.cost.


LAB = Limits(upload_bytes=2000 * MB, files=500, datasets=10_000, waiting_jobs=1000)
VISITOR = Limits(
    upload_bytes=25 * MB,
    files=20,
    datasets=5,
    waiting_jobs=2,
    stored_bytes=150 * MB,
    job_cost=3_000_000,
)


def in_words(size: int) -> str:
    return f"{size / MB:,.0f} MB"
