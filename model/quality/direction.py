"""Runs whose temperatures were entered backwards."""

from collections.abc import Iterator

from meltscope.model.core.findings import Finding
from meltscope.model.quality.evidence import Evidence


def reversed_runs(evidence: Evidence) -> Iterator[Finding]:
    profiles = evidence.profiles
    for run in profiles.runs.index:
        if profiles.can_judge(run) and profiles.rises(run):
            yield Finding(
                "reversed",
                "warning",
                f"{profiles.name(run)}: the curves rise with temperature.",
                "If its channels are in reverse, reverse its temperatures in the design.",
                profiles.samples_of(run),
            )
