"""Each source's own quantities, marks and kinds of row."""

import numpy as np
import pandas as pd
import pytest

from meltscope.app.export.spreadsheets import workbook
from meltscope.model.core.errors import InputError
from tests.model.read import exports
from tests.model.read.exports import BY_CHANNEL, beside, points, read, reasons, says, truth, wide

TABLE = truth()
HALVES = TABLE.assign(value=TABLE["value"] / 2)


def changed(files, change):
    """The files, with a change to every table but a design."""
    return {name: each if each is BY_CHANNEL else change(each) for name, each in files.items()}


def spectronaut_precursors(table):
    (report,) = exports.spectronaut_long(table).values()
    return {"report.tsv": report.assign(**{"FG.MS2RawQuantity": report["PG.Quantity"] / 2})}


def peptide_groups(table):
    spread = wide(exports.in_halves(table), "Abundance: {sample}", ["protein", "peptide"])
    names = {"protein": "Master Protein Accessions", "peptide": "Annotated Sequence"}
    return {"groups.txt": spread.reset_index().rename(columns=names)}


@pytest.mark.parametrize(
    ("export", "column", "good", "bad"),
    [
        (exports.diann_report, "Global.Q.Value", 0.01, 0.02),
        (exports.diann_report, "Global.PG.Q.Value", "0,001", "0,4"),
        (exports.diann_report, "Lib.PG.Q.Value", 0, 0.02),
        (exports.diann_report, "Q.Value", 0.03, 0.2),
        (spectronaut_precursors, "EG.IsImputed", False, True),
        (spectronaut_precursors, "EG.Qvalue", "Profiled", 0.3),
        (spectronaut_precursors, "PG.Qvalue", 1e-5, 0.03),
        (exports.fragpipe_spectra, "Quan Usage", "true", "false"),
        (exports.fragpipe_spectra, "Is Contaminant", "false", "true"),
        (exports.maxquant_evidence, "Reverse", "", "+"),
        (exports.discoverer_proteins, "Protein FDR Confidence: Combined", "High", "Low"),
        (exports.discoverer_spectra, "Quan Info", "", "ExcludedByMethod"),
        (exports.discoverer_spectra, "Peptide Quan Usage", "Used", "Not Used"),
        (peptide_groups, "Quan Info", "", "NotUnique"),
        (peptide_groups, "Confidence", "High", "Low"),
    ],
)
def test_marked_rows_are_left_out_and_counted(export, column, good, bad, tmp_path):
    def with_marked_copies(rows):
        other = rows.replace(r"^SIM", "BAD", regex=True)
        return pd.concat([rows.assign(**{column: good}), other.assign(**{column: bad})])

    files = export(TABLE)
    experiment = read(tmp_path, changed(files, with_marked_copies))
    assert points(experiment) == points(TABLE)
    (count,) = reasons(experiment).values()
    assert count == sum(len(each) for each in files.values() if each is not BY_CHANNEL)


@pytest.mark.parametrize("name", ["cRAP-P00761", "Cont_P00761", "P1;cRAP-P2"])
def test_contaminants_by_their_prefix(name, tmp_path):
    experiment = read(tmp_path, exports.diann_report(TABLE.replace("SIM1", name)))
    assert (len(experiment.annotations), reasons(experiment)) == (3, {"Contaminant": 80})


def test_values_marked_as_imputed_in_a_wide_table(tmp_path):
    spread = wide(TABLE, "{sample}.raw.FG.MS2RawQuantity")
    marks = wide(TABLE.assign(value=TABLE["temperature"] == 67), "{sample}.raw.EG.IsImputed")
    experiment = read(
        tmp_path, beside(spread, marks, **{"PG.Genes": ..., "EG.PrecursorId": "_A_.2"})
    )
    assert points(experiment) == points(TABLE.query("temperature < 67"))
    assert says(experiment, "16 imputed values")


def test_spectronauts_raw_quantity_comes_before_its_normalised_ones(tmp_path):
    files = changed(spectronaut_precursors(TABLE), lambda x: x.assign(**{"PG.Quantity": 7e5}))
    assert points(read(tmp_path, files)) == points(TABLE)


