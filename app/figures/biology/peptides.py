"""The tests of peptides, as the page and the report list and draw them."""

import numpy as np

from meltscope.app.figures import style, volcano
from meltscope.app.figures.biology.view import View
from meltscope.app.figures.style import Figure
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.peptides.names import RESPONSE
from meltscope.model.core.result import is_hit
from meltscope.model.explore.listing import has

_MOST_DOTS = 10_000  # Of more, those that hide each other are drawn once.
_SMALLEST = 1e-300


class PeptideView(View):
    @property
    def effect(self) -> tuple[str, str]:
        """Its column and its heading."""
        return ("abc", "Area (°C)") if "abc" in self.rows else ("difference", "Shift (°C)")

    def volcano(self) -> Figure:
        rows = self.rows.assign(
            name=self.rows["gene"],
            hit=is_hit(self.rows),
            fragile=self.rows.filter(["rests_on_one_replicate"]).fillna(False).any(axis=1),
            significance=-np.log10(self.rows["p_value"].astype(float).clip(lower=_SMALLEST)),
        )
        axes = self.effect[0], "significance" if has(rows, "p_value") else "abc_absolute"
        if len(rows) <= _MOST_DOTS:
            figure = volcano.complete(rows, axes)
        else:
            figure = volcano.on_screen(rows, axes, np.ones(len(rows), dtype=bool), {})
            figure["layout"].pop("meta", None)  # It would have the proteins' volcano saved.
        return style.titled(figure, "peptides", self.title)


def peptide_views(biology: Biology) -> list[PeptideView]:
    views = [
        PeptideView(
            f"{condition} against {control}", "peptides", rows, [str(control), str(condition)]
        )
        for (condition, control), rows in biology.peptides.groupby(
            ["condition", "control"], sort=False
        )
    ]
    groups = biology.peptide_differences.groupby(["test", "condition", "control"], sort=False)
    for (test, condition, control), rows in groups:
        title, shown = f"Melts unlike its protein: {condition}", [str(condition)]
        if test == RESPONSE:
            title = f"Responds unlike its protein: {condition} against {control}"
            shown.insert(0, str(control))
        views.append(PeptideView(title, "peptide_differences", rows, shown))
    return views
