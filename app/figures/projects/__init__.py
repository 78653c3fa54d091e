"""A project's figures. A gene's own plots are worded too, and are in app/assays/gene_panels.py."""

from meltscope.app.figures.projects.dots import dot_plot

__all__ = ["dot_plot"]
