"""The map over batches for a caller who waits: the command line and the Python API."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from meltscope.model.compute.batches import Arrays, MapBatches, Stage
from meltscope.model.compute.pace import Pace
from meltscope.model.compute.pool import Function
from meltscope.model.compute.workers import Compute, open_workers

_BAR = "{desc:<28} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


@contextmanager
def map_with_bar(compute: Compute, cost: int, shown: bool | None = None) -> Iterator[MapBatches]:
    """Unless `shown` says, the bar is shown in a terminal or a notebook, and kept out of logs."""
    pace = Pace()
    hidden = not (_is_watched() if shown is None else shown)
    with (
        open_workers(compute, cost) as workers,
        tqdm(total=1, bar_format=_BAR, leave=False, disable=hidden, miniters=0) as bar,
    ):

        def show(stage: Stage, done: int, total: int) -> None:
            bar.set_description_str(stage.label, refresh=False)
            left = pace.seconds_left(stage, done, total)
            words = "" if left is None else f"{tqdm.format_interval(left)} left"
            bar.set_postfix_str(words, refresh=False)
            bar.update(stage.fraction(done, total) - bar.n)

        def map_batches(stage: Stage, function: Function, batches: Sequence[Any]) -> list[Arrays]:
            outputs: dict[int, Arrays] = {}
            show(stage, 0, len(batches))
            for position, output in workers(function, enumerate(batches)):
                outputs[position] = output
                show(stage, len(outputs), len(batches))
            return [outputs[position] for position in range(len(batches))]

        yield map_batches


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
