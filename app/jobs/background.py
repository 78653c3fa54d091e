"""Dash's diskcache manager, made safe for a threaded server.

Dash forks for each background callback, which can hang beside threads or torch, and a spawned
process takes seconds to start. Our callbacks only submit a job and follow it, so each gets a
thread: it starts at once and keeps the request, and with it the workspace.
"""

import contextvars
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
from dash import DiskcacheManager

from meltscope.model.core.errors import InputError

# Browsers slow the timers of hidden tabs to one tick a minute.
_SILENCE_SECONDS = 150
_KEEP_SECONDS = 3600
_ROOM_BYTES = 1_000_000

_last_heard: dict[str, float] = {}
_own_key: contextvars.ContextVar[str | None] = contextvars.ContextVar("key", default=None)


def abandoned() -> bool:
    """Whether the page that started this background callback has stopped asking about it."""
    key = _own_key.get()
    if key is None:
        return False
    return key not in _last_heard or time.monotonic() - _last_heard.get(key, 0) > _SILENCE_SECONDS


def _new_cache(folder: Path) -> diskcache.Cache:
    """It takes its room now and never needs more, so it can still report a full disk.

    diskcache unpickles whatever it finds, so the folder is private and starts empty.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        cache = diskcache.Cache(
            folder,
            sqlite_journal_mode="memory",
            sqlite_synchronous=0,
            sqlite_auto_vacuum=0,
            disk_min_file_size=2 * _ROOM_BYTES,
        )
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot write to {folder.parent}: {error}.") from error
    with suppress(sqlite3.OperationalError):  # On a full disk, start anyway: users must delete.
        cache.set("room", bytes(_ROOM_BYTES))
        cache.delete("room")
    return cache


class ThreadedManager(DiskcacheManager):
    def __init__(self, folder: Path) -> None:
        super().__init__(_new_cache(folder), expire=_KEEP_SECONDS)

    def call_job_fn(self, key: str, job_fn: Callable[..., None], args: Any, context: Any) -> str:
        def work() -> None:
            _own_key.set(key)
            try:
                job_fn(key, self._make_progress_key(key), args, context, expire=self.expire)
            finally:
                _last_heard.pop(key, None)
                self.handle.close()  # This thread's connection only.

        _last_heard[key] = time.monotonic()
        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
        return key

    def job_running(self, job: str) -> bool:
        if job in _last_heard:
            _last_heard[job] = time.monotonic()
            return True
        # Dash takes a stopped job whose result it has not yet seen for a cancelled one.
        return bool(self.result_ready(job))

    def terminate_job(self, job: str | None) -> None:
        _last_heard.pop(job or "", None)

    def terminate_unhealthy_job(self, job: str) -> bool:
        return False
