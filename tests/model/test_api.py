import subprocess
import sys

import pandas as pd
import pytest
import torch

from meltscope.model import api
from meltscope.model.compute import workers


def test_reading_does_not_import_torch():
    program = (
        "import sys; from meltscope.model import api; api.read(api.simulate(5).table);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_public_name_is_there():
    assert all(getattr(api, name).__name__ == name for name in api.__all__)
    assert not hasattr(api, "fitt")


def test_workers_give_the_same_result_and_a_bar(monkeypatch, capsys):
    experiment, pools, open_pool = api.read(api.simulate(12).table), [], workers.open_pool
    monkeypatch.setattr(workers, "open_pool", lambda count: pools.append(count) or open_pool(count))
    alone = api.fit(experiment)
    assert (pools, capsys.readouterr().err) == ([], "")
    shared = api.fit(experiment, workers=2, progress=True)
    assert pools == [2]
    assert "%|" in capsys.readouterr().err
    pd.testing.assert_frame_equal(alone.comparisons, shared.comparisons, check_exact=True)


def test_the_caller_keeps_its_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with workers.open_workers(workers.Compute(), cost=1):
            assert torch.get_num_threads() == 1
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("wrong", [{"workers": 0}, {"workers": "2"}, {"device": "gpu"}])
def test_a_wrong_place_to_compute_is_named(wrong):
    with pytest.raises(api.InputError, match=next(iter(wrong))):
        api.fit("never read.csv", **wrong)


def test_questions_about_melting_curves_are_refused_for_a_dose_series():
    table = api.simulate_doses(5).table
    with pytest.raises(api.InputError, match="melting"):
        api.advise(table)
    result = api.fit(table, null_samples=0)
    with pytest.raises(api.InputError, match="melting"):
        api.groupings(api.Protein.from_result(result, "SIM0001"))
