"""The checks of each assay, in the order in which they are run."""

from meltscope.model.quality.evidence import Check
from meltscope.model.quality.labels import wrong_labels
from meltscope.model.quality.responses.direction import reversed_doses
from meltscope.model.quality.responses.samples import (
    copied_runs,
    failed_samples,
    missing_vehicles,
    too_few_ids,
)

RATIO_CHECKS: tuple[Check, ...] = (failed_samples, copied_runs, wrong_labels, too_few_ids)
DOSE_CHECKS: tuple[Check, ...] = (missing_vehicles, reversed_doses, *RATIO_CHECKS)
