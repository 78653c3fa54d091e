"""Routes that move files as streams. They refuse with {"error": why}."""

from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from flask import Blueprint, Response, request
from werkzeug.utils import secure_filename
from werkzeug.wsgi import LimitedStream

from meltscope.app.store import archive, storage
from meltscope.app.store.dataset import Dataset, check_file_name
from meltscope.app.store.limits import in_words
from meltscope.app.store.workspace import current_workspace
from meltscope.model.core.errors import InputError

routes = Blueprint("uploads", __name__)


@routes.post("/upload")
def begin() -> dict[str, Any]:
    """Takes {"files": [{"name", "size"}]}, so that too much is refused before a byte is sent."""
    try:
        sizes = {str(file["name"]): int(file["size"]) for file in request.get_json()["files"]}
        name = Path(next(iter(sizes))).stem
    except (KeyError, TypeError, ValueError, StopIteration):
        raise InputError("Choose at least one file.") from None
    if len(sizes) < len(request.get_json()["files"]):
        raise InputError("Two of the files have the same name. Rename one of them.")
    for file_name in sizes:
        check_file_name(file_name)
    _check(len(sizes), sum(sizes.values()), sum(sizes.values()))
    others = f" and {len(sizes) - 1} more" if len(sizes) > 1 else ""
    return {"dataset": current_workspace().create_dataset(name + others).id}


@routes.put("/upload/<id>/<name>")
def receive(id: str, name: str) -> dict[str, Any]:
    dataset = current_workspace().dataset(id)
    stream, size = _body()
    others = [file.stat().st_size for file in dataset.files if file.name != name]
    _check(len(others) + 1, sum(others) + size, size)
    dataset.add_file(name, stream)
    return _describe(dataset)


@routes.post("/upload/<id>")
def finish(id: str) -> dict[str, Any]:
    """Files that cannot be read as they are stay, so that a design can be given for them."""
    dataset = current_workspace().dataset(id)
    try:
        dataset.read(dataset.design, **dataset.choices)
    except InputError:
        if dataset.ready or not dataset.problem:
            raise
    return _describe(dataset)


@routes.delete("/upload/<id>")
def abandon(id: str) -> dict[str, Any]:
    with suppress(storage.NotFound):
        dataset = current_workspace().dataset(id)
        if not dataset.ready:
            dataset.delete()
    return {}


@routes.get("/archive/<id>")
def export(id: str) -> Response:
    dataset = current_workspace().dataset(id)
    response = Response(archive.exported(dataset), mimetype="application/octet-stream")
    name = (secure_filename(dataset.name) or "dataset") + archive.SUFFIX
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


@routes.put("/archive")
def import_archive() -> dict[str, Any]:
    workspace, (stream, size) = current_workspace(), _body()
    if size > (allowed := workspace.limits.archive_bytes):
        raise InputError(f"This file holds {in_words(size)}; the limit is {in_words(allowed)}.")
    workspace.check_room(2 * size)
    return _describe(archive.imported(workspace, stream))


def _body() -> tuple[IO[bytes], int]:
    """The stream, which raises if the sender breaks off, and its size, for the caller to check."""
    if "Transfer-Encoding" in request.headers:
        raise InputError("An upload must state its size in Content-Length.")
    size = request.content_length or 0
    return cast(IO[bytes], LimitedStream(request.input_stream, size)), size


def _check(files: int, total: int, arriving: int) -> None:
    workspace = current_workspace()
    limits = workspace.limits
    if files > limits.files:
        raise InputError(f"A data set can have {limits.files} files here, not {files:,}.")
    if total > limits.upload_bytes:
        raise InputError(
            f"These files hold {in_words(total)}; the limit is {in_words(limits.upload_bytes)}. "
            "Export fewer columns, or compress them with gzip."
        )
    workspace.check_room(arriving)


def _describe(dataset: Dataset) -> dict[str, Any]:
    return {"dataset": dataset.id, "ready": dataset.ready, "problem": dataset.problem}
