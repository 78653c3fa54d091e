"""The checks that apply to a range of temperatures, in the order in which they are run."""

from meltscope.model.quality.direction import reversed_runs
from meltscope.model.quality.distortions import flattened_curves, plex_effects
from meltscope.model.quality.evidence import Check
from meltscope.model.quality.labels import wrong_labels
from meltscope.model.quality.samples import carriers_and_failed_samples

MELTING_CHECKS: tuple[Check, ...] = (
    reversed_runs,
    carriers_and_failed_samples,
    wrong_labels,
    flattened_curves,
    plex_effects,
)
