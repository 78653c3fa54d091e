"""The parts of a page that assets/upload.js works with."""

from typing import Any

from dash import html

from meltscope.app.ui import components as ui
from meltscope.app.ui.links import link


def takes_files(dataset_id: str | None = None) -> dict[str, Any]:
    """For one element of a page. Files go into this data set, or else into a new one."""
    return ui.data(upload=link()) | (ui.data(dataset=dataset_id) if dataset_id else {})


def takes_files_for(project_id: str) -> dict[str, Any]:
    """The same, for new data sets that join this project."""
    return takes_files() | ui.data(project=project_id)


def chooser(text: str, what: str, kind: str = "") -> html.Button:
    """`what` is files, folder, archive or design."""
    return ui.button(text, f"choose-{what}", kind, **ui.data(choose=what))


def progress() -> list[Any]:
    return [
        html.Progress(id="upload-progress", max="1", hidden=True, **ui.aria(label="Upload")),
        html.P(id="upload-text", role="status"),
    ]
