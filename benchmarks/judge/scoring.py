"""One row of figures for each experiment. A figure that has no meaning there is NaN or absent."""

import time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.judge.experiments import Experiment, draw
from benchmarks.judge.files import settings_of
from benchmarks.judge.limma import limma
from benchmarks.judge.plan import CONTROL, RATIOS, Plan
from meltscope.model import api

Row = dict[str, Any]
PAIR = ["id", "condition"]
_ABOUT_LABELS = {"swapped", "batch", "reversed", "duplicated", "technical"}
# A share of a smaller effect means little: a change of shape may leave the melting point as it is.
_SIZEABLE = {"delta_tm": 0.5, "log2_change": 0.1}


def fit(experiment: Experiment, **options: Any) -> api.Result | None:
    """An experiment that is stopped is fitted anyway, and the result's findings show the stop.
    None if a design that cannot answer is refused even then."""
    settings = settings_of(experiment.plan) | {"design": experiment.design, "progress": False}
    settings |= options
    try:
        return api.fit(experiment.table, **settings)
    except api.InputError:
        settings["ignore_findings"] = True
    try:
        return api.fit(experiment.table, **settings)
    except api.InputError:
        if experiment.plan.expected != "refusal":
            raise
        return None


def judge(seed: int, with_limma: bool = False, **forced: Any) -> Row:
    """Draws, fits and scores. If the fit raises an error, the row holds it under `failure`."""
    start, experiment = time.process_time(), draw(seed, **forced)
    try:
        result = fit(experiment)
    except Exception as error:
        row = _described(experiment.plan) | {"failure": f"{type(error).__name__}: {error}"}
    else:
        row = score(experiment, result)
    if with_limma and experiment.plan.assay in RATIOS and "fdp" in row:
        figures = hit_figures(limma(experiment), experiment.responders)
        row |= {f"limma_{name}": value for name, value in figures.items()}
    return row | {"seconds": round(time.process_time() - start, 2)}


def score(experiment: Experiment, result: api.Result | None) -> Row:
    plan, findings = experiment.plan, result.findings if result is not None else ()
    row = _described(plan)
    row["findings"] = "|".join(sorted({f"{each.kind}:{each.severity}" for each in findings}))
    stops = {each.kind for each in findings if each.severity == "stop"}
    stopped = bool(stops)
    if plan.expected == "refusal":  # Advice to change labels that are right is no refusal.
        return row | {"missed_refusal": float(result is not None and stops <= _ABOUT_LABELS)}
    if plan.expected == "stop":
        return row | {"missed_stop": float(not stopped)}

    warned = any(each.severity != "note" and each.kind in _ABOUT_LABELS for each in findings)
    if not plan.has_crossing_batch:
        row |= {"false_stop": float(stopped), "label_warning": float(warned)}
    else:
        row["batch_warning"] = float(warned)
        if experiment.responders["clear"].any():
            row["batch_stop"] = float(stopped)
    tests = result.comparisons.astype({"id": str, "condition": str})
    tests = tests[(tests["tested"] == "id") & (tests["control"] == CONTROL)]
    row |= hit_figures(tests, experiment.responders)
    row |= effect_figures(tests, experiment.effects)
    return row | outlier_figures(result.replicates, experiment.outliers)


def hit_figures(tests: pd.DataFrame, responders: pd.DataFrame) -> Row:
    """`power_at_5` is that of the longest list, by p-value, of which at most 5% are truly false."""
    tests = tests.dropna(subset="p_value").sort_values("p_value", kind="stable")
    is_true, is_hit = _is_in(tests, responders, PAIR), (tests["q_value"] <= 0.05).to_numpy()
    clear = responders[responders["clear"]]
    found = is_true.cumsum()
    longest = found[found >= 0.95 * np.arange(1, len(found) + 1)].max(initial=0)
    return {
        "responders": len(responders),
        "hits": int(is_hit.sum()),
        "fdp": (is_hit & ~is_true).sum() / max(is_hit.sum(), 1),
        "power": _share((is_hit & is_true).sum(), len(responders)),
        "power_clear": _share((is_hit & _is_in(tests, clear, PAIR)).sum(), len(clear)),
        "power_at_5": _share(longest, len(responders)),
    }


def effect_figures(tests: pd.DataFrame, effects: pd.DataFrame) -> Row:
    """Among the true responders, hits or not. `bias` is a share of the true effect, and negative
    if effects come out too small. `pec50_bias` is in decades. A bound counts as an interval."""
    tests = tests.assign(temperature=np.nan)
    if effects["temperature"].notna().any():
        tests["temperature"] = tests["peak_temperature"].astype(float).round(1)
    found = effects.merge(tests, on=[*PAIR, "temperature"], suffixes=("_true", ""))
    name = "delta_tm" if "delta_tm" in effects else "log2_change"
    sizeable = found[found[f"{name}_true"].abs() >= _SIZEABLE[name]]
    true, estimate = sizeable[[f"{name}_true", name]].dropna().to_numpy(float).T
    row = {
        "bias": _share(((estimate - true) * np.sign(true)).sum(), np.abs(true).sum()),
        "coverage": _coverage(found, name),
    }
    if "pec50" in effects:
        if "pec50_temperature" in tests:  # Earlier releases read it at the peak.
            tests["temperature"] = tests["pec50_temperature"].astype(float).round(1)
        found = effects.merge(tests, on=[*PAIR, "temperature"], suffixes=("_true", ""))
        errors = (found["pec50"] - found["pec50_true"]).dropna()
        row["pec50_bias"] = _share(errors.sum(), len(errors))
        row["pec50_coverage"] = _coverage(found, "pec50")
    return row


def outlier_figures(replicates: pd.DataFrame, planted: pd.DataFrame) -> Row:
    """Shares of the replicates, and for `marked_proteins` of the proteins, flagged falsely."""
    judged = replicates.dropna(subset="outlier")
    flagged = judged["outlier"].to_numpy(bool)
    is_planted = _is_in(judged, planted, [*PAIR, "replicate"])
    marked = judged.loc[flagged & ~is_planted, "id"].nunique()
    return {
        "false_flags": _share((flagged & ~is_planted).sum(), (~is_planted).sum()),
        "marked_proteins": _share(marked, judged["id"].nunique()),
        "outliers_found": _share((flagged & is_planted).sum(), is_planted.sum()),
    }


def _described(plan: Plan) -> Row:
    return {
        "seed": plan.seed,
        "assay": plan.assay,
        "traits": "|".join(plan.traits),
        "proteins": plan.proteins,
        "compounds": plan.compounds,
        "replicates": "{}v{}".format(*plan.replicates),
        "expected": plan.expected,
    }


def _coverage(found: pd.DataFrame, name: str) -> float:
    true, low, high = found[[f"{name}_true", f"{name}_low", f"{name}_high"]].to_numpy(float).T
    is_given = ~np.isnan(true) & ~(np.isnan(low) & np.isnan(high))
    return _share((is_given & ~(true < low) & ~(true > high)).sum(), is_given.sum())


def _is_in(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> np.ndarray:
    known = set(zip(*(others[key].astype(str) for key in keys), strict=True))
    own = zip(*(rows[key].astype(str).tolist() for key in keys), strict=True)
    return np.array([each in known for each in own], bool)


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
