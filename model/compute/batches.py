"""The one map over batches, which local workers, resuming and clusters all implement."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

Arrays = dict[str, np.ndarray]


class MapBatches(Protocol):
    """Apply a pure, picklable function to each batch and return the outputs in the same order.

    `stage` is a short phrase for progress displays, unique within one analysis. The batches depend
    on the data and the options alone, so (stage, position) names an output for resuming. Outputs
    hold only numeric arrays, so they can be stored without pickle.
    """

    def __call__(
        self, stage: str, function: Callable[[Any], Arrays], batches: Sequence[Any]
    ) -> list[Arrays]: ...


def in_this_process(
    stage: str, function: Callable[[Any], Arrays], batches: Sequence[Any]
) -> list[Arrays]:
    return [function(batch) for batch in batches]