@pytest.mark.parametrize(
    ("quantity", "part"), [("PEP.Quantity", "FG.Charge"), ("FG.Quantity", "F.FrgIon")]
)
def test_a_quantity_counts_once_for_what_it_measures(quantity, part, tmp_path):
    (rows,) = exports.spectronaut_long(TABLE).values()
    rows[quantity] = rows.pop("PG.Quantity") / 2
    report = pd.concat([rows.assign(**{part: 2}), rows.iloc[::3].assign(**{part: 3})])
    assert points(read(tmp_path, report)) == points(TABLE)
    kept = read(tmp_path, report, peptides="keep")
    assert points(kept) == points(HALVES)
    assert sum(reasons(kept).values()) == len(report) - len(rows)


def test_each_channel_of_plexdia_is_a_sample(tmp_path):
    (report,) = exports.diann_report(TABLE).values()
    report["Channel"] = np.where(report["Run"].str.startswith("DMSO"), "0", "4")
    report["Run"] = report["Run"].str.replace(r"^[^_]+_", "TPP_R", regex=True)
    assert points(read(tmp_path, report)) == points(TABLE.replace({"DMSO": "0", "drug": "4"}))
    labelled = report.assign(**{"Modified.Sequence": "(mTRAQ-n-" + report.pop("Channel") + ")AAK"})
    with pytest.raises(InputError, match="no column named Channel"):
        read(tmp_path, labelled.sample(frac=1, random_state=0))


def test_each_label_of_discoverer_s_silac_is_a_sample(tmp_path):
    table = TABLE.replace({"DMSO": "Light", "drug": "Heavy"})
    rows = exports.in_halves(table)
    matches = {
        "Master Protein Accessions": rows["protein"],
        "Annotated Sequence": rows["peptide"],
        "Spectrum File": rows["sample"].str.replace(r"^[^_]+_", "TPP_R", regex=True),
        "Quan Channel": rows["condition"],
        "Precursor Abundance": rows["value"],
    }
    assert points(read(tmp_path, pd.DataFrame(matches))) == points(table)


def test_modified_forms_are_peptides_of_their_own(tmp_path):
    (groups,) = peptide_groups(TABLE).values()
    label = "2xTMT6plex [N-Term; K3]"
    forms = {"AAK": label, "CCR": f"{label}; 1xPhospho [S2(99.5)]"}
    groups = groups.assign(Modifications=groups["Annotated Sequence"].map(forms))
    kept = read(tmp_path, groups.assign(**{"Annotated Sequence": "ASK"}), peptides="keep")
    assert list(kept.measurements["peptide"].unique()) == ["ASK", "ASK 1xPhospho [S2]"]
    assert points(kept) == points(HALVES)


def test_a_blank_modified_sequence_is_the_unmodified_peptide(tmp_path):
    def with_forms(rows):
        modified = rows["Peptide"].map({"AAK": "", "CCR": "AM[147]K"})
        return beside(rows.assign(Peptide="AMK"), **{"Modified Peptide": modified})

    kept = read(tmp_path, changed(exports.fragpipe_spectra(TABLE), with_forms), peptides="keep")
    assert set(kept.measurements["peptide"]) == {"AMK", "AM[147]K"}
    assert points(kept) == points(HALVES)


@pytest.mark.parametrize(
    "known_by",
    [
        {"Protein": "sp|x", "Protein ID": ..., "Entry Name": "X"},
        {"Protein IDs": ..., "Majority protein IDs": ...},
        {"Checked": False, "Accession": ...},
        {"PG.ProteinGroups": ...},
    ],
)
def test_an_exports_other_numbers_are_never_samples(known_by, tmp_path):
    scores = {"Length": 400, "Coverage": 20.5, "Score": 7.5, "Mass": 41.2}
    renamed = beside(wide(TABLE, "{sample}"), **known_by | scores)
    experiment = read(tmp_path, renamed, columns={"id": list(known_by)[min(1, len(known_by) - 1)]})
    assert (points(experiment), len(experiment.design)) == (points(TABLE), 40)
    with pytest.raises(InputError, match="but has no samples"):
        read(tmp_path, renamed[[*known_by, *scores]])


