"""How much a workspace accepts."""

from dataclasses import dataclass

from meltscope.model.read.files.limits import LIMITS, InputLimits

MB = 1_000_000
SPARE_DISK = 50 * MB
MOST_VISITORS = 500
VISITOR_SECONDS = 12 * 3600  # A visitor's workspace lasts this long after their last request.


@dataclass(frozen=True, kw_only=True)
class Limits:
    upload_bytes: int  # All files of one data set together.
    archive_bytes: int  # An exported data set with its analyses, unpacked.
    files: int
    datasets: int
    waiting_jobs: int
    reading: InputLimits = LIMITS
    stored_bytes: int | None = None
    job_cost: int | None = None  # See jobs.cost.
    may_fetch: bool = True  # Annotation, from UniProt.


LAB = Limits(
    upload_bytes=2000 * MB, archive_bytes=4000 * MB, files=500, datasets=10_000, waiting_jobs=1000
)
VISITOR = Limits(
    upload_bytes=25 * MB,
    archive_bytes=50 * MB,
    files=20,
    datasets=10,
    waiting_jobs=2,
    reading=InputLimits(
        unpacked_bytes=100 * MB, workbook_bytes=100 * MB, rows=1_000_000, values=3_000_000
    ),
    stored_bytes=150 * MB,
    job_cost=3_000_000,
    may_fetch=False,
)


def in_words(size: int) -> str:
    return f"{size / MB:,.0f} MB"
