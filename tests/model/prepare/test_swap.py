import pytest

from meltscope.model import api


@pytest.mark.parametrize("replicates", [2, 3, 4])
def test_each_side_gets_the_same_share_of_either_condition(replicates):
    table = api.simulate(30, replicates=replicates, missing=0.2).table
    table["value"] = table["value"].round() + 0.5 * (table["condition"] == "drug")
    result = api.fit(table, swap=True, null_samples=0, normalise="none")
    curves = result.measurements.drop_duplicates(["id", "condition", "replicate"])
    was_drug = (curves["uploaded"] % 1 == 0.5).groupby([curves["id"], curves["condition"]])
    assert len(curves) and (was_drug.mean() == 0.5).all()
    assert "not fitted: cannot be balanced" in set(result.fits["status"])


def test_real_shifts_vanish_under_the_swap():
    table = api.simulate(300, shifted=0.2, shift=5).table
    assert len(api.fit(table, null_samples=1).hits) > 50
    assert api.fit(table, null_samples=1, swap=True).hits.empty


def test_a_design_without_replicates_cannot_be_swapped():
    with pytest.raises(api.InputError, match="needs two replicates"):
        api.fit(api.simulate(5, replicates=1).table, swap=True)


def test_every_comparison_that_can_be_balanced_is_swapped_as_on_its_own():
    table = api.simulate(20, conditions=("vehicle", "once", "low", "high")).table
    table = table.query("condition != 'once' or replicate == '1'")
    result = api.fit(table, swap=True, null_samples=0)
    assert set(result.comparisons["condition"]) == {"low", "high"}
    assert "once against vehicle cannot be balanced." in result.notes
    alone = api.fit(table, swap=True, null_samples=0, pairs=[("low", "vehicle")])
    assert list(result.comparisons.query("condition == 'low'")["abc"]) == list(
        alone.comparisons["abc"]
    )
