import pytest

from meltscope.model import api


@pytest.mark.parametrize("count", ["peptides", "spectra"])
def test_curves_that_rest_on_too_few_are_left_out_and_say_so(count):
    table = api.simulate(3).table
    one_curve = (table["condition"] == "drug") & (table["replicate"] == "2")
    is_weak = (table["protein"] == "SIM1") | ((table["protein"] == "SIM2") & one_curve)
    result = api.fit(table.assign(**{count: 3 - is_weak}), null_samples=0, **{f"min_{count}": 3})
    assert result.fits["curves"].tolist() == [0, 3, 4]
    assert result.fits["status"][0] == f"not fitted: fewer than 3 {count}"
    assert result.replicates["status"][5] == f"fewer than 3 {count}"


@pytest.mark.parametrize("count", ["peptides", "spectra"])
def test_a_count_that_the_data_lack_cannot_be_required(count):
    with pytest.raises(api.InputError, match=f"no number of {count}"):
        api.fit(api.simulate(1).table, **{f"min_{count}": 2})
