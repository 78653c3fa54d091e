"""Workspaces, and the web application without a socket."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from meltscope.app.access import Access
from meltscope.app.jobs.queue import Queue
from meltscope.app.jobs.workers import Compute
from meltscope.app.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def stored(workspace):
    """The workspace's one data set: six simulated proteins, a finished run and a waiting one."""
    source = Path(__file__).with_name("stored") / "format-1"
    shutil.copytree(source, workspace.path, dirs_exist_ok=True)
    return workspace.datasets()[0]


@pytest.fixture
def queue():
    with closing(Queue(Compute(workers=2))) as queue:
        yield queue


@pytest.fixture
def make_app(workspace, queue):
    from meltscope.app.server import create_app

    return lambda access=None, visitors=None: create_app(
        workspace.path, queue, access or Access(), visitors
    )


@pytest.fixture
def client(make_app):
    return make_app().test_client()
