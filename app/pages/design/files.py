"""A data set's files, to add to, replace and remove."""

from typing import Any

from dash import html

from meltscope.app.pages.design.status import action
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui import uploading
from meltscope.model.read.draft import Draft


def card(dataset: Dataset, draft: Draft) -> html.Section:
    awaited = dataset.record.awaited
    names = [file.name for file in dataset.files if file.name not in awaited]
    entries = [
        *(_file(name, "Has not arrived.") for name in awaited),
        *(_file(name, _set_aside(name, draft), is_there=True) for name in names),
    ]
    if loaded := dataset.design_file:
        entries.append(_entry(loaded.name, "The loaded design file.", "unload"))
    needs_a_look = bool(awaited or draft.set_aside or draft.design.empty)
    return ui.card(
        None,
        ui.fold(f"Files ({len(entries)})", html.Ul(entries, id="design-files"), open=needs_a_look),
        ui.row(
            uploading.chooser("Add or replace files", "files", "small"),
            uploading.chooser("Add a folder", "folder", "small"),
        ),
        *uploading.progress(),
        className="files",
    )


def _set_aside(name: str, draft: Draft) -> str | None:
    return f"Set aside: {draft.set_aside[name]}" if name in draft.set_aside else None


def _file(name: str, remark: str | None, is_there: bool = False) -> html.Li:
    sure = f"Remove “{name}” from this data set? Finished analyses keep their results."
    return _entry(name, remark, "remove", **(ui.data(confirm=sure) if is_there else {}))


def _entry(name: str, remark: str | None, do: str, **props: Any) -> html.Li:
    text = html.Span([name, html.P(remark, className="hint") if remark else None])
    label = ui.aria(label=f"Remove {name}")
    return html.Li([text, action("Remove", do, value=name, kind="quiet", **label, **props)])
