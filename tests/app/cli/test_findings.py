from meltscope.app.cli.main import main
from tests.model.quality import faults


def test_a_ruined_experiment_stops_the_fit_unless_findings_are_ignored(tmp_path, capsys):
    table = faults.reverse(faults.simulated(12), "drug").rename(columns={"id": "protein"})
    table.to_csv(tmp_path / "table.csv", index=False)
    words = ["fit", str(tmp_path / "table.csv"), "--out", str(tmp_path / "out"), "--workers", "1"]
    assert main(words) == 2
    said = capsys.readouterr().err
    assert said.count("Its channels are in reverse. Reverse its temperatures") == 2
    assert "--ignore-findings" in said and "Not checked" in said
    assert not list((tmp_path / "out").iterdir())

    main([*words, "--ignore-findings", "--null-samples", "0"])
    assert "Warning: drug, replicate 1: the curves rise" in capsys.readouterr().err
    assert "Its channels are in reverse" in (tmp_path / "out" / "report.html").read_text()
