"""Sums that a missing term does not lower.

The faint peptides of a protein drop out as it melts. A plain sum then falls too fast, and faster
in the condition that has less of the protein. So each value is modelled as

    value[ion, sample] = response[ion] * amount[sample],

fitted by iterative proportional fitting, and a sample's sum is divided by the share of the whole
response that its ions hold. A sample that lacks no ion keeps its exact sum.
"""

import numpy as np

from meltscope.model.read.files.labels import first_rows, group_numbers, linked_groups

_MOST_ROUNDS = 30
_TOLERANCE = 1e-4


def completed_sums(values: np.ndarray, ions: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """A sum for each sample. The other arrays number each value's ion and sample from zero.

    A sample lacks the ions of all samples that it is linked to by the ions that they share. So
    the same ion needs another number in another protein, or wherever its response may differ.
    """
    sums, is_seen = np.bincount(samples, values), values != 0
    of_ions, of_samples = linked_groups(ions, samples)
    lacks_ions = np.bincount(samples) < np.bincount(of_ions)[of_samples]
    has_gaps = np.bincount(of_samples, lacks_ions) > 0
    at = np.flatnonzero(has_gaps[of_samples][samples] & is_seen)
    if not len(at):
        return sums
    own_ions, own_samples = group_numbers(ions[at]), group_numbers(samples[at])
    responses, seen = _fit(np.abs(values[at]), own_ions, own_samples)
    whole = np.bincount(of_ions[ions[at[first_rows(own_ions)]]], responses)
    fitted = samples[at[first_rows(own_samples)]]
    sums[fitted] *= np.where(lacks_ions[fitted], whole[of_samples[fitted]] / seen, 1)
    return sums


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
