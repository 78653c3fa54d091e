"""Put the web application together: access, workspaces, the queue, routes and the dashboard."""

from pathlib import Path

from flask import Flask, Response, g, request

from meltscope.app.jobs.background import ThreadedManager
from meltscope.app.jobs.queue import Queue
from meltscope.app.server import uploads
from meltscope.app.server.access import Access, add_safety_headers
from meltscope.app.server.dashboard import create_dashboard
from meltscope.app.server.visitors import Visitors
from meltscope.app.store.limits import LAB, MB
from meltscope.app.store.storage import NotFound
from meltscope.app.store.workspace import Workspace
from meltscope.model.core.errors import InputError


def create_app(data_dir: Path, queue: Queue, access: Access, visitors: Visitors | None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(
        PATH_PREFIX=access.public.prefix if access.public else "",
        DEMO=visitors is not None,
        MAX_CONTENT_LENGTH=32 * MB,
    )
    if access.public:
        app.wsgi_app = access.public.without_prefix(app.wsgi_app)  # type: ignore
    app.extensions["queue"] = queue
    app.before_request(access.check)

    @app.before_request
    def choose_workspace() -> None:
        if request.endpoint != "healthz":
            g.workspace = visitors.current() if visitors else Workspace(data_dir)

    app.after_request(add_safety_headers)
    app.after_request(_discard_unread_body)
    app.register_error_handler(InputError, _refuse)
    app.add_url_rule("/healthz", "healthz", lambda: "ok")
    app.register_blueprint(uploads.routes)
    with app.app_context():
        create_dashboard(app, background_manager=ThreadedManager(data_dir / "callbacks"))
    return app


def _refuse(error: InputError) -> tuple[dict[str, str], int]:
    return {"error": str(error)}, 404 if isinstance(error, NotFound) else 400


def _discard_unread_body(response: Response) -> Response:
    """After a refusal. Cheroot would read the rest into memory in one piece, unless told 413."""
    body = request.environ["wsgi.input"]
    if getattr(body, "remaining", 0) > LAB.archive_bytes:
        response.status_code = 413
        return response
    try:
        while getattr(body, "remaining", 0) and body.read(MB):
            pass
    except OSError:  # The sender has stalled, and will send this piece again.
        response.status_code = 413
    return response
