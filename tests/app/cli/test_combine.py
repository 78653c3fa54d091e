"""`meltscope combine`, on the simulated project."""

import pandas as pd
import pytest

from meltscope.app.cli.main import main
from meltscope.model.simulate_projects import ABUNDANCE, BINDS, CELLS_ONLY, demo_project
from tests.app import projects
from tests.app.export.documents import pages


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("results")
    for name, result in projects.results().items():
        (root / name).mkdir()
        result.save(root / name)
    return [root / name for name in projects.results()]


def combine(*words):
    return main(["combine", *map(str, words)])


def test_it_finds_what_was_planted(folders, tmp_path, capsys):
    gene = min(projects.planted(BINDS))
    assert combine(*folders, "--out", tmp_path, "--gene", gene.lower()) == 0

    table = pd.read_csv(tmp_path / "targets.csv")
    assert list(table)[:6] == ["gene", "compound", "p_value", "q_value", "experiments", "verdict"]
    assert table["p_value"].is_monotonic_increasing
    assert table["verdict"].notna().equals(table["q_value"] <= 0.05)
    verdicts, reasons = (table.set_index("gene")[x].dropna() for x in ("verdict", "reason"))
    in_lysate = set(demo_project()[3].table["protein"])
    for kind, verdict in ((BINDS, "direct"), (CELLS_ONLY, "indirect")):
        for each in projects.planted(kind):
            assert verdicts[each] == (verdict if each in in_lysate else "unclear")
    assert len(set(verdicts.index) & projects.planted("")) <= 1  # One in 20 may be false.
    amounts = set(reasons.index[reasons.str.contains("only its amount")])
    assert amounts == projects.planted(ABUNDANCE)
    for each in demo_project():
        measured = table.loc[table[f"q_value: {each.name}"].notna(), "gene"]
        assert set(measured) == set(each.table["protein"]) < set(table["gene"])

    said = capsys.readouterr().err
    assert f"simulatinib has {len(verdicts)} targets in 4 experiments." in said
    assert "not proof" in said
    assert {path.name for path in tmp_path.iterdir()} == {
        *("targets.csv", "evidence.csv", "targets.xlsx", "targets.pdf", "report.html"),
        f"gene_{gene}.pdf",
    }
    assert f"{gene} with simulatinib: direct" in pages(tmp_path / f"gene_{gene}.pdf")[0]


def test_one_file_is_enough(folders, tmp_path, capsys):
    assert combine(folders[1] / "analysis.meltscope", "--out", tmp_path) == 0
    assert "It takes an experiment in lysate" in capsys.readouterr().err
    assert set(pd.read_csv(tmp_path / "targets.csv")["verdict"].dropna()) == {"unclear"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "nowhere. Give a .meltscope file"),
        (["--gene", "HDAC1"], "measured “HDAC1”"),
        (["--compound", "water"], "There is no compound “water”, only “simulatinib”."),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(words, message, folders, tmp_path, capsys):
    assert combine(folders[3], *words, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_it_overwrites_no_input(folders, tmp_path, capsys):
    saved = (folders[0] / "analysis.meltscope").read_bytes()
    (tmp_path / "targets.csv").write_bytes(saved)
    for given, out in ((folders[0], folders[0]), (tmp_path / "targets.csv", tmp_path)):
        assert combine(given, "--out", out) == 2
        assert "Choose another --out." in capsys.readouterr().err
        assert [path.read_bytes() for path in out.iterdir()] == [saved]
