"""Simulated modified peptides and proteoforms with planted truth."""

import numpy as np
import pandas as pd

from meltscope.model.simulate import simulate

MOST_PEPTIDES = 6
_RESIDUES = list("ADEFGHLNPQVW")


def _sequence(random):
    """With a serine in the fourth place."""
    letters = random.choice(_RESIDUES, 9)
    return "".join([*letters[:3], "S", *letters[3:], "K"])


def with_modified(ids, share=0.2, shift=5.0, seed=0, replicates=3, noise=0.12, **troubles):
    """Each protein has three to six peptides, and a phosphorylated form of the first. In a `share`
    of them that form melts `shift` °C later or earlier. In as many others, the drug moves it so.
    The drug also moves a tenth of the proteins as a whole.

    Returns the table, and the two planted shifts by ID.
    """
    random, count = np.random.default_rng([seed, 2]), round(share * ids)
    sizes = shift * random.choice([-1, 1], 2 * count)
    shifts = np.zeros((ids, 2, MOST_PEPTIDES + 1))
    shifts[:count, :, -1], shifts[count : 2 * count, 1, -1] = sizes[:count, None], sizes[count:]
    table = simulate(
        ids,
        peptides=MOST_PEPTIDES + 1,
        further_shifts=shifts,
        shifted=0.1,
        replicates=replicates,
        noise=noise,
        seed=seed,
        **troubles,
    ).table
    proteins, names = pd.factorize(table["protein"], sort=True)
    numbers = table["peptide"].str.removeprefix("peptide ").astype(int).to_numpy() - 1
    labels = np.array(
        [[_sequence(random) for _ in range(MOST_PEPTIDES + 1)] for _ in names], object
    )
    labels[:, -1] = [f"{twin[:4]}(UniMod:21){twin[4:]}" for twin in labels[:, 0]]
    counts = random.integers(3, MOST_PEPTIDES + 1, ids)
    is_kept = (numbers < counts[proteins]) | (numbers == MOST_PEPTIDES)
    planted = pd.Series(sizes, names[: 2 * count])
    return (
        table.assign(peptide=labels[proteins, numbers])[is_kept],
        planted[:count],
        planted[count:],
    )


def with_proteoforms(ids, share=0.3, shift=4.0, seed=0, **troubles):
    """Each protein has six peptides. In a `share` of them, the last three melt `shift` °C later.
    Returns the table and those IDs."""
    shifts, count = np.zeros((ids, 2, MOST_PEPTIDES)), round(share * ids)
    shifts[:count, :, 3:] = shift
    table = simulate(
        ids, peptides=MOST_PEPTIDES, further_shifts=shifts, seed=seed, **troubles
    ).table
    return table, set(np.unique(table["protein"])[:count])


def judged_modifications(rows, planted):
    """The false discovery proportion, the power, the reported shift over the planted one, and the
    share of the intervals that hold the planted shift."""
    rows = rows.set_index("id")
    truth, is_hit = planted.reindex(rows.index).fillna(0), rows["q_value"] <= 0.05
    covers = ~((rows["delta_tm_low"] > truth) | (rows["delta_tm_high"] < truth))
    return pd.Series(
        {
            "false": (is_hit & (truth == 0)).sum() / max(is_hit.sum(), 1),
            "power": (is_hit & (truth != 0)).sum() / len(planted),
            "size": (rows["delta_tm"] / truth)[truth != 0].mean(),
            "coverage": covers[rows["p_value"].notna()].mean(),
        }
    )


def judged_proteoforms(rows, planted, ids):
    """The share of the planted proteins with the right groups, and of the others that are split."""
    forms = rows.sort_values("peptide").groupby("id")["form"].agg(list)
    right = sum(forms.get(id) == [1, 1, 1, 2, 2, 2] for id in planted)
    split = len(set(forms.index) - planted)
    return pd.Series({"right": right / len(planted), "split": split / (ids - len(planted))})
