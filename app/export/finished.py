"""What is exported: a finished analysis with all that is needed to describe and repeat it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from platform import python_version
from typing import Any

from meltscope.app.figures.style import condition_colours
from meltscope.model.biology.answers import Biology
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.result import Origin, Result

_PACKAGES = ("meltscope", "torch", "gpytorch", "numpy", "scipy", "pandas")


@dataclass(frozen=True)
class FinishedAnalysis:
    experiment: Experiment
    result: Result
    command: str
    title: str
    simulated: bool = False
    biology: Biology | None = None
    origin: Origin | None = None

    @cached_property
    def colours(self) -> dict[str, str]:
        return condition_colours(self.experiment.conditions, self.result.options.control)

    @property
    def caption(self) -> str:
        return self.title + " (simulated data)" * self.simulated

    @property
    def provenance(self) -> dict[str, Any]:
        return {
            "command": self.command,
            "sha256": self.origin.checksums if self.origin else {},
            **asdict(self.result.options),
            "versions": versions(),
        }


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"python": python_version()}
