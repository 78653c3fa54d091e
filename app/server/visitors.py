"""Under --demo each browser has a workspace of its own, which starts as a copy of an example."""

import os
import shutil
import threading
import time
from pathlib import Path

from flask import Response, abort, after_this_request, request

from meltscope.app.jobs.queue import Queue
from meltscope.app.jobs.tasks import CHANCE
from meltscope.app.server.access import Access
from meltscope.app.store import storage
from meltscope.app.store.analysis import Job
from meltscope.app.store.damage import damaged_analyses, damaged_datasets
from meltscope.app.store.limits import MOST_VISITORS, VISITOR, VISITOR_SECONDS
from meltscope.app.store.workspace import Workspace
from meltscope.model.compute.fingerprint import FINGERPRINT
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options

_COOKIE = "meltscope-visitor"


class Visitors:
    def __init__(self, data_dir: Path, access: Access) -> None:
        self._folder = data_dir / "demo" / "visitors"
        self._example = Workspace(data_dir / "demo" / f"example-{FINGERPRINT}")
        self._access = access
        self._lock = threading.Lock()
        self._folder.mkdir(parents=True, exist_ok=True)

    def prepare_example(self, queue: Queue) -> None:
        """Fit and check the simulated data set, unless a start with the same method has."""
        for path in self._folder.parent.glob("example-*"):
            if path != self._example.path or _has_damage(self._example):
                storage.remove_folder(path)
        dataset = self._example.demo_dataset()
        analysis = next(iter(dataset.analyses()), None) or dataset.new_analysis(Options())
        _finish(analysis, queue)
        _finish(analysis.new_task(CHANCE, {}), queue)
        _finish(analysis.new_task("biology", {"sets": {}}), queue)

    def workspaces(self) -> list[Workspace]:
        return [Workspace(path, VISITOR) for path in self._folder.glob("[!.]*")]

    def current(self) -> Workspace:
        """A client that never returns its cookie, such as a crawler, takes up no room."""
        id = request.cookies.get(_COOKIE, "")
        if not storage.is_id(id):
            return self._newcomer()
        path = self._folder / id
        with self._lock:
            if not path.exists():
                self._move_in(path)
            os.utime(path)
        return Workspace(path, VISITOR)

    def expire(self) -> None:
        with self._lock:
            for workspace in self.workspaces():
                if time.time() - workspace.path.stat().st_mtime > VISITOR_SECONDS:
                    storage.remove_folder(workspace.path)

    def expire_until(self, stop: threading.Event) -> None:
        self.expire()
        while not stop.wait(60):
            self.expire()

    def _newcomer(self) -> Workspace:
        if request.method not in ("GET", "HEAD"):
            abort(
                403, "The demo needs cookies to keep your uploads private. Allow them and reload."
            )
        id = storage.new_id()

        @after_this_request
        def remember(response: Response) -> Response:
            self._access.set_cookie(response, _COOKIE, id)
            return response

        return Workspace(self._folder / id, VISITOR)

    def _move_in(self, path: Path) -> None:
        if len(self.workspaces()) >= MOST_VISITORS:
            abort(503, "The demo is full. Try again in a few hours.")
        with storage.creating_folder(path) as scratch:
            shutil.copytree(self._example.path, scratch, copy_function=_share, dirs_exist_ok=True)


def _finish(job: Job, queue: Queue) -> None:
    if job.record.state != "done":
        queue.add_again(job)
        while not (status := queue.status(job)).finished:
            time.sleep(0.1)
        if status.state != "done":
            raise InputError(f"The demo could not be prepared. {status.error}")


def _has_damage(workspace: Workspace) -> bool:
    return any([*damaged_datasets(workspace), *map(damaged_analyses, workspace.datasets())])


def _share(source: str, target: str) -> None:
    """Stored files are replaced and never changed, so visitors can share them."""
    try:
        os.link(source, target)
    except OSError:  # Some volumes have no hard links.
        shutil.copy(source, target)
