"""Sums that a missing term does not lower.

The faint peptides of a protein drop out as it melts. A plain sum then falls too fast, and faster
in the condition that has less of the protein. So each value is modelled as

    value[ion, sample] = response[ion] * amount[sample],

fitted by iterative proportional fitting, and a sample's sum is divided by the share of the whole
response that its ions hold. A sample that lacks no ion keeps its exact sum.

Where a sample loses ions throughout, those that are left are often the ones that noise has lifted.
There a missing ion counts for no more than the lowest value at which it was seen.
"""

import numpy as np

from meltscope.model.read.files.labels import first_rows, group_numbers, linked_groups

_MOST_ROUNDS = 30
_TOLERANCE = 1e-4
_FEWEST_PROTEINS = 20
_BEYOND_CHANCE = 0.1  # A share of the response.


def completed_sums(
    values: np.ndarray, ions: np.ndarray, samples: np.ndarray, targets: np.ndarray | None = None
) -> np.ndarray:
    """A sum for each sample. `ions` and `samples` number each value's from zero.

    A sample lacks the ions of all samples that it is linked to by the ions that they share. So
    the same ion needs another number in another protein, or wherever its response may differ.
    `targets` has a number for each sample that is the same for all proteins measured with it.
    """
    sums = np.bincount(samples, values)
    of_ions, of_samples = linked_groups(ions, samples)
    lacks_ions = np.bincount(samples) < np.bincount(of_ions)[of_samples]
    has_gaps = np.bincount(of_samples, lacks_ions) > 0
    at = np.flatnonzero(has_gaps[of_samples][samples] & (values != 0))
    if not len(at):
        return sums
    sizes = np.abs(values[at])
    own_ions, own_samples = group_numbers(ions[at]), group_numbers(samples[at])
    fitted = samples[at[first_rows(own_samples)]]
    ion_groups = of_ions[ions[at[first_rows(own_ions)]]]

    def of_missing_ions(per_ion: np.ndarray) -> np.ndarray:
        """For each sample, the sum over the ions that it lacks."""
        whole = np.bincount(ion_groups, per_ion)[of_samples[fitted]]
        totals = np.zeros(len(sums))
        totals[fitted] = whole - np.bincount(own_samples, per_ion[own_ions])
        return np.where(lacks_ions, totals, 0)

    responses, seen = _fit(sizes, own_ions, own_samples)
    missing = of_missing_ions(responses)  # From here on, relative to the ions that are seen.
    missing[fitted] /= seen
    if targets is None:
        return sums * (1 + missing)
    lowest = np.full(len(responses), np.inf)
    np.minimum.at(lowest, own_ions, sizes)
    is_faint = _loses_ions(missing / (1 + missing), targets)
    return sums + np.minimum(sums * missing, np.where(is_faint, of_missing_ions(lowest), np.inf))


def _loses_ions(missing_shares: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Whether, over all proteins, each sample's target lacks far more than chance takes away."""
    proteins = np.bincount(targets)
    shares = np.bincount(targets, missing_shares) / proteins.clip(1)
    is_known = proteins >= _FEWEST_PROTEINS
    by_chance = np.quantile(shares[is_known], 0.25) if is_known.any() else 0
    return np.asarray((is_known & (shares > 2 * by_chance + _BEYOND_CHANCE))[targets])


def _fit(
    values: np.ndarray, ions: np.ndarray, samples: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each ion's response, and for each sample the summed responses of the ions that it has."""
    ions, samples = ions.astype(np.intp), samples.astype(np.intp)
    ion_totals, sample_totals = np.bincount(ions, values), np.bincount(samples, values)
    seen: np.ndarray = np.ones(len(sample_totals))
    for _ in range(_MOST_ROUNDS):
        amounts = sample_totals / seen
        responses = ion_totals / np.bincount(ions, amounts[samples])
        before, seen = seen, np.bincount(samples, responses[ions])
        if np.abs(seen / before - 1).max() < _TOLERANCE:
            break
    return responses, seen
