"""benchmarks/choices.py measures how often the advice is right, over many seeds."""

import pytest

from benchmarks.choices import advised
from meltscope.model import api
from meltscope.model.stats import advice


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(advice, "SAMPLE_IDS", 40)


@pytest.mark.parametrize("model", advice.MODELS)
def test_it_names_the_model_that_made_the_data(model):
    found = advised(*model, seed=0, ids=80)
    assert (found.lengthscales, found.output_scales) == model
    assert found.sentence.startswith(f"Use {advice.describe(*model)}: ")
    assert found.ids == 40
    # The freest model always fits best, which is why the raw gain cannot decide.
    assert found.models["gain"].idxmax() == 3
    assert (found.models["penalised"] <= found.models["gain"]).all()


def test_a_freedom_is_not_advised_if_its_fit_cannot_be_found_again(monkeypatch):
    fit = advice.fit_curves

    def unsteady(curves, freedom, *rest):
        return fit(curves, freedom, *rest).with_facts(start_agreement=1 / freedom.lengthscales**2)

    monkeypatch.setattr(advice, "fit_curves", unsteady)
    found = advised(2, "shared", seed=0, ids=40)
    assert found.lengthscales == 1
    assert (
        "a second lengthscale fits better, but then the starts disagree in 100%" in found.sentence
    )


def test_the_examples_are_the_proteins_with_a_spoiled_replicate():
    made = api.simulate(40, replicates=3, outliers=0.06, jitter=0.1)
    found = api.advise(made.table)
    assert found.output_scales == "per-replicate"
    assert set(found.examples["id"]) <= set(made.outliers["id"])


def test_data_without_replicates_get_the_reason():
    with pytest.raises(api.InputError, match="no replicates"):
        api.advise(api.simulate(10, replicates=1).table)
