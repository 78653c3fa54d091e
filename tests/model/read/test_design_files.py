"""Several design files, and a config that lists more than the files hold."""

import pandas as pd
import pytest

from meltscope.model.core.errors import InputError
from meltscope.model.read.design_files import DesignsDisagree
from meltscope.model.read.load import read_experiment
from tests.model.read import exports
from tests.model.read.exports import BY_CHANNEL, CHANNELS, points, read, truth, write

TABLE = truth()
PLEXES = {
    f"{run}.csv": exports.wide(own, "{channel}").reset_index() for run, own in exports.runs(TABLE)
}
BY_FILE = pd.DataFrame({"file": list(PLEXES), "condition": ["DMSO", "DMSO", "drug", "drug"]})


def test_a_corrected_sheet_beside_the_first_is_a_question(tmp_path):
    right = BY_FILE.merge(BY_CHANNEL, how="cross")
    wrong = right.assign(condition=list(right["condition"][::-1]))
    files = write(tmp_path, PLEXES | {"samples (1).csv": right, "samples.csv": wrong})
    with pytest.raises(DesignsDisagree, match=r"“DMSO” under condition.*“drug”.*Which.*--design"):
        read_experiment(files)
    assert points(read_experiment(files, design=tmp_path / "samples (1).csv")) == points(TABLE)


def test_sheets_may_repeat_and_complete_each_other(tmp_path):
    sheets = {"a.csv": BY_CHANNEL, "a (1).csv": BY_CHANNEL, "b.csv": BY_FILE}
    assert points(read(tmp_path, PLEXES | sheets)) == points(TABLE)


def test_a_sheet_of_doses_does_not_turn_melting_curves_into_a_dose_series(tmp_path):
    doses = pd.DataFrame({"column": CHANNELS, "dose": [0, *(3**step for step in range(9))]})
    with pytest.raises(DesignsDisagree, match="temperatures, and the other gives them doses"):
        read(tmp_path, PLEXES | {"melting.csv": BY_CHANNEL, "doses.csv": doses})


def test_a_missing_file_is_called_so(tmp_path):
    files = exports.isobarquant(TABLE)
    del files[next(iter(files))]
    with pytest.raises(InputError, match=r"“DMSO_1”\. A file is missing"):
        read(tmp_path, files)


def test_panobinostats_two_configs_and_three_files(real_data):
    files = sorted(real_data.glob("panobinostat/*"))
    with pytest.raises(DesignsDisagree):
        read_experiment([*files, *real_data.glob("panobinostat_dose/*.xlsx")])
    with pytest.raises(InputError, match=r"“Vehicle_2”\. A file is missing"):
        read_experiment(files[:-1])
