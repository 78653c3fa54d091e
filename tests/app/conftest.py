"""Workspaces, and the web application without a socket."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.jobs.queue import Queue
from meltscope.app.server.access import Access
from meltscope.app.store.workspace import Workspace
from meltscope.model import api
from meltscope.model.compute.workers import Compute
from tests.app.jobs.chores import CHORES

# Names that would trouble a spreadsheet, a browser or a typesetter.
AWKWARD = ["=1+1", "SEPT2", "</script><img src=x>", "$\\frac$ & <b>"]


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def stored(workspace):
    """One data set: six simulated proteins, a finished analysis and a waiting one."""
    source = Path(__file__).parent / "store" / "workspaces" / "format-1"
    shutil.copytree(source, workspace.path, dirs_exist_ok=True)
    return workspace.datasets()[0]


@pytest.fixture
def queue():
    with closing(Queue(Compute(workers=2), tasks=CHORES)) as queue:
        yield queue


@pytest.fixture
def make_app(workspace, queue):
    from meltscope.app.server.application import create_app

    return lambda access=None, visitors=None: create_app(
        workspace.path, queue, access or Access(exempt=lambda: True), visitors
    )


@pytest.fixture
def client(make_app):
    return make_app().test_client()


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def uploaded():
    """The awkward names are those of shifted proteins, so that they are listed as hits."""
    made = api.simulate(100, shifted=0.2, shift=6, noise=0.03, jitter=0.2, outliers=0.02)
    names = dict(zip(made.truth["id"], AWKWARD, strict=False))
    return made.table.assign(protein=made.table["protein"].astype(str).replace(names))


@pytest.fixture(scope="session")
def finished(uploaded):
    experiment = api.read(uploaded)
    result = api.fit(experiment, null_samples=2)
    return FinishedAnalysis(
        experiment, result, "meltscope fit table.csv --out results", "Trial", True
    )
