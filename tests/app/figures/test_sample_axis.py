import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meltscope.app.figures.sample_axis import concentration, dose_axis, ec50, sample_axis


@given(st.sets(st.floats(1e-6, 1e5), min_size=1, max_size=12), st.booleans())
def test_the_vehicle_stands_apart_and_each_tick_is_at_its_dose(doses, brief):
    samples = pd.DataFrame({"dose": [0, *sorted(doses)]})
    axis = dose_axis(samples["dose"], brief=brief)
    vehicle, *places = axis.place(samples)
    assert places == pytest.approx(np.log10(sorted(doses)))
    assert (vehicle, places[-1]) == pytest.approx(axis.ends)
    assert vehicle < places[0] - 0.2
    (first, name), *ticks = axis.ticks.items()
    assert (first, name) == (pytest.approx(vehicle), "0" if brief else "vehicle")
    assert 1 <= len(ticks) <= (3 if brief else 6)
    assert [float(text) for _, text in ticks] == pytest.approx([10**at for at, _ in ticks], 0.01)


@pytest.mark.parametrize(
    ("micromolar", "text"),
    [(0.025, "25 nM"), (1, "1 µM"), (0.99999, "1 µM"), (2000, "2 mM"), (1.5e-4, "150 pM")],
)
def test_a_concentration_takes_the_unit_that_suits_it(micromolar, text):
    assert concentration(micromolar) == text


def test_a_pec50_is_of_the_molar_concentration():
    assert [ec50(each) for each in (9, 7.6, 6, 3)] == ["1 nM", "25 nM", "1 µM", "1 mM"]


def test_a_level_that_the_user_called_dose_is_no_axis():
    samples = pd.DataFrame({"dose": pd.Categorical(["1", "2"]), "temperature": [37.0, 40.0]})
    assert sample_axis(samples).ends == (37, 40)
