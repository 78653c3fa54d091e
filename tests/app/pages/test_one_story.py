"""The file of curves and the screen both draw the curves behind the stated numbers.

test_report_viewer.py holds the report to the same curves.
"""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.app.pages.live import address, plotted, title, traces

PAIR = ("drug", "vehicle")


def area_and_shift(curves):
    """From the (temperatures, fractions) of the condition and of the control."""
    (x, one), (_, other) = curves = [np.array(curve, dtype=float) for curve in curves]
    melting = []
    for temperatures, fractions in curves:
        assert fractions[0] == pytest.approx(1)
        after = np.argmax(fractions <= 0.5)
        cell = [after, after - 1]
        melting.append(np.interp(0.5, fractions[cell], temperatures[cell]))
    return np.trapezoid(one - other, x), melting[0] - melting[1]


def longest_line(drawn, name):
    own = [trace for trace in drawn if trace.get("name") == name and trace["mode"] == "lines"]
    return max(((trace["x"], trace["y"]) for trace in own), key=lambda xy: len(xy[0]))


def test_area_and_shift_follow_from_the_curves_wherever_they_are_drawn(page, finished):
    analysis = finished.analysis
    stated = analysis.result.hits.dropna(subset="delta_tm").set_index("id").head(3)
    assert len(stated) == 3
    exports = f"/export/{analysis.dataset_id}/{analysis.id}"
    table = pd.read_csv(io.BytesIO(page.request.get(f"{exports}/curves.csv").body()))
    table = table[table["level"] == "condition"].set_index(["id", "condition"]).sort_index()

    for id, row in stated.iterrows():
        page.goto(f"{address(analysis)}?protein={id}")
        expect(title(page)).to_have_text(id)
        plotted(page, "curves", "Soluble fraction")
        screen = traces(page, "curves")
        sources = {
            "file": [table.loc[(id, x), ["temperature", "fraction"]].to_numpy().T for x in PAIR],
            "screen": [longest_line(screen.values(), name) for name in PAIR],
        }
        for source, curves in sources.items():
            expected = pytest.approx((row["abc"], row["delta_tm"]), abs=1e-3)
            assert area_and_shift(curves) == expected, source
        marks = [screen[f"Tm of {name}"]["x"][0] for name in PAIR]
        assert marks == pytest.approx([row["tm_condition"], row["tm_control"]])
        printed = [f"{row['delta_tm']:+.1f}", f"{row['abc']:+.2f}"]
        numbers = page.locator("#protein-test .stat strong").all_inner_texts()
        assert [text.replace("−", "-") for text in numbers[1:]] == printed
