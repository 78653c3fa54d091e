"""The buttons that download a project's files. assets/projects.js takes their clicks."""

from dash import html

from meltscope.app.export.paper import FORMATS
from meltscope.app.store.project import Project
from meltscope.app.ui import components as ui
from meltscope.app.ui.links import link


def button(text: str, project: Project, name: str, kind: str = "", **query: str) -> html.Button:
    url = link("project-files", project.id, name, **query)
    return html.Button(text, className=f"button {kind}", type="button", **ui.data(fetch=url))


def figure_menu(text: str, project: Project, stem: str, **query: str) -> html.Details:
    """assets/export.js adds the controls for its size."""
    formats = [button(x.upper(), project, f"{stem}.{x}", "small", **query) for x in FORMATS]
    menu = [html.Summary(text, className="button primary"), html.Div(formats)]
    return html.Details(menu, className="save figure-menu")
