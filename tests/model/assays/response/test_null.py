"""P-values where the data say little or nothing."""

from meltscope.model import api


def test_a_condition_of_one_sample_keeps_its_p_values_valid():
    table = api.simulate_ratios(3000, replicates=2, responding=0).table
    table = table[(table["condition"] == "vehicle") | (table["replicate"] == "1")]
    result = api.fit(api.read(table, assay="ratio"), ignore_findings=True)
    assert (result.comparisons["p_value"] <= 0.002).mean() < 0.004
    assert result.hits.empty


def test_values_that_never_change_are_no_hits():
    table = api.simulate_doses(30, replicates=1, temperatures=(45, 50, 55)).table
    result = api.fit(table.assign(value=1.0), ignore_findings=True, null_samples=1)
    assert result.comparisons["p_value"].min() > 0.9
    assert result.hits.empty
