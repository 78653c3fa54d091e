"""Dose series and ratio assays: known targets, real nulls, calibration, limma and CPU time."""

import itertools
import os
import shutil
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.baselines import real_data
from benchmarks.hits import hits_of
from benchmarks.operations import print_table, sizes
from benchmarks.response_peers import cpu_seconds, curve_curator, limma
from meltscope.model import api
from tests.app.running import MELTSCOPE

TARGETS = {
    "panobinostat_dose": ("HDAC1 HDAC2 HDAC6 TTC38 HDAC10", "the first 4 in at most 25"),
    "panobinostat_2d": ("HDAC1 HDAC2 HDAC6 TTC38 PAH FADS1 FADS2", "6 in at most 60"),
    "jq1_2d": ("BRD2 BRD3 BRD4", "all"),
    "methotrexate_pisa": ("P00374", "first, in at most 10"),
}
PEC50S_OF_TPP = {"HDAC1": 7.6, "HDAC2": 8.0, "TTC38": 7.5}
TROUBLES = {"tail_freedom": 3, "pattern": 0.1, "missing": 0.1, "outliers": 0.01}
IN_2D = {"doses": (0, 0.02, 0.2, 1, 5), "replicates": 1, "temperatures": range(42, 65, 2)}
ASSAYS = {
    "doses": (api.simulate_doses, {}),
    "2D": (api.simulate_doses, IN_2D),
    "2D with uneven cultures": (api.simulate_doses, IN_2D | {"cultures": 0.1, "change": 2}),
    "ratios": (api.simulate_ratios, {}),
    "IMPRINTS": (api.simulate_ratios, {"replicates": 3, "temperatures": range(42, 63, 4)}),
}
FIRST_SEED, ORDERS = 100, 14


def main():
    size = sizes(
        __doc__,
        parts="real,orders,simulated,limma,cost",
        ids=2000,
        seeds=3,
        rscript=shutil.which("Rscript") or "",
        curvecurator=shutil.which("CurveCurator") or "",
    )
    os.environ["OMP_NUM_THREADS"] = "1"
    parts = {"real": real_rows, "orders": order_rows, "simulated": simulated_rows}
    parts |= {"limma": limma_rows, "cost": cost_rows}
    for part in size.parts.split(","):
        print_table(*parts[part](size))


def files_of(folder):
    return sorted((real_data() / folder).iterdir())


def real_rows(size):
    for folder, (targets, wanted) in TARGETS.items():
        experiment = api.read(files_of(folder))
        result = api.fit(experiment)
        hits = result.hits.sort_values("p_value").set_index("id")
        genes = result.fits.set_index("id").reindex(hits.index, columns=["gene"])["gene"]
        names = pd.Series(hits.index + ";" + genes.fillna("").astype(str).to_numpy())
        places = {x: names.index[names.str.contains(rf"\b{x}\b")] + 1 for x in targets.split()}
        found = ", ".join(f"{x} {at[0] if len(at) else '-'}" for x, at in places.items())
        yield f"{folder}: places among {len(hits)} hits", found, wanted
        if folder == "panobinostat_dose":
            gaps = hits["pec50"].reindex(PEC50S_OF_TPP) - pd.Series(PEC50S_OF_TPP)
            yield "  pEC50 less TPP's", ", ".join(f"{x:+.2f}" for x in gaps), "within 0.4"
        yield "  swapped: hits", len(api.fit(experiment, swap=True).hits), "at most 2"


def order_rows(size):
    """Five doses can be shuffled in many ways. These are the ones least like any Hill curve."""
    experiment = api.read(files_of("panobinostat_2d"))
    points = experiment.measurements
    doses, places = np.unique(points["dose"], return_inverse=True)
    curves = doses[:, None] / (doses[:, None] + np.geomspace(doses[1] / 5, doses[-1] * 5, 13))

    def likeness(order):
        return np.abs(np.corrcoef(curves.T, curves[list(order)].T)[:13, 13:]).max()

    counts = []
    for order in sorted(itertools.permutations(range(len(doses))), key=likeness)[:ORDERS]:
        shuffled = replace(experiment, measurements=points.assign(dose=doses[list(order)][places]))
        counts.append(len(api.fit(shuffled, ignore_findings=True).hits))
    yield f"panobinostat_2d in {ORDERS} orders: hits", str(sorted(counts)), "at most 2"


