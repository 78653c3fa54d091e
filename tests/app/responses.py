"""A dose series with each kind of response that needs words of its own."""

import numpy as np

from meltscope.model.simulate_responses import simulate_doses

BIPHASIC, NO_TOP_DOSE, STRONG = "SIM0001", "SIM0002", "SIM0003"
PRECIPITATING = [f"SIM00{number}" for number in range(10, 30)]


def unusual_doses():
    table = simulate_doses(120, responding=0).table
    ids, doses = table["protein"], table["dose"]
    is_top = doses == doses.max()
    changes = np.select(
        [ids == BIPHASIC, ids == NO_TOP_DOSE, ids == STRONG, ids.isin(PRECIPITATING)],
        [
            3 * doses / (doses + 0.02) / (1 + doses / 0.5) - 0.4 * is_top,
            -2 * doses / (doses + 0.05),
            2.0 * (doses > 0),
            -1.5 * is_top,
        ],
    )
    return table.assign(value=table["value"] * 2**changes)[~(is_top & (ids == NO_TOP_DOSE))]
