"""Frequent hitters and the list of a whole screen, against planted truth.

python -m benchmarks.screens [--kept] [--count N]
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.judge import DEVELOPMENT, KEPT, draw
from benchmarks.judge.plan import Plan
from benchmarks.judge.scoring import PAIR, fit
from benchmarks.judge.truth import _responders, simulated_proteins
from meltscope.model import api
from meltscope.model.simulate_screen import HITTER, simulate_screen

# The name of a row, the result, the pairs that truly respond, and the planted frequent hitters.
Case = tuple[str, api.Result, pd.DataFrame, set[str]]
# By the number of compounds: the proteins, and how many times `count` screens are drawn.
JUDGED = {5: (600, 2), 6: (600, 2), 10: (600, 2), 14: (600, 1), 28: (400, 1), 99: (200, 0.25)}
OTHER_TRUTHS = ("nothing", "few_targets", "family", "one_way")
FAMILIES = {6: (3,), 12: (4, 3), 24: (8, 4, 3), 48: (12, 6, 4, 3), 100: (25, 12, 6, 4, 3)}
_PLAIN = {"assay": "pisa", "layout": "two_vehicles", "source": "", "mistake": "", "peptides": False}


def judged(seeds: Iterator[int], count: int) -> Iterator[Case]:
    for compounds, (proteins, times) in JUDGED.items():
        draws = max(1, round(times * count))
        others = [OTHER_TRUTHS[at % len(OTHER_TRUTHS)] for at in range(1, draws // 2 + 2)]
        for truth in ["frequent_hitters"] * draws + others:
            made = draw(next(seeds), truth=truth, compounds=compounds, proteins=proteins, **_PLAIN)
            name = "judge" if truth == "frequent_hitters" else "judge, other truths"
            hitters = set(made.signals.rows["protein"].unique()[_hitters(made.plan)])
            yield f"{name}, {compounds}", fit(made), made.responders, hitters


def _hitters(plan: Plan) -> np.ndarray:
    """They are planted last, so the same plan without them has the same other targets."""
    proteins = simulated_proteins(plan)
    without = _responders(replace(plan, truth="few_targets"), proteins)
    added = (_responders(plan, proteins) != without).any(axis=1)
    return added & (plan.truth == "frequent_hitters")


def with_families(seeds: Iterator[int], count: int) -> Iterator[Case]:
    for compounds, families in FAMILIES.items():
        for share in (0.6, 0.2) if compounds > 12 else (0.6,):
            for _ in range(max(1, count * 12 // max(compounds, 12))):
                made = simulate_screen(
                    300,
                    compounds=compounds,
                    families=families,
                    hitter_share=share,
                    seed=next(seeds),
                )
                hitters = set(made.truth["id"][made.truth["kind"] == HITTER])
                result = api.fit(made.table, progress=False)
                yield f"families, hitters in {share:.0%}, {compounds}", result, made.truth, hitters


def scored(name: str, result: api.Result, responders: pd.DataFrame, hitters: set[str]) -> dict:
    tests = result.comparisons.astype(dict.fromkeys(PAIR, str))
    is_true = tests.set_index(PAIR).index.isin(responders.set_index(PAIR).index)
    is_hit, is_listed = tests["q_value"] <= 0.05, tests["screen_q_value"] <= 0.05
    is_marked, is_hitter = tests["cautions"].str.contains("frequent"), tests["id"].isin(hitters)
    return {
        "screen": name,
        "screens": 1,
        "hitters' hits": (is_hit & is_hitter).sum(),
        "marked": (is_marked & is_hitter).sum(),
        "other hits": (is_hit & ~is_hitter).sum(),
        "wrongly marked": (is_marked & ~is_hitter).sum(),
        "true targets": (is_hit & is_true & ~is_hitter).sum(),
        "targets marked": (is_marked & is_true & ~is_hitter).sum(),
        "FDP, own lists pooled": (is_hit & ~is_true).sum() / max(is_hit.sum(), 1),
        "FDP, whole screen": (is_listed & ~is_true).sum() / max(is_listed.sum(), 1),
    }


def summary(rows: list[dict]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    table = pd.concat([table, table.assign(screen="all")]).groupby("screen", sort=False).sum()
    wholes = {"marked": "hitters' hits", "wrongly marked": "other hits"}
    wholes["targets marked"] = "true targets"
    wholes |= dict.fromkeys(table.filter(like="FDP"), "screens")
    return table.assign(**{name: table[name] / table[whole] for name, whole in wholes.items()})


def seconds_for_a_large_screen() -> float:
    """100 compounds by 8,000 proteins: 20 renamed copies of a screen of 400."""
    made = simulate_screen(400, compounds=100, families=FAMILIES[100])
    result = api.fit(made.table, progress=False)
    tables = {
        name: pd.concat(
            [rows.assign(id=rows["id"].astype("str") + f"-{copy}") for copy in range(20)],
            ignore_index=True,
        )
        for name, rows in {"fits": result.fits, "comparisons": result.comparisons}.items()
    }
    api.screen(result)  # For its imports.
    start = time.process_time()
    api.screen(replace(result, **tables))
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kept", action="store_true", help="the seeds for final figures")
    parser.add_argument("--count", type=int, default=4, help="screens of a middling size a row")
    asked = parser.parse_args()
    seeds = iter(KEPT if asked.kept else DEVELOPMENT)
    rows = [scored(*case) for kind in (judged, with_families) for case in kind(seeds, asked.count)]
    print(summary(rows).round(3).to_string())
    print(f"The matrix of 100 compounds by 8,000 proteins: {seconds_for_a_large_screen():.2f} s")
