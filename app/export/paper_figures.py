"""The volcano and the panel of proteins, as the dashboard, `meltscope fit` and Python give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from meltscope.app.export.drawing.figure import on_paper
from meltscope.app.export.drawing.sheet import Sheet
from meltscope.app.export.paper import Paper
from meltscope.app.figures import style, volcano
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import listed, quoted
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing, pair_at

_LONGEST_FILE_NAME = 200  # Bytes. File systems take 255.


@dataclass(frozen=True)
class PaperFigures:
    """Of one comparison, given by its position."""

    result: Result
    comparison: int
    paper: Paper
    simulated: bool = False

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return listing(self.result, self.comparison)

    @property
    def _against(self) -> str:
        return style.against(pair_at(self.result, self.comparison))

    def volcano(self, ids: Sequence[str] | None = None, effect: str | None = None) -> Sheet:
        """Every ID. Labels go to `ids`, or else to the strongest hits."""
        effects = volcano.effects_of(self._rows)
        if effect and effects and effect not in effects:
            raise InputError(f"The effect must be one of {listed(effects)}, not {quoted(effect)}.")
        axes = volcano.axes_of(self._rows, effect)
        selected = None if ids is None else self._rows.index.isin(ids)
        return self._sheet(volcano.complete(self._rows, axes, selected), f"volcano {axes[0]}")

    def _sheet(self, figure: style.Figure, subject: str) -> Sheet:
        title = style.titled(figure, self._against, "simulated data" * self.simulated)
        sheet = on_paper(title, self.paper)
        sheet.set_label(f"{subject} {self._against}")
        return sheet


def file_name(name: str, format: str) -> str:
    """Safe on every system and in a shell, whatever the conditions and proteins are called."""
    stem = re.sub(r"[^\w.+-]+", "_", name).encode()[:_LONGEST_FILE_NAME].decode(errors="ignore")
    return f"{stem.strip('_.-') or 'figure'}.{format}"
