"""Random sequences of what a user does to a design, against a plain model of which one holds."""

import io
import random
from dataclasses import dataclass, field

import pytest

from meltscope.app.pages.design.edited import Edited
from meltscope.app.store import archive
from meltscope.app.store.edits import Cell, Revision, row_keys
from meltscope.app.store.workspace import Workspace
from meltscope.model.simulate import TEMPERATURES
from tests.app.running import csv_bytes
from tests.model.read import exports
from tests.model.read.exports import BY_CHANNEL, CHANNELS, write

TABLES = {
    f"{run}.csv": csv_bytes(exports.wide(own, "{channel}").reset_index())
    for run, own in exports.runs(exports.truth(12))
}
FIELDS = ("temperature", "left_out")


def sheet(offset):
    return BY_CHANNEL.assign(temperature=BY_CHANNEL["temperature"] + offset)


def degrees(channel, offset):
    return f"{TEMPERATURES[CHANNELS.index(channel)] + offset:g}"


@dataclass
class Model:
    """A sheet is known by what it adds to each temperature. A cell is (file, channel, field)."""

    tables: set = field(default_factory=lambda: set(TABLES))
    sheet_name: str = "sheet.csv"
    offset: float = 0
    is_sheet_new: bool = False
    loaded: float | None = None
    entered: dict = field(default_factory=dict)
    confirmed: dict | None = None
    in_use: dict | None = None

    def shown(self):
        cells = {}
        for file in self.tables:
            for channel in CHANNELS:
                offset = self.offset if self.loaded is None else self.loaded
                cells[file, channel, "temperature"] = degrees(channel, offset)
                cells[file, channel, "left_out"] = ""
        kept = self.confirmed or {}
        if self.is_sheet_new or self.loaded is not None:
            kept = {cell: value for cell, value in kept.items() if cell[2] != "temperature"}
        return {cell: (kept | self.entered).get(cell, value) for cell, value in cells.items()}

    def settle(self):
        """Files are read unasked if that puts nothing new in place of a confirmed design."""
        is_edited = self.entered or self.loaded is not None
        if self.in_use is None and not is_edited and self.confirmed in (None, self.shown()):
            self.in_use, self.is_sheet_new = self.shown(), False


class User:
    """Each step is done to the data set as its page does it, and to the model."""

    def __init__(self, workspace, folder, seed):
        self.workspace, self.folder, self.random = workspace, folder, random.Random(seed)
        self.dataset, self.model = workspace.create_dataset("Simulated"), Model()
        for name, content in TABLES.items():
            self.dataset.add_file(name, io.BytesIO(content))
        self._add("sheet.csv", csv_bytes(sheet(0)))

    def _add(self, name, content):
        self.dataset.await_files([name])
        self.dataset.add_file(name, io.BytesIO(content))
        self.model.in_use = None
        self._settle()

    def _settle(self):
        self.dataset.read_unless_edited()
        self.model.settle()

    def _other_offset(self):
        return self.random.choice([each for each in (0, 0.1, 0.2) if each != self.model.offset])

    def enter(self):
        edited = Edited.of(self.dataset)
        file, channel, run = self.random.choice(row_keys(edited.design))
        name = self.random.choice(FIELDS)
        value = degrees(channel, 0.5) if name == "temperature" else "yes"
        edits = edited.changed([Cell(file, channel, run, name, value)], {}).edits
        self.dataset.update(edits=edits, revision=Revision("window", 1))
        self.model.entered[file, channel, name] = value

    def add_notes(self):
        self._add("notes.pdf", b"%PDF-1.7\n\x00\xff")

    def add_or_remove_table(self):
        name = self.random.choice(["DMSO_2.csv", "drug_2.csv"])
        self.model.tables ^= {name}
        if name in self.model.tables:
            return self._add(name, TABLES[name])
        self.dataset.remove_file(name)
        self.model.in_use = None
        return self._settle()

    def replace_sheet(self):
        self.model.offset, self.model.is_sheet_new = self._other_offset(), True
        self._add(self.model.sheet_name, csv_bytes(sheet(self.model.offset)))

    def choose_between_sheets(self):
        model, offset = self.model, self._other_offset()
        name = "sheet.csv" if model.sheet_name != "sheet.csv" else "sheet (1).csv"
        self.dataset.add_file(name, io.BytesIO(csv_bytes(sheet(offset))))
        self.dataset.read_unless_edited()
        assert not self.dataset.ready
        assert bool(Edited.of(self.dataset).proposal.rivals) == (model.loaded is None)
        if self.random.random() < 0.7:
            name, model.sheet_name = model.sheet_name, name
            model.offset, model.is_sheet_new = offset, True
        self.dataset.remove_file(name)
        model.in_use = None
        self._settle()

    def load_or_unload(self):
        if self.model.loaded is None:
            self.model.loaded = 0.3
            self.dataset.take_design_file("own.csv", *write(self.folder, {"own.csv": sheet(0.3)}))
        else:
            self.model.loaded = None
            self.dataset.remove_design_file()
            self._settle()

    def confirm(self):
        self.dataset.confirm(*Edited.of(self.dataset).to_confirm())
        self.model.confirmed = self.model.in_use = self.model.shown()
        self.model.entered, self.model.loaded, self.model.is_sheet_new = {}, None, False

    def discard(self):
        self.dataset.discard_edits()
        self.model.entered, self.model.loaded, self.model.is_sheet_new = {}, None, False
        self._settle()

    def export(self):
        packed = io.BytesIO(b"".join(archive.exported(self.dataset)))
        self.dataset = archive.imported(self.workspace, packed)

    def reload(self):
        self.dataset = Workspace(self.workspace.path).dataset(self.dataset.id)


STEPS = [name for name in vars(User) if not name.startswith("_")] + ["enter", "confirm"]


def cells_of(design):
    rows = design.to_dict("records")
    return {(row["file"], row["column"], name): row[name] for row in rows for name in FIELDS}


def follow(user, steps):
    for number, step in enumerate(steps, start=1):
        getattr(user, step)()
        dataset, model = user.dataset, user.model
        assert cells_of(Edited.of(dataset).design) == model.shown(), steps[:number]
        in_use = cells_of(dataset.experiment.design) if dataset.ready else None
        assert in_use == model.in_use, steps[:number]


@pytest.mark.parametrize("seed", range(6))
def test_random_steps(workspace, tmp_path, seed):
    user = User(workspace, tmp_path, seed)
    follow(user, user.random.choices(STEPS, k=20))


@pytest.mark.parametrize(
    "steps",
    [
        "enter enter confirm add_notes enter discard",
        "enter confirm add_or_remove_table discard confirm",
        "enter enter confirm replace_sheet export discard",
        "confirm choose_between_sheets confirm",
        "load_or_unload export confirm",
    ],
)
def test_steps_that_could_lose_a_design(workspace, tmp_path, steps):
    follow(User(workspace, tmp_path, 0), steps.split())
