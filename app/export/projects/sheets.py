"""A project's figures for a paper. Lengths are in pixels."""

import math

from matplotlib.transforms import Bbox

from meltscope.app.assays.gene_panels import GenePanel, gene_panels
from meltscope.app.export.drawing.figure import draw, on_paper, titled_sheet, write
from meltscope.app.export.drawing.sheet import Sheet, house_style, points
from meltscope.app.export.paper import Paper
from meltscope.app.figures import style
from meltscope.app.figures.projects import dot_plot
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import quoted
from meltscope.model.projects.targets import Targets

_NARROWEST, _HEIGHT, _GAP, _TITLE = 250, 310, 16, 24  # Of a panel; between them; above them.
_LONGEST_NAME = 60


def of_targets(targets: Targets, compound: str, paper: Paper, simulated: bool) -> Sheet:
    figure = dot_plot(targets, compound)
    shown, count = figure["layout"]["meta"]["shown"], (targets.hits["compound"] == compound).sum()
    which = f"The {shown} strongest of {count:,} targets" if shown < count else "Targets"
    return on_paper(style.titled(figure, _marked(f"{which} of {compound}", simulated)), paper)


def of_gene(targets: Targets, gene: str, compound: str, paper: Paper, simulated: bool) -> Sheet:
    """Each experiment's plot, under its name and what it found."""
    panels = gene_panels(targets, gene, compound)
    if not any(panel.figure for panel in panels):
        raise InputError(f"No experiment on {quoted(compound)} measured {quoted(gene)}.")
    most = max(1, int(paper.pixels[0] // _NARROWEST))
    rows = math.ceil(len(panels) / most)
    columns = math.ceil(len(panels) / rows)
    title = _marked(_heading(targets, gene, compound), simulated)
    with house_style(paper.font_size):
        sheet, box = titled_sheet(paper, title, _TITLE + rows * _HEIGHT)
        gap = points(_GAP)
        width, height = (box.width + gap) / columns, box.height / rows
        for at, panel in enumerate(panels):
            row, column = divmod(at, columns)
            corner = box.x0 + column * width, box.y1 - (row + 1) * height
            _draw(panel, sheet, Bbox.from_bounds(*corner, width - gap, height - gap / 2))
    return sheet


def _marked(title: str, simulated: bool) -> str:
    return f"{title}, simulated data" if simulated else title


def _heading(targets: Targets, gene: str, compound: str) -> str:
    rows, heading = targets.targets, f"{gene} with {compound}"
    for row in rows[(rows["gene"] == gene) & (rows["compound"] == compound)].to_dict("records"):
        heading += f": {row['verdict'] or 'no target'}, q = {style.scientific(row['q_value'])}"
    return heading


def _draw(panel: GenePanel, sheet: Sheet, box: Bbox) -> None:
    box = write(style.shortened(panel.label, _LONGEST_NAME), sheet, box, weight="bold")
    caption = f"{panel.about}. {panel.verdict}"
    if panel.figure and any(trace["type"] == "heatmap" for trace in panel.figure["data"]):
        caption += " Colours and numbers are changes in log₂."
    box = write(caption, sheet, box, color=style.MUTED)
    if panel.figure:
        draw(panel.figure, sheet, box)
