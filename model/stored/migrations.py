"""The chain of steps that brings a stored file of any earlier format to today's.

Every file states its own format and is migrated in memory as it is read. Nothing is rewritten for
the sake of a migration, so there is none to interrupt, and an imported archive takes the same path.
"""

from collections.abc import Callable, Mapping
from typing import Any

from meltscope.model.stored import format_1_to_2, format_2_to_3

Values = dict[str, Any]

FORMAT = 3
# For each earlier format, and each kind of file that changed, the step to the next format.
_STEPS: dict[int, Mapping[str, Callable[[Values], None]]] = {
    1: format_1_to_2.STEPS,
    2: format_2_to_3.STEPS,
}


def migrate(values: Values, kind: str, stored_format: int) -> None:
    for number in range(stored_format, FORMAT):
        if step := _STEPS[number].get(kind):
            step(values)
