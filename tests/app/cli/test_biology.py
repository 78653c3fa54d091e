import numpy as np
import pandas as pd

from meltscope.app.cli.main import main
from meltscope.model import api
from meltscope.model.simulate import simulate
from tests.model.annotation.uniprot_server import KINASE, mouse_entries, serving_uniprot
from tests.model.biology.planted import gmt

COLUMNS = {
    "enrichment": "set name source condition control direction size hits p_value q_value "
    "representative",
    "rules": "question rule weight stability held_out_auc",
}
CURVE_COLUMNS = {
    "complexes": "set name source condition members distance p_value q_value",
    "complex_changes": "set name source condition control change p_value q_value",
    "series": "id q_value trend trend_q_value",
    "series_profiles": "id condition area tm",
    "peptides": "id peptide abc q_value",
    "peptide_differences": "id peptide test difference q_value",
}


def test_sets_give_the_tables_and_the_reports_section(tmp_path):
    made = simulate(120, shifted=0.15, shift=6, stabilised=1, noise=0.03)
    table, sets, out = tmp_path / "table.csv", tmp_path / "sets.gmt", tmp_path / "out"
    made.table.to_csv(table, index=False)
    sets.write_text(gmt({"<b>shifted": made.truth["id"]}))
    assert main(["fit", str(table), "--out", str(out), "--sets", str(sets), "--workers", "1"]) == 0
    for name, columns in COLUMNS.items():
        written = pd.read_csv(out / f"{name}.csv")
        assert set(columns.split()) <= set(written)
        assert written["set"][0] == "<b>shifted"
    report = (out / "report.html").read_text()
    assert "<b>shifted" not in report
    assert all(words in report for words in ("&lt;b&gt;shifted", "CC BY 4.0", "--sets="))


def test_complexes_series_and_peptides_have_their_tables_and_sections(tmp_path):
    shifts = np.zeros((12, 3, 4))
    shifts[:4, :, :], shifts[4, 2, 0] = np.array([0, 3, 6])[:, None], 7
    made = simulate(12, conditions=("0", "6", "12"), peptides=4, further_shifts=shifts, noise=0.02)
    table, sets, out = tmp_path / "table.csv", tmp_path / "sets.gmt", tmp_path / "out"
    made.table.replace("peptide 1", "<i>site").to_csv(table, index=False)
    sets.write_text(gmt({"trio": ["SIM01", "SIM02", "SIM03"]}))
    flags = ["--sets", str(sets), "--peptides", "keep", "--workers", "1"]
    assert main(["fit", str(table), "--out", str(out), *flags]) == 0
    for name, columns in CURVE_COLUMNS.items():
        assert pd.read_csv(out / f"{name}.csv")[columns.split()].notna().any().all()
    report = (out / "report.html").read_text()
    assert "<i>site" not in report
    assert all(words in report for words in ("&lt;i&gt;site", "order 0, 6, 12", "melt alike"))
    assert "Complexes that" not in report


def test_a_bad_file_of_sets_is_refused_before_anything_is_read(tmp_path, capsys):
    (sets := tmp_path / "sets.gmt").write_text("")
    assert main(["fit", "missing.csv", "--out", str(tmp_path), "--sets", str(sets)]) == 2
    assert "sets.gmt holds no sets" in capsys.readouterr().err


def test_what_is_fetched_serves_the_command_line_and_python(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    values = 2 ** np.random.default_rng(0).normal(20, 0.1, (60, 8))
    values[:8, 4:] *= 2
    table = pd.DataFrame(values, columns=[f"{c}_{r}" for c in ("DMSO", "Drug") for r in "1234"])
    table.insert(0, "protein", [f"Q9Z{at:03}" for at in range(60)])
    table.to_csv(path := tmp_path / "table.csv", index=False)
    fit = ["fit", str(path), "--out", str(tmp_path / "out"), "--also", "biology", "--workers", "1"]
    assert main([*fit, "--taxon", "10090"]) == 2
    assert "meltscope annotation fetch 10090" in capsys.readouterr().err
    with serving_uniprot(mouse_entries(60)) as uniprot:
        monkeypatch.setenv("MELTSCOPE_UNIPROT_URL", uniprot.url)
        assert main(["annotation", "fetch", "10090"]) == 0
    assert main(fit) == 0
    assert pd.read_csv(tmp_path / "out/fits.csv", index_col="id").loc["Q9Z007", "gene"] == "Gene7"
    assert KINASE in set(
        pd.read_csv(tmp_path / "out/enrichment.csv").query("q_value < 0.01")["set"]
    )
    result = api.fit(table)
    assert result.fits.set_index("id").loc["Q9Z007", "description"] == "Protein 7"
    assert len(api.annotation(result).members("uniprot-10090.tsv.gz", KINASE)) == 8
