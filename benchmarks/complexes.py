"""Complexes on real data, and the tests of complexes and series on simulations."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks.baselines import real_data
from benchmarks.biology import timed
from benchmarks.operations import print_table, sizes
from meltscope.model import api
from meltscope.model.biology.complexes.coaggregation import coaggregation
from meltscope.model.biology.complexes.question import complexes
from meltscope.model.biology.curves.soluble import soluble_curves
from meltscope.model.core.result import is_hit
from tests.model.biology import planted_curves as planted
from tests.model.biology.planted import gmt

TROUBLES = {
    "jitter": {},
    "little noise": {"jitter": 0.1, "noise": 0.02},
    "growing noise, day effects": {"noise_growth": 1, "day_effect": 1},
    "gaps, humps": {"missing": 0.1, "non_sigmoid": 0.1},
    "all, heavy tails, stray curves": planted.ALL_TROUBLES | {"outliers": 0.02},
}


def main():
    size = sizes(__doc__, parts="real,targets,series,few", seeds=2, ids=600)
    parts = {
        "real": real_rows,
        "series": series_rows,
        "targets": target_rows,
        "few": few_protein_rows,
    }
    for part in size.parts.split(","):
        print_table(*parts[part](size))


def real_rows(_size):
    folder = real_data() / "k562_coaggregation"
    corum = folder / "TPCA_TableS3_Protein_Complex.csv"
    result = api.fit(folder / "TPCA_TableS1_Proteomics.csv")
    annotation = api.annotation(result, corum)
    annotation.sets["may_be_complex"] = annotation.sets["source"] == corum.name
    curves, drawing = timed(soluble_curves, result)
    found, testing = timed(complexes, result, curves, annotation)
    table = found.complexes
    yield "K562: complexes at q ≤ 0.05", f"{is_hit(table).sum()} of {len(table)}", "≥ 55"
    yield "  CPU seconds; and for the posteriors", f"{testing:.1f}; {drawing:.1f}", "2"
    spectra = result.fits.set_index("id")["spectra"].sort_values(ascending=False)
    ranked = curves.comparable["sample"].loc[spectra.index]
    yield "  matched random sets at p < 0.05", f"{by_luck(ranked, found.members):.1%}", "≤ 6%"
    aucs = pair_aucs(ranked, pd.read_csv(folder / "TPCA_TableS2_Protein_Pairs.csv"))
    yield "  pair AUC against any proteins; their own", "{:.3f}; {:.3f}".format(*aucs), "0.66; 0.70"

    panobinostat = sorted((real_data() / "panobinostat").iterdir())
    staurosporine = real_data() / "staurosporine" / "staurosporine.csv"
    for name, files in (("Staurosporine", staurosporine), ("Panobinostat", panobinostat)):
        changes = api.biology(api.fit(files, swap=True, null_samples=0), corum).complex_changes
        yield f"{name}, swapped: changes", f"{is_hit(changes).sum()} of {len(changes)}", "none"
    result = api.fit(sorted((real_data() / "methotrexate_no_replicates").iterdir()))
    row = api.biology(result).complex_changes.set_index("set").loc["CPX-569"]
    words = "{distance_control:.2f} to {distance_condition:.2f} °C; {verdict}"
    yield "Methotrexate: the distance in CAF-1", words.format(**row), "tightens"


def by_luck(ranked, members):
    """Each subunit is replaced by one of the 200 proteins that are nearest to it in spectra."""
    random, sets = np.random.default_rng(0), []
    for _, own in list(members.groupby("set")) * 5:
        ranks = ranked.index.get_indexer(own["id"]).clip(100, len(ranked) - 101)
        sets.append(np.unique(ranks + random.integers(-100, 101, len(ranks))))
    p_values = coaggregation(ranked.to_numpy(), [x for x in sets if len(x) > 2], 0)["p_value"]
    return (p_values < 0.05).mean()


def pair_aucs(ranked, pairs):
    """For pairs with over two papers."""
    pairs = pairs[pairs["Publications"] > 2]
    known = np.array([ranked.index.get_indexer(pairs[name]) for name in pairs.columns[:2]])
    known, curves = known[:, (known >= 0).all(axis=0) & (known[0] != known[1])], ranked.to_numpy()
    for pool in (np.arange(len(curves)), np.unique(known)):
        drawn = np.random.default_rng(0).choice(pool, (2, 100_000))
        far, near = (np.abs(curves[a] - curves[b]).mean(axis=1) for a, b in (drawn, known))
        yield mannwhitneyu(far, near).statistic / len(far) / len(near)


def target_rows(size):
    """Complexes in which one to three subunits are targets, and complexes that come apart."""
    counts, tables = (3, 4, 5, 6, 8, 12, 20), []
    for seed, replicates in product(range(1000, 1000 + size.seeds), (1, 2, 3)):
        table, sets = planted.with_targets_in_complexes(
            2000,
            counts,
            12,
            seed=10 * seed + replicates,
            replicates=replicates,
            **planted.ALL_TROUBLES,
        )
        result = api.fit(table, ignore_findings=True)
        with TemporaryDirectory() as folder:
            (path := Path(folder, "sets.gmt")).write_text(gmt(sets))
            found = complexes(result, soluble_curves(result), api.annotation(result, path)).changes
        found["targets"] = [
            set(sets[x][: int(x[0])]) if x[0].isdigit() else set() for x in found["set"]
        ]
        tables.append(found.assign(replicates=replicates))
    found = pd.concat(tables, ignore_index=True)
    has_targets, comes_apart = found["targets"].map(len) > 0, found["set"].str.startswith("apart")
    for members in counts:
        own = found["members"] == members
        false, true = (
            f"{(rows['p_value'] <= 0.05).mean():.1%}; {is_hit(rows).mean():.1%} of {len(rows)}"
            for rows in (found[own & has_targets], found[own & comes_apart])
        )
        yield f"{members} subunits, at p; q ≤ 0.05: with 1 to 3 targets", false, "≤ 5%"
        yield "  coming apart", true, ""
    for replicates, rows in found[has_targets].groupby("replicates"):
        named = rows["shifting"].map(lambda names: set(names.split(", ")) - {""})
        right = sum(map(len, map(set.intersection, named, rows["targets"])))
        shares = (right / each.map(len).sum() for each in (rows["targets"], named))
        name = f"{replicates} replicates: targets named; names that are targets"
        yield name, "{:.0%}; {:.0%}".format(*shares), ""


def few_protein_rows(_size):
    for ids in (3, 10, 30, 600):
        tests = planted.unchanged_series(ids, 3000 // ids, seed=1000 + ids)
        shares = (tests[["p_value", "trend_p_value"]] <= 0.05).mean()
        name = f"Series of {ids} unchanged proteins, at p ≤ 0.05: change; trend"
        yield name, "{:.1%}; {:.1%}".format(*shares), "≤ 5%"


def series_rows(size):
    def trial(settings):
        table, changed, rising = planted.time_course(size.ids, 0.2, **settings)
        tests = api.biology(api.fit(table, null_samples=0, ignore_findings=True)).series
        for name, column, sought in (
            ("change", "q_value", changed),
            ("trend", "trend_q_value", rising),
        ):
            yield name, planted.tally(set(tests["id"][tests[column] <= 0.05]), changed, sought)

    return simulated_rows(trial, size)


def simulated_rows(trial, size):
    """The seeds have two and three replicates in turn."""
    for at, (name, trouble) in enumerate(TROUBLES.items()):
        settings = [{"seed": 100 * at + x, "replicates": 2 + x % 2} for x in range(size.seeds)]
        trials = pd.concat(pd.DataFrame(dict(trial(trouble | each))) for each in settings)
        for test, (false, power) in trials.groupby(level=0).mean().items():
            yield f"False discoveries, power: {test}; {name}", f"{false:.3f}, {power:.0%}", "≤ 0.07"


if __name__ == "__main__":
    main()
