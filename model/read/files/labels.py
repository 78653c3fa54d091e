"""Cells to labels. An ID such as 007 or 1E5 stays as it is written."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from meltscope.model.core.names import quoted

_SPACES = " \t\n\xa0\u200b\ufeff"


def to_labels(cells: pa.ChunkedArray) -> pd.Categorical:
    """Without surrounding spaces, and empty where nothing is written."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    coded = pc.dictionary_encode(cells.combine_chunks())
    spellings = pc.utf8_trim(coded.dictionary.cast(pa.string()), _SPACES).fill_null("")
    names = pa.concat_arrays(
        [pc.utf8_normalize(spellings, "NFC"), pa.array([""])]
    ).dictionary_encode()
    positions = coded.indices.cast(pa.int32()).fill_null(len(spellings)).to_numpy()
    codes = names.indices.to_numpy()[positions]
    return pd.Categorical.from_codes(codes, pd.Index(names.dictionary.to_pandas()), validate=False)


def hashes_of(*columns: pd.Categorical) -> np.ndarray:
    """A number for each combination of labels that, unlike a code, is the same in every sheet."""
    combined = np.zeros(len(columns[0]), np.uint64)
    for labels in columns:
        own = pd.util.hash_array(np.asarray(labels.categories, object), categorize=False)
        combined = combined * np.uint64(31) + own[labels.codes]
    return combined


def in_natural_order(names: Iterable[str]) -> pd.Index:
    """Distinct, with 2 before 10 and 0.25 before 0.5."""
    labels = pd.Index(names, dtype="str").unique().sort_values()
    keys = pc.utf8_lower(pa.array(labels))
    # Every whole part gets twelve zeros in front, and then keeps its last twelve digits.
    keys = pc.replace_substring_regex(keys, r"\d+(\.\d+)?", "0" * 12 + r"\0")
    keys = pc.replace_substring_regex(keys, r"0*(\d{12,}(\.\d+)?)", r"\1")
    return labels.take(pc.sort_indices(keys).to_numpy().astype(np.int64))


def merge_spellings(labels: pd.Series, kind: str) -> tuple[pd.Series, list[str]]:
    """`DMSO` and `dmso` are one label, spelled as most often; so are `1`, `01` and `1.0`."""
    usual: dict[str, str] = {}
    counts = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    merged = {label: usual.setdefault(_plain(label), label) for label in counts.index}
    notes = [
        f"The {kind} {quoted(label)} was merged with {quoted(kept)}."
        for label, kept in merged.items()
        if label != kept
    ]
    return (labels.map(merged) if notes else labels), notes[:10]


def _plain(label: str) -> str:
    label = " ".join(
        unicodedata.normalize("NFKC", label).casefold().replace("_", " ").split()
    ).rstrip(".")
    return re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", label)


def group_numbers(*columns: np.ndarray) -> np.ndarray:
    """A number for each combination of codes, from zero in order of first appearance."""
    numbers, size = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        width = int(codes.max(initial=0)) + 2
        if size * width > 2**62:
            numbers, size = pd.factorize(numbers)[0], len(numbers)
        numbers *= width
        numbers += codes
        numbers += 1  # A missing label has the code -1.
        size *= width
    if size > 4 * len(numbers):
        return np.asarray(pd.factorize(numbers)[0], np.int32)
    # Looking up by position stays fast where a hash table of millions has left the cache.
    firsts = first_rows(numbers)[numbers]
    return np.cumsum(firsts == np.arange(len(firsts)), dtype=np.int32)[firsts] - 1


def linked_groups(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Given links between two kinds of numbered things, the group that each thing ends up in."""
    count = int(left.max(initial=-1)) + 1
    size = count + int(right.max(initial=-1)) + 1
    graph = coo_array((np.ones(len(left), bool), (left, count + right)), (size, size))
    groups = connected_components(graph, directed=False)[1]
    return groups[:count], groups[count:]


def first_rows(numbers: np.ndarray) -> np.ndarray:
    """Where each number first appears."""
    firsts = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    firsts[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return firsts
