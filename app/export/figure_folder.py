"""The figures that `meltscope fit --also figures` writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from meltscope.app.export import screen
from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.export.paper import Paper, file_name
from meltscope.app.figures.panel import MOST_PROTEINS
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.explore.listing import pairs
from meltscope.model.explore.lookup import ids_named
from meltscope.model.explore.screen import is_screen


@dataclass(frozen=True)
class FigureOrder:
    """What to draw, and how. Without `proteins`, the strongest hits."""

    paper: Paper
    format: str
    proteins: Sequence[str]

    def ids(self, experiment: Experiment) -> list[str] | None:
        ids = ids_named(self.proteins, experiment.annotations.reset_index())
        if len(ids) > MOST_PROTEINS:
            raise InputError(f"A panel takes {MOST_PROTEINS} proteins, and these are {len(ids):,}.")
        return ids or None


def write_figures(finished: FinishedAnalysis, folder: Path, order: FigureOrder) -> None:
    """The volcanoes and the panel of every comparison. A screen has its heatmap, and has those
    only if proteins are named."""
    from meltscope.app.export.paper_figures import PaperFigures  # It imports matplotlib.

    folder.mkdir(exist_ok=True)
    ids, taken = order.ids(finished.experiment), set[str]()
    if is_screen(finished.result):
        heatmap = screen.sheet(finished.result, order.paper, finished.simulated)
        (folder / f"screen.{order.format}").write_bytes(heatmap.to_bytes(order.format))
        if not ids:
            return
    for comparison in range(len(pairs(finished.result)) or 1):
        figures = PaperFigures(finished.result, comparison, order.paper, finished.simulated)
        for sheet in figures.usual_sheets(ids):
            name = file_name(str(sheet.get_label()), order.format)
            while name.casefold() in taken:  # Conditions such as "a/b" and "A b".
                name = f"_{name}"
            taken.add(name.casefold())
            (folder / name).write_bytes(sheet.to_bytes(order.format))
