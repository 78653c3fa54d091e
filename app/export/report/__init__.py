"""One HTML file that opens offline, and in which any protein can be looked up.

page: the text, and all that is read without scripts. words, marks: what the viewer says and draws
of every ID. packing: how those are stored. viewer.js only looks them up and hands them to Plotly.
"""

from meltscope.app.export.report.page import report

__all__ = ["report"]
