"""`meltscope serve`: start the server on a data folder, and stop it cleanly."""

import gc
import importlib
import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from cheroot import wsgi
from filelock import FileLock, Timeout
from flask import Flask

from meltscope.app.jobs.processes import warm_up
from meltscope.app.jobs.queue import Queue
from meltscope.app.server.access import TOKEN_FILE, Access
from meltscope.app.server.accounts import AccountGateway
from meltscope.app.server.application import create_app
from meltscope.app.server.public_url import PublicUrl
from meltscope.app.server.visitors import Visitors
from meltscope.app.store import storage
from meltscope.app.store.workspace import Workspace
from meltscope.model.compute.pool import use_one_thread
from meltscope.model.compute.workers import Compute, check_compute
from meltscope.model.core.errors import InputError

_THREADS = 24
_HEADER_BYTES = 256_000  # With the address, and the cookies of every other server on the host.
_FIRST_PAGE_SECONDS = 2
_OWNER_ONLY = 0o700

log = logging.getLogger(__name__)


def serve(
    host: str, port: int, data_dir: Path, compute: Compute, public_url: str | None, demo: bool
) -> None:
    public = PublicUrl.parse(public_url) if public_url else None
    check_compute(compute)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("meltscope").setLevel(logging.INFO)
    stop = threading.Event()
    with ExitStack() as stack:
        stack.enter_context(_owning(data_dir))
        stack.callback(stop.set)
        access = Access.for_server(host, public, data_dir)
        visitors = Visitors(data_dir, access) if demo else None
        workspaces = visitors.workspaces() if visitors else [Workspace(data_dir)]
        unfinished = [job for workspace in workspaces for job in workspace.unfinished_jobs()]
        queue = stack.enter_context(closing(Queue(compute, unfinished)))
        if visitors:
            log.info("Preparing the demo")
            visitors.prepare_example(queue)
            threading.Thread(target=visitors.expire_until, args=(stop,), daemon=True).start()
        app = create_app(data_dir, queue, access, visitors)
        server = _web_server(host, port, app, access)
        stack.enter_context(_listening(server))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        print(f"Meltscope is at {_first_link(host, server.bind_addr[1], access)}", flush=True)
        if access.exempt:
            log.info("Other accounts of this machine need the token in %s", data_dir / TOKEN_FILE)
        if not stop.wait(_FIRST_PAGE_SECONDS):
            _load_the_solver()
        while not stop.wait(1):  # On Windows, an endless wait would be deaf to Ctrl-C.
            pass
        log.info("Stopping. Unfinished jobs resume at the next start.")


@contextmanager
def _owning(data_dir: Path) -> Iterator[None]:
    """Two servers on one folder would each run every job."""
    data_dir.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)
    try:
        lock = FileLock(data_dir / "server.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another Meltscope is using {data_dir}. Stop it, or choose another --data-dir."
        ) from None
    with lock:
        for name in ("datasets", "demo"):
            _make_private(data_dir / name)
            storage.sweep(data_dir / name)
        yield


def _make_private(folder: Path) -> None:
    """The data folder itself may be the user's, made with any permissions and for other uses."""
    try:
        folder.mkdir(mode=_OWNER_ONLY, exist_ok=True)
        folder.chmod(_OWNER_ONLY)
    except OSError as error:  # Some volumes have no permissions, and a full one must still open.
        log.warning("Could not close %s to other accounts: %s", folder, error)


def _web_server(host: str, port: int, app: Flask, access: Access) -> wsgi.Server:
    server = wsgi.Server(
        (host, port), app, _THREADS, "Meltscope", request_queue_size=256, timeout=30
    )
    server.keep_alive_conn_limit = 200
    server.max_request_header_size = _HEADER_BYTES
    if access.exempt:
        server.gateway = AccountGateway
    return server


@contextmanager
def _listening(server: wsgi.Server) -> Iterator[None]:
    try:
        server.prepare()
    except OSError as error:
        host, port = server.bind_addr
        cause = str(error).rpartition("] ")[2].rstrip(")")
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from error
    if os.name == "posix":
        # cheroot leaves this off for port 0. Closed connections would then hold the port a minute.
        server.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        yield
    finally:
        server.stop()


def _first_link(host: str, port: int, access: Access) -> str:
    if access.public:
        root = access.public.origin + access.public.prefix
    else:
        name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        # Docker may publish the server under another port than it listens on.
        root = f"http://{name}:{os.environ.get('MELTSCOPE_PUBLISHED_PORT') or port}"
    return f"{root}/" if access.exempt else f"{root}/?token={access.token}"


def _load_the_solver() -> None:
    """For previews and for jobs, so that neither has to wait for torch."""
    jobs = threading.Thread(target=warm_up)
    jobs.start()
    importlib.import_module("meltscope.model.assays.melting.protein.protein")
    use_one_thread()
    gc.freeze()  # Or a page would now and then wait while the libraries are searched for garbage.
    jobs.join()
