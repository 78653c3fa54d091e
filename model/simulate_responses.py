"""Simulated dose series and ratio assays, with planted truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.simulate import Simulation

DOSES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)  # µM
TEMPERATURES_2D = (42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62, 64)


@dataclass(frozen=True)
class Troubles:
    """responding: the share of IDs with a change, of about `change` in log2; three in four go up.
    noise: the median SD in log2. It is Student's t if `tail_freedom`.
    loading: the SD of each sample's offset. pattern: that of one pattern over the samples, which
        each ID has a share of, as with keratin or a channel that leaks.
    cultures: the SD of each culture's own change where its ID melts, at several temperatures. In a
        tenth of the IDs it is five times that.
    outliers: the share of replicates with six times the noise. missing: the share of values lost.
    """

    responding: float = 0.05
    change: float = 1.0
    noise: float = 0.12
    tail_freedom: float | None = None
    loading: float = 0.1
    pattern: float = 0.0
    cultures: float = 0.0
    outliers: float = 0.0
    missing: float = 0.0
    seed: int = 0


def simulate_doses(
    ids: int = 200,
    *,
    doses: Sequence[float] = DOSES,
    replicates: int = 2,
    temperatures: Sequence[float] = (),
    planted: np.ndarray | None = None,
    **troubles: float,
) -> Simulation:
    """A compound's dose series. Keywords are the fields of Troubles. `truth` has each pEC50.

    planted: each ID's change in log2, in place of changes drawn by chance.
    """
    axes = {"condition": ["compound"], "dose": doses}
    return _simulated(ids, axes, replicates, temperatures, planted, Troubles(**troubles))  # type: ignore[arg-type]


def simulate_ratios(
    ids: int = 200,
    *,
    replicates: int = 4,
    temperatures: Sequence[float] = (),
    planted: np.ndarray | None = None,
    **troubles: float,
) -> Simulation:
    """A drug against its vehicle. Keywords are as for `simulate_doses`."""
    axes = {"condition": ["vehicle", "drug"]}
    return _simulated(ids, axes, replicates, temperatures, planted, Troubles(**troubles))  # type: ignore[arg-type]


def _simulated(
    ids: int,
    axes: dict,
    replicates: int,
    temperatures: Sequence[float],
    planted: np.ndarray | None,
    troubles: Troubles,
) -> Simulation:
    random = np.random.default_rng(troubles.seed)
    axes = axes | {"replicate": [str(number + 1) for number in range(replicates)]}
    axes |= {"temperature": temperatures} if len(temperatures) else {}
    samples = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(
        index=False
    )
    names = np.array([f"SIM{number:04}" for number in range(1, ids + 1)])
    per_id, shape = (ids, 1), (ids, len(samples))

    responds = random.permutation(ids)[:, None] < round(troubles.responding * ids)
    changes = responds * troubles.change * random.uniform(0.6, 1.4, per_id)
    changes *= np.where(random.random(per_id) < 0.75, 1, -1)
    if planted is not None:
        changes, responds = planted[:, None], planted[:, None] != 0
    truth = pd.DataFrame(
        {"id": names, "condition": axes["condition"][-1], "log2_change": changes[:, 0]}
    )
    if "dose" in axes:
        lowest, highest = np.log10(sorted(axes["dose"])[1 :: len(axes["dose"]) - 2])
        log_ec50 = random.uniform(lowest + 0.4, highest - 0.7, per_id)
        odds = (samples["dose"].to_numpy() / 10**log_ec50) ** random.uniform(0.8, 1.6, per_id)
        response, truth["pec50"] = odds / (1 + odds), 6 - log_ec50
    else:
        response = (samples["condition"] == "drug").to_numpy()[None]
    levels = random.normal(20, 2, per_id) + np.zeros(shape)
    if len(temperatures):
        past = samples["temperature"].to_numpy() - random.normal(52, 3, per_id)
        levels += np.log2(0.05 + 1 / (1 + np.exp(past / 2.5)))
        changes = changes * np.exp(-(((past - 2) / 4) ** 2) / 2)
    levels += np.log2(1 + (2**changes - 1) * response)  # The amount follows the occupancy.

    curve = samples.groupby(["condition", "replicate"], sort=False).ngroup().to_numpy()
    spoiled = random.random((ids, curve.max() + 1)) < troubles.outliers
    errors = random.standard_t(troubles.tail_freedom or 1e6, shape) * (1 + 5 * spoiled[:, curve])
    logs = levels + errors * troubles.noise * random.lognormal(0, 0.35, per_id)
    logs += random.normal(0, troubles.loading, len(samples))
    logs += random.normal(0, troubles.pattern, len(samples)) * random.normal(size=per_id)
    rows, columns = (random.random(shape) >= troubles.missing).nonzero()
    if troubles.cultures:
        logs += _uneven_cultures(samples, past, troubles.cultures, random)
    table = samples.take(columns).reset_index(drop=True).assign(value=2 ** logs[rows, columns])
    table.insert(0, "protein", names[rows])
    strays, curves = spoiled.nonzero()
    outliers = (
        samples[["condition", "replicate"]].drop_duplicates().take(curves).assign(id=names[strays])
    )
    return Simulation(
        table, truth[responds[:, 0]].reset_index(drop=True), outliers.reset_index(drop=True)
    )


def _uneven_cultures(
    samples: pd.DataFrame, past: np.ndarray, sd: float, random: np.random.Generator
) -> np.ndarray:
    """past: (IDs, samples), in °C past the melting point."""
    cultures = samples.groupby(list(samples.columns.drop("temperature"))).ngroup().to_numpy()
    sds = sd * random.choice([1, 5], (len(past), 1), p=[0.9, 0.1])
    heights = sds * random.normal(size=(len(past), cultures.max() + 1))
    return heights[:, cultures] * np.exp(-((past / 5) ** 2) / 2)


def demo_dose_table() -> pd.DataFrame:
    return _described(simulate_doses(400, outliers=0.01, missing=0.01, seed=1))


def demo_2d_table() -> pd.DataFrame:
    doses = (0, 0.02, 0.2, 1, 5)
    return _described(
        simulate_doses(300, doses=doses, replicates=1, temperatures=TEMPERATURES_2D, seed=1)
    )


def demo_ratio_table() -> pd.DataFrame:
    return _described(simulate_ratios(500, outliers=0.01, missing=0.01, seed=1))


def _described(made: Simulation) -> pd.DataFrame:
    changes = made.truth.set_index("id")["log2_change"].map(", changed by {:+.1f} in log2".format)
    description = "Simulated" + made.table["protein"].map(changes).fillna("")
    return made.table.assign(value=made.table["value"].round(1), description=description)
