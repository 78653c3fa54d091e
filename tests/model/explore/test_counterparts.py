from dataclasses import replace

import pandas as pd

from meltscope.model import api
from meltscope.model.explore.counterparts import counterparts


def test_ids_are_matched_by_name_and_the_rest_by_gene():
    fitted = api.fit(api.simulate(2).table, null_samples=0)

    def result(*rows):
        fits = pd.DataFrame(rows, columns=["id", "gene", "points", "q_value"])
        tests = fits.assign(condition="drug", control="vehicle", tested="id", p_value=0.5)
        return replace(fitted, fits=fits, comparisons=tests)

    first = result(
        ("P1", "A", 9, 0.01), ("P1-2", "A", 9, 1), ("P2", "B", 5, 0.01), ("P3", "", 5, 0.01)
    )
    second = result(
        ("P1", "A", 9, 1), ("x", "A", 9, 1), ("few", "B", 2, 1), ("y", "b", 9, 0), ("z", "", 9, 0)
    )
    assert counterparts(first, second) == {"P2": "y"}
    table = api.hit_changes(first, second).set_index("id")
    assert table.loc[table["change"] != "neither", "change"].to_dict() == {
        "P1": "lost",
        "P3": "lost",
        "y": "kept",
        "z": "gained",
    }
    assert table.loc["y", "id_first"] == "P2"
