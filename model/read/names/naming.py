"""The pattern by which the samples' names were read, as the user sees and changes it."""

import re
from dataclasses import dataclass

NAME_ROLES = (
    "condition",
    "replicate",
    "temperature",
    "dose",
    "technical_replicate",
    "fraction",
    "batch",
    "ignore",
)
SLOT = re.compile(r"\{(\w*)\}")


@dataclass(frozen=True)
class Naming:
    """pattern: such as `{condition}_{dose}_rep{replicate}`.
    examples: up to four names, each as pieces of (text, number of its part or None).
    roles: of each part, in the order of the pattern.
    """

    pattern: str
    examples: list[list[tuple[str, str | None]]]
    roles: list[str]

    def with_role(self, part: int, role: str) -> str:
        """The pattern in which that part has another role."""
        slot = list(SLOT.finditer(self.pattern))[part]
        return f"{self.pattern[: slot.start()]}{{{role}}}{self.pattern[slot.end() :]}"
