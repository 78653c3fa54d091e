"""The schemas of the JSON records. Each is checked against its annotations as it is read.

The schemas of the two bundles of tables are `Experiment` and `Result` themselves.
"""

import json
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import pandas as pd
from msgspec import Meta

from meltscope.model.core.experiment import Experiment, Material
from meltscope.model.core.options import Options

ID_PATTERN = "[0-9a-f]{24}"
Id = Annotated[str, Meta(pattern=rf"\A{ID_PATTERN}\Z")]
Timestamp = Annotated[float, Meta(ge=0, le=1e10)]  # Seconds since 1970.
JobState = Literal["queued", "done", "failed", "cancelled"]


def new_id() -> str:
    return secrets.token_hex(12)


class Cell(NamedTuple):
    """It names its row by where the values are, which no renaming changes."""

    file: str
    column: str
    run: str
    field: str
    value: str

    @property
    def row(self) -> tuple[str, str, str]:
        return self.file, self.column, self.run


@dataclass(frozen=True)
class Edits:
    """What has been entered in the design editor but not yet confirmed.

    Cells are laid over a design as they were typed, so a faulty one costs none of the others.

    choices: the fields of Reading that are given.
    """

    cells: tuple[Cell, ...] = ()
    choices: dict[str, Any] = field(default_factory=dict)

    def with_cells(self, cells: Iterable[Cell]) -> Self:
        latest = {(cell.row, cell.field): cell for cell in (*self.cells, *cells)}
        return replace(self, cells=tuple(latest.values()))


@dataclass(frozen=True)
class Revision:
    """The latest change to a data set's files or design: its author's `number`th.

    A change that is no entry in an editor has an author of its own, and the number 0.
    """

    author: str = ""
    number: int = 0


@dataclass(frozen=True)
class DesignTable:
    columns: list[str]
    data: list[list[Any]]

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.data):
            raise ValueError("A row of the design does not match its columns.")

    @classmethod
    def of(cls, design: pd.DataFrame | None) -> Self | None:
        if design is None:
            return None
        return cls(**json.loads(design.to_json(orient="split", index=False)))

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.data, columns=self.columns)


@dataclass(frozen=True)
class Summary:
    """The size of an experiment, to show without loading its tables."""

    ids: int = 0
    points: int = 0
    conditions: tuple[str, ...] = ()

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        ids, points = len(experiment.annotations), len(experiment.measurements)
        return cls(ids, points, tuple(experiment.conditions))


@dataclass(frozen=True, kw_only=True)
class Named:
    name: str
    created: Timestamp = field(default_factory=time.time)


@dataclass(frozen=True, kw_only=True)
class Record(Named):
    """Of what rests on files that were read."""

    design: DesignTable | None = None  # None if it was guessed.
    choices: dict[str, Any] = field(default_factory=dict)  # The fields of Reading that were given.
    checksums: dict[str, str] = field(default_factory=dict)  # Of the files read. Since format 3.


@dataclass(frozen=True, kw_only=True)
class DatasetRecord(Record):
    simulated: bool
    name_of_files: str | None = None  # While the name is Meltscope's own choice. Since format 3.
    experiment: Id | None = None  # None until the files have been read.
    problem: str | None = None
    summary: Summary = Summary()
    last_analysis_number: int = 0  # Never falls, so that a default name is not given twice.
    awaited: tuple[str, ...] = ()  # Files whose upload has begun but not ended.
    of_earlier_files: tuple[Id, ...] = ()  # Experiments that today's files would not give again.
    absent_files: tuple[str, ...] = ()  # What a saved result was read from, and does not hold.
    new_files: tuple[str, ...] = ()  # Added or replaced since the design was confirmed.
    simulated_experiments: tuple[Id, ...] = ()  # Read before a demo was given other files.
    are_complexes: dict[str, bool] = field(default_factory=dict)  # Said of files of sets, by name.
    taxon: Annotated[str, Meta(pattern=r"\A[0-9]{1,9}\Z")] | None = None  # As the user gave it.
    material: Material | None = None
    cell_line: str = ""
    edits: Edits | None = None
    revision: Revision = field(default_factory=Revision)

    def was_simulated(self, experiment: str) -> bool:
        """Of any experiment that the data set has had."""
        return self.simulated or experiment in self.simulated_experiments


@dataclass(frozen=True, kw_only=True)
class JobRecord(Record):
    experiment: Id
    files: tuple[str, ...]
    points: int
    state: JobState = "queued"
    submitted: Timestamp = field(default_factory=time.time)
    finished: Timestamp | None = None
    error: str | None = None
    fingerprint: str | None = None  # Of the method that finished the job. Format 1 kept none.


@dataclass(frozen=True, kw_only=True)
class AnalysisRecord(JobRecord):
    options: Options
    submission_key: str | None = None
    command: str | None = None  # The `meltscope fit` that made it, if it was imported from one.


@dataclass(frozen=True, kw_only=True)
class TaskRecord(JobRecord):
    """Its `name` is a key of `jobs.tasks.TASKS`."""

    arguments: dict[str, Any]


@dataclass(frozen=True)
class Membership:
    """A data set in a project.

    analysis: the one that the user chose, if any. compounds: see `projects.members.Member`.
    """

    dataset: Id
    analysis: Id | None = None
    compounds: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProjectRecord(Named):
    """Since format 3."""

    notes: str = ""
    members: tuple[Membership, ...] = ()
    is_demo: bool = False