def seeds(size):
    return range(FIRST_SEED, FIRST_SEED + size.seeds)


def scores(comparisons, truth):
    """The false discovery proportion and the power at q <= 0.05, and the power of the longest list
    of which at most 5% are really false."""
    hits, planted = hits_of(comparisons), set(truth["id"])
    true = comparisons.sort_values("p_value")["id"].isin(planted).cumsum().to_numpy()
    best = true[true >= 0.95 * np.arange(1, len(true) + 1)].max(initial=0)
    found = len(hits & planted)
    return (len(hits) - found) / max(len(hits), 1), found / len(planted), best / len(planted)


def simulated_rows(size):
    for name, responding in itertools.product(ASSAYS, (0.01, 0.2)):
        simulate, design = ASSAYS[name]
        found, covered = [], []
        for seed in seeds(size):
            made = simulate(size.ids, responding=responding, seed=seed, **design, **TROUBLES)
            assay = "dose" if "dose" in made.table else "ratio"
            comparisons = api.fit(made.table, assay=assay).comparisons
            found.append(scores(comparisons, made.truth))
            if "pec50" in comparisons:
                rows = made.truth.merge(comparisons, on="id").dropna(subset="pec50_low")
                covered.extend(rows["pec50_x"].between(rows["pec50_low"], rows["pec50_high"]))
        false, power, _ = np.mean(found, axis=0)
        what = f"False discoveries, power: {name}, {responding:.0%} responding"
        yield what, f"{false:.3f}, {power:.0%}", "at most 0.07"
        if covered:
            yield "  coverage of the pEC50's interval", f"{np.mean(covered):.0%}", "90% to 98%"


def limma_rows(size):
    if not size.rscript:
        yield "limma", "skipped", "give --rscript"
        return
    for (name, troubles), replicates in itertools.product(
        {"tidy": {}, "troubled": TROUBLES}.items(), (3, 4, 5)
    ):
        found = []
        for seed in seeds(size):
            made = api.simulate_ratios(
                size.ids, replicates=replicates, change=0.5, seed=seed, **troubles
            )
            both = api.fit(made.table).comparisons, limma(size.rscript, made.table)
            found.append([scores(each, made.truth) for each in both])
        ours, theirs = ("{:.3f}, {:.0%}, {:.0%}".format(*x) for x in np.mean(found, axis=0))
        what = f"False discoveries, power, power at a true 5%: {name}, {replicates} replicates"
        yield what, ours, f"limma: {theirs}"


def cost_rows(size):
    inputs = {name: files_of(name) for name in ("panobinostat_dose", "panobinostat_2d")}
    inputs["staurosporine"] = [real_data() / "staurosporine/staurosporine.csv"]
    for name, files in inputs.items():
        with tempfile.TemporaryDirectory() as folder:
            command = [*MELTSCOPE, "fit", *files, "--out", "out", "--workers", "1"]
            yield f"CPU seconds, file to tables: {name}", f"{cpu_seconds(command, folder):.1f}", ""
    if not size.curvecurator:
        yield "CurveCurator", "skipped", "give --curvecurator"
        return
    hits, seconds = curve_curator(size.curvecurator, api.read(inputs["panobinostat_dose"]))
    targets = hits & set(TARGETS["panobinostat_dose"][0].split())
    yield "CurveCurator on panobinostat_dose: CPU seconds", f"{seconds:.1f}", "5 times ours"
    yield "  targets / hits", f"{len(targets)} / {len(hits)}", ""


if __name__ == "__main__":
    main()