def test_a_long_tables_value_outranks_its_other_numbers(tmp_path):
    rows = exports.labelled(TABLE)[["protein", "sample", "value"]]
    assert points(read(tmp_path, rows.assign(a=1.5, b=2.5, c=3.5, d=4.5))) == points(TABLE)


def test_fragpipes_folder_for_each_run(tmp_path):
    table = TABLE.query("replicate == '1' and temperature in (37, 50, 63)")
    assert points(read(tmp_path, exports.fragpipe_per_run(table))) == points(table)


def test_fragpipe_without_channels_says_where_they_are(tmp_path):
    files = exports.fragpipe_per_run(TABLE.query("temperature == 37"))
    with pytest.raises(InputError, match=r"only to psm\.tsv and to the tables in tmt-report"):
        read(tmp_path, files, design=BY_CHANNEL)


@pytest.mark.parametrize(
    "both",
    [
        (exports.maxquant_label_free, exports.maxquant_evidence),
        (exports.diann_matrix, exports.diann_report),
        (exports.discoverer_label_free, peptide_groups),
    ],
)
def test_two_tables_of_one_search(both, tmp_path):
    with pytest.raises(InputError, match="both hold the same experiment"):
        read(tmp_path, both[0](TABLE) | both[1](TABLE))


def test_one_report_in_two_containers_is_not_summed(tmp_path):
    (report,) = exports.diann_report(TABLE).values()
    both = {"report.tsv": report, "report.parquet": report.to_parquet()}
    assert points(exports.asked(tmp_path, both)[1]) == points(TABLE)
    design = read(tmp_path, report).design.drop(columns="file")
    with pytest.raises(InputError, match="given twice"):
        read(tmp_path, both, design=design)


def test_peptides_nested_under_their_proteins(tmp_path):
    header = ["Checked", "Accession", "Abundance: F1: 126", "Abundance: F1: 127N", "More"]
    nested = ["", "Checked", "Annotated Sequence", "Abundance: F1: 126", "Abundance: F1: 127N"]
    rows = [["False", "P1", "9", "8", ""], nested, ["", "False", "AAK", "9", "8"]]
    with pytest.raises(InputError, match=r"row 3: .* export one level"):
        read(tmp_path, {"t.xlsx": workbook({"Proteins": pd.DataFrame(rows, columns=header)})})


def test_a_spare_cell_at_the_end_is_no_row_name(tmp_path):
    (report,) = exports.tmt_integrator(TABLE).values()
    header, *rows = report.to_csv(sep="\t", index=False).splitlines()
    with pytest.raises(InputError, match="one more cell than the header"):
        read(tmp_path, "\n".join([header, *(f"{row}\t20.5" for row in rows)]))
    by_r = "\n".join([header, *(f"{at}\t{row}" for at, row in enumerate(rows, 1))])
    assert points(read(tmp_path, by_r)) == pytest.approx(points(TABLE))


def test_maxquants_modified_peptides_have_counts_named_like_samples(tmp_path):
    rows, index = exports.in_halves(TABLE), ["protein", "peptide"]
    spread = beside(
        wide(rows, "Experiment {sample}", index) * 0 + 1, wide(rows, "Intensity {sample}", index)
    )
    spread = spread.rename_axis(["Proteins", "Modifications"]).reset_index()
    known_by = {"Sequence": "ASK", "Protein group IDs": 7}
    assert points(read(tmp_path, spread.assign(**known_by), peptides="keep")) == points(HALVES)


def test_two_reports_of_tmt_integrator(tmp_path):
    (report,) = exports.tmt_integrator(TABLE).values()
    with pytest.raises(InputError, match="both hold the same experiment"):
        read(tmp_path, {"abundance_protein_None.tsv": report, "ratio_protein_None.tsv": report})
