"""What a rule can ask about a protein: its sets, and its numbers against thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from meltscope.model.annotation.matching import Annotation
from meltscope.model.annotation.sets import incidence
from meltscope.model.biology.coverage import SMALLEST_SET
from meltscope.model.biology.protein_numbers import Number
from meltscope.model.core.names import quoted

_LARGEST_SHARE = 0.5
_ALWAYS_NARROW = 1000  # A set this small is tried even if most of the proteins are in it.
_QUANTILES = np.linspace(0, 1, 41)[1:-1]
_Block = tuple[pd.DataFrame, sparse.sparray, sparse.sparray]  # The fields of Features.


@dataclass(frozen=True)
class Features:
    """table: words, is_technical, and the `set` and `source` of a set.

    A technical feature says only how well a protein was measured, or in which comparison.

    Which proteins have each feature is the product `unions @ pieces`. A piece is a set, or the
    proteins between two thresholds, so that the many thresholds cost next to nothing.
    """

    table: pd.DataFrame
    unions: sparse.csr_array
    pieces: sparse.csc_array

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """From (proteins, k) to (features, k)."""
        counted = np.flatnonzero(weights.any(axis=1))
        if 2 * len(counted) > len(weights):
            return self.unions @ (self.pieces @ weights)
        return self.unions @ (self.pieces[:, counted] @ weights[counted])

    def proteins(self, features: Sequence[int] | np.ndarray) -> np.ndarray:
        """(these features, proteins), boolean."""
        return (self.pieces.T @ self.unions[np.asarray(features)].T.toarray()).T > 0


def features_of(
    ids: pd.Index, annotation: Annotation, numbers: Sequence[Number], control: str
) -> Features:
    # For rules about a comparison alone.
    everyone = pd.DataFrame({"words": [""], "is_technical": True})
    blocks = [
        (everyone, sparse.eye_array(1), sparse.csr_array(np.ones((1, len(ids))))),
        _sets(ids, annotation),
        *(_thresholds(number, ids, control) for number in numbers),
    ]
    tables, unions, pieces = zip(*blocks, strict=True)
    table = pd.concat(tables, ignore_index=True).fillna({"set": "", "source": ""})
    stacked = sparse.vstack(pieces, dtype=float)
    return Features(table, sparse.block_diag(unions, "csr", float), stacked.tocsc())


def _sets(ids: pd.Index, annotation: Annotation) -> _Block:
    """Of sets with the same members here, the one that is narrowest in the experiment stays."""
    membership = annotation.among(ids)
    sizes = np.diff(membership.indptr)
    sets = annotation.sets.assign(digest=membership @ np.random.default_rng(0).random(len(ids)))
    sets = sets[(sizes >= SMALLEST_SET) & (sizes <= max(_LARGEST_SHARE * len(ids), _ALWAYS_NARROW))]
    sets = sets.sort_values("size", kind="stable").drop_duplicates("digest")
    words = [
        f"is in {quoted(name)}" if identifier == name else f"is in {quoted(name)} ({identifier})"
        for identifier, name in sets[["set", "name"]].to_numpy()
    ]
    table = sets[["set", "source"]].assign(words=words, is_technical=False)
    return table, sparse.eye_array(len(sets)), membership[sets.index.to_numpy()]


def _thresholds(number: Number, ids: pd.Index, control: str) -> _Block:
    values = number.values.reindex(ids).to_numpy(dtype=float)
    known, finite = np.flatnonzero(~np.isnan(values)), values[np.isfinite(values)]
    quantiles = np.quantile(finite, _QUANTILES, method="lower") if len(finite) else []
    cuts = np.unique(np.round(np.divide(quantiles, number.step))) * number.step + 0.0  # No -0.
    bands = incidence(np.searchsorted(cuts, values[known]), known, (len(cuts) + 1, len(ids)))
    at_most = np.tri(len(cuts), len(cuts) + 1)
    words = [
        f"{number.words.format(side, f'{cut:g}')} in {control}"
        for side in number.sides
        for cut in cuts
    ]
    table = pd.DataFrame({"words": words, "is_technical": not number.words})
    return table, sparse.csr_array(np.vstack([at_most, 1 - at_most])), bands
