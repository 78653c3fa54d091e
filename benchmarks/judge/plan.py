"""What a seed decides before anything is simulated."""

import zlib
from dataclasses import dataclass

import numpy as np

ASSAYS = ("melting", "dose", "2d", "pisa", "imprints")
WITH_DOSES = ("dose", "2d")
RATIOS = ("pisa", "imprints")
WITH_TEMPERATURES = ("melting", "2d", "imprints")
CONTROL = "vehicle"
_SHARED_IN_A_PROJECT = ("proteins", "responders", "changes")


def stream(seed: int, name: str) -> np.random.Generator:
    """Each part of a draw has its own random numbers, so a new part moves no other."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Plan:
    """source: the shared experiment whose replicates are the noise, or empty if it is simulated.
    replicates: of the vehicle, and of each compound. A dose series has a vehicle of its own.
    project: a seed. Experiments with the same one have the same proteins and targets.
    """

    seed: int
    assay: str
    source: str
    layout: str
    values: str
    truth: str
    proteins: int
    peptides: bool
    compounds: int
    replicates: tuple[int, int]
    troubles: tuple[str, ...]
    mistake: str
    project: int | None = None

    def stream(self, name: str) -> np.random.Generator:
        is_shared = self.project is not None and name in _SHARED_IN_A_PROJECT
        return stream(self.project if is_shared else self.seed, name)

    @property
    def conditions(self) -> list[str]:
        """The treated ones."""
        return [f"drug_{number + 1}" for number in range(self.compounds)]

    @property
    def expected(self) -> str:
        """The right outcome: "fit", "stop" or "refusal"."""
        if self.layout == "confounded_plexes":
            return "refusal"
        return "stop" if self.mistake else "fit"

    @property
    def has_crossing_batch(self) -> bool:
        """In swapped real replicates, the real treatment is such a batch."""
        return bool(self.source or {"batches", "preparation_factor"} & set(self.troubles))

    @property
    def traits(self) -> tuple[str, ...]:
        """Every name that the report groups by, and that seeds can be picked by."""
        names = [*(self.troubles or ["no_trouble"]), self.layout, self.values, self.truth]
        if self.source:
            names += ["real_noise", self.source]
        if self.peptides:
            names.append("peptides")
        if self.compounds >= 10:
            names.append("screen")
        if self.mistake:
            names.append(self.mistake)
        return tuple(names)
