"""A protein's compounds are ranked by their effect, and bounds are not drawn as estimates."""

import numpy as np
import pandas as pd

from meltscope.app.figures.screen.ranked import ranked


def test_shifts_and_bounds_are_ranked_and_names_stay_text():
    nan, names = np.nan, ["a", "b", "<b>c", "d", "absent"]
    tests = pd.DataFrame(
        {
            "delta_tm": [0.5, nan, -3, nan],
            "delta_tm_low": [-1, 7, -4, nan],
            "delta_tm_high": [2, nan, -2, nan],
            "q_value": [0.6, 0.01, 0.02, 0.9],
            "hit": [False, True, True, False],
        }
    )
    figure = ranked(tests, names, 2, is_small=False)
    drawn = {trace.get("name"): trace for trace in figure["data"]}
    assert figure["layout"]["xaxis"]["ticktext"] == ["b", "a", "&lt;b&gt;c"]
    assert (drawn["hit"]["y"], drawn["hit"]["ids"]) == ([7, -3], ["compound-1", "compound-2"])
    assert drawn["hit"]["marker"]["symbol"] == ["triangle-up", "circle"]
    assert drawn["&lt;b&gt;c"]["x"] == [2]
    assert not any(
        trace.get("name") == "absent" and trace["x"]
        for trace in ranked(tests, names, 4, is_small=True)["data"]
    )
