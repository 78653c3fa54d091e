"""Put the web server together and run it."""

import threading
from pathlib import Path

import waitress
from flask import Flask, g

from meltscope.app import uploads
from meltscope.app.jobs.background import ThreadedManager
from meltscope.app.jobs.queue import Queue, warm_up
from meltscope.app.jobs.workers import Compute
from meltscope.app.workspace import Workspace


def create_app(data_dir: Path, compute: Compute) -> Flask:
    from meltscope.app.dashboard import create_dashboard

    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    app = Flask(__name__, static_folder=None)
    app.config.update(PATH_PREFIX="", DEMO=False)
    workspace = Workspace(data_dir)
    jobs = [job for dataset in workspace.datasets() for job in dataset.jobs()]
    app.extensions["queue"] = Queue(compute, [j for j in jobs if j.record["state"] == "queued"])
    app.before_request(lambda: setattr(g, "workspace", workspace))
    app.add_url_rule("/healthz", "healthz", lambda: "ok")
    app.register_blueprint(uploads.routes)
    with app.app_context():
        create_dashboard(app, background_manager=ThreadedManager(data_dir / "callbacks"))
    return app


def serve(host: str, port: int, data_dir: Path, compute: Compute) -> None:
    app = create_app(data_dir, compute)
    threading.Thread(target=warm_up, daemon=True).start()
    print(f"Meltscope is at http://{host}:{port}/", flush=True)
    try:
        waitress.serve(app, host=host, port=port, threads=8, max_request_body_size=2_100_000_000)
    finally:
        app.extensions["queue"].close()
