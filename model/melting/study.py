"""What the analysis and the view of one protein share: fits that reuse what the data taught."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from meltscope.model.core.curves import Curves
from meltscope.model.core.options import Options
from meltscope.model.gp.fit import borrowed_scale, fit_curves, median_step
from meltscope.model.gp.search import Freedom
from meltscope.model.gp.trees import Runner
from meltscope.model.melting import hierarchies as views
from meltscope.model.melting.comparisons import Tester

# The tree as designed; each ID with its conditions on top; each peptide as an ID of its own.
View = Literal["full", "whole", "parts"]
_SUFFIXES = {"full": "", "whole": " (whole IDs)", "parts": " (within IDs)"}


@dataclass(frozen=True)
class Study:
    """`state` is learned from the first curves that need it, and reused for any later ones."""

    options: Options
    runner: Runner = field(default_factory=Runner)
    state: dict[str, Any] = field(default_factory=dict)

    def fit(self, curves: Curves, view: View = "full") -> Curves:
        learned, runner = self.state.setdefault(view, {}), self._runner(view)
        if "shortest" not in learned:
            learned |= {"shortest": median_step(curves), "borrowed": 0.0}
            learned["borrowed"] = borrowed_scale(curves, self._freedom(curves, view), runner)
        return fit_curves(curves, self._freedom(curves, view), runner)

    def whole_ids(self, fitted: Curves) -> tuple[Curves, Tester]:
        """Fitted trees with one node per condition under each ID, and their tester."""
        if self._on_top(fitted.levels):
            return fitted, self._tester(fitted, "full")
        crossed = self.state.setdefault("crossed", views.is_crossed(fitted))
        whole = self.fit(views.whole_ids(fitted, crossed), "whole")
        return whole, self._tester(whole, "whole")

    def single_parts(self, fitted: Curves) -> tuple[Curves, Tester] | None:
        """The same for each peptide, if there are any to compare."""
        if fitted.levels == views.PLAIN:
            return None
        parts = views.single_parts(fitted)
        if not len(parts) or not self.state.setdefault("crossed", views.is_crossed(fitted)):
            return None
        return self.fit(parts, "parts"), self._tester(parts, "parts")

    @property
    def notes(self) -> list[str]:
        found = [note for view in _SUFFIXES for note in self.state.get(view, {}).get("notes", [])]
        return list(dict.fromkeys(found))

    def _on_top(self, levels: tuple[str, ...]) -> bool:
        published = self.options.method == "gpmelt" and levels[0] == "condition"
        return published or levels == views.PLAIN

    def _freedom(self, curves: Curves, view: View) -> Freedom:
        learned = self.state[view]
        return Freedom.of(self.options, curves.levels, learned["shortest"], learned["borrowed"])

    def _tester(self, curves: Curves, view: View) -> Tester:
        freedom = self._freedom(curves, view)
        return Tester(self.options, freedom, self.state[view], self._runner(view))

    def _runner(self, view: View) -> Runner:
        return replace(self.runner, suffix=_SUFFIXES[view])
