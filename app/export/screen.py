"""A screen's files: its matrix, its compounds, the list of all its hits, and its figure."""

from typing import TYPE_CHECKING

import pandas as pd

from meltscope.app.export import spreadsheets
from meltscope.app.export.finished import FinishedAnalysis
from meltscope.app.export.paper import Paper
from meltscope.app.figures import style
from meltscope.app.figures.screen.heatmap import effect_title, heatmap
from meltscope.model.core.columns import unused_name
from meltscope.model.core.names import counted
from meltscope.model.core.result import HIT_Q_VALUE, Result
from meltscope.model.explore.screen import Screen, screen_of

if TYPE_CHECKING:
    from meltscope.app.export.drawing.sheet import Sheet

MATRIX, HITS, COMPOUNDS = CSV_FILES = ("screen.csv", "screen_hits.csv", "screen_compounds.csv")
WORKBOOK = "screen.xlsx"
_MOST_DRAWN_CELLS = 20_000  # More are a picture within a PDF or SVG, which would be slow to open.


def table(result: Result, file: str) -> pd.DataFrame:
    """One of the CSV_FILES."""
    screen = screen_of(result)
    if file == HITS:
        return screen.hits
    if file == COMPOUNDS:
        return screen.compounds.drop(columns="comparison").reset_index()
    return _by_protein(screen, screen.effects)


def _by_protein(screen: Screen, matrix: pd.DataFrame) -> pd.DataFrame:
    """Proteins are the rows, since there are more of them. A compound never takes our column."""
    table = screen.proteins.drop(columns="name").reset_index()
    taken = {*table.columns, *matrix.index}
    names = [unused_name(x, taken, "_compound") if x in table else x for x in matrix.index]
    return table.join(pd.DataFrame(matrix.to_numpy().T, columns=names))


def workbook(finished: FinishedAnalysis) -> bytes:
    result, screen = finished.result, screen_of(finished.result)
    sheets = {
        "effects": _by_protein(screen, screen.effects),
        "q_values": _by_protein(screen, screen.q_values),
        "hits": table(result, HITS),
        "compounds": table(result, COMPOUNDS),
    }
    about = {
        "title": finished.caption,
        "effects": f"{effect_title(screen)}. Empty where there is none, which is not zero.",
        "q_values": f"Each compound’s own. A hit has {HIT_Q_VALUE} or less.",
        "hits": " ".join(sentences(screen)),
        "compounds": "Targets are hits that are no frequent hitters. Own targets are not shared.",
        "command": finished.command,
    }
    return spreadsheets.workbook(
        sheets | {"about": pd.DataFrame(about.items(), columns=["item", "value"])}
    )


def sentences(screen: Screen, noun: str = "protein") -> list[str]:
    """On the list of the whole screen, and on frequent hitters."""
    compounds, proteins = screen.compounds, screen.proteins
    if not screen.tested:
        return ["Nothing was tested, so the screen has no hits."]
    if not (listed := compounds["screen_hits"].sum()):
        said = ["No hit stands when the whole screen is judged as one list."]
    else:
        said = [
            f"Judged as one list, the whole screen has {counted(listed, 'hit')}: "
            f"{counted((proteins['screen_hits'] > 0).sum(), noun)}, "
            f"in {(compounds['screen_hits'] > 0).sum():,} of {len(compounds):,} comparisons.",
            f"Expect about one in {1 / HIT_Q_VALUE:.0f} of that list to be false.",
        ]
    if frequent := proteins["frequent_hitter"].sum():
        said.append(
            f"Of the {compounds['hits'].sum():,} hits in the comparisons’ own lists, "
            f"{compounds['frequent_hitters'].sum():,} are of "
            f"{counted(frequent, 'frequent hitter')}. "
            f"Such a {noun} responds to many compounds whose other targets differ."
        )
    return said


def sheet(result: Result, paper: Paper, simulated: bool = False) -> "Sheet":
    """The heatmap, with as many names as that paper has room for."""
    from meltscope.app.export.drawing.figure import on_paper  # It imports matplotlib.

    screen = screen_of(result)
    figure = heatmap(screen, *paper.pixels)
    drawn = on_paper(style.titled(figure, "Screen", "simulated data" if simulated else ""), paper)
    for cells in drawn.axes[0].collections:
        cells.set_rasterized(screen.effects.size > _MOST_DRAWN_CELLS)
    drawn.set_label("screen")
    return drawn
