"""Modified peptides, proteoforms and odd peptides, against planted truth."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.baselines import real_data
from benchmarks.operations import print_table
from meltscope.model import api
from tests.model.biology import planted_peptides as planted
from tests.model.biology.planted_curves import ALL_TROUBLES, peptide_hits, tally, with_odd_peptides

SEEDS = range(7201, 7207)  # The methods were shaped on other seeds.
TROUBLES = {"plain": {}, "all troubles": ALL_TROUBLES | {"outliers": 0.01}}
IDS = 120


def biology_of(data, **reading):
    return api.biology(api.fit(data, null_samples=0, ignore_findings=True, **reading))


def mean_of(trial):
    return pd.DataFrame([trial(seed) for seed in SEEDS]).mean()


def modification_rows(name, troubles):
    def trial(seed):
        table, melting, responding = planted.with_modified(IDS, seed=seed, **troubles)
        found = biology_of(table, peptides="keep")
        in_control = found.modifications.query("condition == 'vehicle'")
        judged = {
            "melting": planted.judged_modifications(in_control, melting),
            "response": planted.judged_modifications(found.modification_responses, responding),
        }
        return pd.concat(judged)

    for test, (false, power, size, coverage) in mean_of(trial).unstack(sort=False).iterrows():
        yield (
            f"Modified, {test}, {name}: false discoveries, power, size, coverage",
            f"{false:.3f}, {power:.0%}, {size:.2f}, {coverage:.0%}",
            "≤ 0.07, 85%, 0.9 to 1.1",
        )


def proteoform_rows(name, troubles):
    def trial(seed):
        table, ids = planted.with_proteoforms(IDS, seed=seed, replicates=3, noise=0.12, **troubles)
        return planted.judged_proteoforms(biology_of(table, peptides="keep").proteoforms, ids, IDS)

    right, split = mean_of(trial)
    yield f"Proteoforms, {name}: right groups, split", f"{right:.0%}, {split:.1%}", "80%, ≤ 5%"


def odd_peptide_rows(name, troubles):
    def trial(seed):
        table, responding, melting = with_odd_peptides(
            IDS, seed, replicates=2 + seed % 2, **troubles
        )
        found = biology_of(table, peptides="keep").peptide_differences
        judged = {
            "response": tally(peptide_hits(found, "response", "drug"), responding),
            "curve": tally(peptide_hits(found, "curve", "vehicle"), melting),
        }
        return pd.concat(judged)

    for test, (false, power) in mean_of(trial).unstack(sort=False).iterrows():
        yield f"Odd peptides, {test}, {name}: false, power", f"{false:.3f}, {power:.0%}", "≤ 0.07"


def real_rows():
    """One peptide of each protein becomes the modified form of another, and is moved by 5 °C. So it
    keeps its own noise, and its own distance from that twin."""
    experiment = api.read(sorted((real_data() / "mek_psm").iterdir()), peptides="keep")
    points = experiment.measurements.astype({"id": "str", "peptide": "str"})
    sizes = points[~points["peptide"].str.contains(" ")].groupby(["id", "peptide"]).size()
    whole = sizes[sizes >= 0.9 * sizes.max()].sample(frac=1, random_state=SEEDS[0]).reset_index()
    random, truth = np.random.default_rng(SEEDS[0]), {}
    for id, names in whole.groupby("id")["peptide"]:
        for twin, peptide in list(zip(names.iloc[::4], names.iloc[1::4], strict=False))[:3]:
            own = (points["id"] == id) & (points["peptide"] == peptide)
            truth[f"{twin} Phospho"] = shift = 5 * random.choice([-1, 1])
            for _, curve in points[own].groupby(["condition", "replicate"], observed=True):
                moved = np.interp(
                    curve["temperature"] - shift, curve["temperature"], curve["value"]
                )
                points.loc[curve.index, "value"] = moved
            points.loc[own, "peptide"] = f"{twin} Phospho"
    points = points.astype({"id": "category", "peptide": "category"})
    points = points.sort_values(["id", *experiment.levels, "temperature"], ignore_index=True)
    start = time.process_time()
    result = api.fit(replace(experiment, measurements=points), ignore_findings=True)
    fitted, rows = time.process_time(), api.biology(result).modifications
    seconds = f"{time.process_time() - fitted:.1f} s; {fitted - start:.1f} s"
    rows = rows[rows["condition"] == "DMSO"]
    own = rows[rows["peptide"].isin(truth)].dropna(subset="p_value")
    size = (own["delta_tm"] / own["peptide"].map(truth)).median()
    hits = (own["q_value"] <= 0.05).sum()
    yield "mek_psm: planted, tested, found", f"{len(truth)}, {len(own)}, {hits}", "most"
    yield "mek_psm: median size", f"{size:.2f}", ""
    others = rows.drop(own.index)["q_value"]
    yield (
        "mek_psm: its own oxidised peptides that differ",
        f"{(others <= 0.05).sum()} of {others.count()}",
        "",
    )
    yield "mek_psm: CPU time of Biology; of the fit", seconds, ""


def main():
    kinds = (modification_rows, proteoform_rows, odd_peptide_rows)
    rows = [row for kind in kinds for each in TROUBLES.items() for row in kind(*each)]
    print_table(*rows, *real_rows())


if __name__ == "__main__":
    main()
