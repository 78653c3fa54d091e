"""A project as files. The dashboard and `meltscope combine` give the same ones."""

from meltscope.app.export.projects.files import FILES, project_file

__all__ = ["FILES", "project_file"]
