"""Every source and container gives the experiment that was written into it."""

import gzip
import io

import pandas as pd
import pytest
import rdata

from meltscope.app.export.spreadsheets import csv_for_scripts, workbook
from meltscope.model.core.columns import level_column
from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading
from meltscope.model.read.draft import make_draft
from meltscope.model.read.load import from_frame, read_experiment
from tests.model.read import exports
from tests.model.read.exports import EXPORTS, points, read, truth, wide, write

TABLE = truth()


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_needs_no_help_and_its_saved_design_repeats_it(export, tmp_path):
    files = write(tmp_path, export(TABLE))
    experiment = read_experiment(files)
    assert points(experiment) == pytest.approx(points(TABLE))
    assert list(experiment.annotations.index) == sorted(set(TABLE["protein"]))

    (design,) = write(tmp_path, {"saved.csv": csv_for_scripts(experiment.design)})
    again = read_experiment(files, design=design)
    assert again.measurements.equals(experiment.measurements)
    assert not again.guessed


@pytest.mark.parametrize("export", [exports.plain, exports.named_columns])
@pytest.mark.parametrize("container", ["gzip", "xlsx", "parquet", "rdata", "utf-16", "frame"])
def test_containers(export, container, tmp_path):
    (table,) = export(TABLE).values()
    table, path = table.reset_index(drop=True), tmp_path / "any name"
    match container:
        case "gzip":
            path.write_bytes(gzip.compress(table.to_csv(index=False).encode()))
        case "xlsx":
            path.write_bytes(workbook({"Notes": pd.DataFrame({"Made by": ["us"]}), "Data": table}))
        case "parquet":
            table.to_parquet(path)
        case "rdata":
            texts = table.select_dtypes("str").columns
            rdata.write_rda(path, {"table": table.astype(dict.fromkeys(texts, object))})
        case "utf-16":
            table.to_csv(path, sep="\t", index=False, encoding="utf-16")
    experiment = from_frame(table) if container == "frame" else read_experiment([path])
    assert points(experiment) == points(TABLE)


def test_a_workbook_with_a_sheet_per_run_and_its_design(tmp_path):
    sheets = {run: wide(own, "{channel}").reset_index() for run, own in exports.runs(TABLE)}
    experiment = read(tmp_path, {"all.xlsx": workbook(sheets | {"Design": exports.BY_CHANNEL})})
    assert points(experiment) == points(TABLE)


def test_genes_descriptions_and_counts_ride_along(tmp_path):
    experiment = read(tmp_path, exports.discoverer_proteins(TABLE))
    assert set(experiment.annotations["gene"]) == {"KIN1"}
    assert experiment.annotations["description"].str.startswith("Kinase, 5'-end").all()
    assert experiment.measurements[["peptides", "spectra"]].drop_duplicates().values.tolist() == [
        [2, 9]
    ]
    assert set(read(tmp_path, TABLE.assign(pathway="ERK")).annotations["pathway"]) == {"ERK"}


@pytest.mark.parametrize(
    "export", [exports.discoverer_spectra, exports.diann_report, exports.msstats]
)
def test_peptides_are_counted_when_summed_or_kept_as_a_level(export, tmp_path):
    assert set(read(tmp_path, export(TABLE)).measurements["peptides"]) == {2}
    kept = read(tmp_path, export(TABLE), peptides="keep")
    assert kept.levels == ("condition", "peptide", "replicate")
    for _, own in kept.measurements.groupby("peptide"):
        assert points(own) == points(TABLE.assign(value=TABLE["value"] / 2))


def test_fractions_in_separate_files_are_summed(tmp_path):
    spectra = exports.discoverer_spectra(TABLE)["psms.txt"]
    files = {f"psms {name}.txt": own for name, own in spectra.groupby("Annotated Sequence")}
    experiment = read(tmp_path, files, design=exports.BY_CHANNEL)
    assert points(experiment) == points(TABLE)
    assert set(experiment.measurements["spectra"]) == {2}


def test_peptide_ratios_are_averaged_so_that_a_gap_is_no_dip():
    rows = exports.in_halves(TABLE)[[*exports.KEYS, "peptide"]].assign(value=0.8).iloc[1:]
    assert set(from_frame(rows).measurements["value"]) == {0.8}


@pytest.mark.parametrize("export", [exports.plain, exports.spectronaut_pivot])
def test_peptides_cannot_be_kept_where_there_are_none(export, tmp_path):
    with pytest.raises(InputError, match="peptides"):
        read(tmp_path, export(TABLE), peptides="keep")


def test_gpmelt_tables_of_any_depth():
    rows = exports.in_halves(TABLE)
    deep = rows[["protein", "condition", "peptide", "replicate", "temperature", "value"]]
    deep = deep.set_axis(["Level_1", "Level_2", "Level_3", "Level_4", "x", "y"], axis=1)
    assert from_frame(deep).levels == ("condition", "Level_3", "replicate")
    other = from_frame(deep, compare="Level_3")
    assert (other.levels, other.conditions) == (
        ("Level_2", "condition", "replicate"),
        ["AAK", "CCR"],
    )

    one = deep.query("Level_2 == 'DMSO' and Level_3 == 'AAK'")[["Level_1", "Level_4", "x", "y"]]
    shallow = from_frame(one.rename(columns={"Level_4": "Level_2"}))
    assert (len(shallow.conditions), set(shallow.measurements["replicate"])) == (1, {"1", "2"})


def test_levels_can_be_named_for_any_table():
    table = pd.concat([TABLE.assign(line=line) for line in ("HeLa", "K562")])
    experiment = from_frame(table, levels="protein,line,condition,replicate")
    assert experiment.levels == ("line", "condition", "replicate")
    assert points(experiment.measurements.query("line == 'K562'")) == points(TABLE)
    by_line = from_frame(table, levels="protein,line,condition,replicate", compare="line")
    assert by_line.conditions == ["HeLa", "K562"]


def test_any_table_is_read_by_pointing_at_its_columns(tmp_path):
    names = dict(zip(["id", *exports.KEYS[1:], "value"], "ABCDE", strict=True))
    assert points(from_frame(TABLE.set_axis(list("ABCDE"), axis=1), columns=names)) == points(TABLE)
    spread = exports.beside(wide(TABLE, "{sample}"), Note="x", Thing=...)
    assert points(read(tmp_path, spread, columns={"id": "thing"})) == points(TABLE)


def test_a_row_per_curve_or_a_row_per_temperature(tmp_path):
    by_curve = wide(TABLE, "{temperature:g}", exports.KEYS[:3]).reset_index()
    by_temperature = wide(TABLE, "{run}", ["protein", "temperature"]).reset_index()
    assert (
        points(read(tmp_path, by_curve)) == points(read(tmp_path, by_temperature)) == points(TABLE)
    )


def test_long_tables_split_by_run_or_by_protein(tmp_path):
    by_run = {
        f"{run}.csv": own[["protein", "temperature", "value"]] for run, own in exports.runs(TABLE)
    }
    by_protein = {f"{name}.csv": own for name, own in TABLE.groupby("protein")}
    assert points(read(tmp_path, by_run)) == points(read(tmp_path, by_protein)) == points(TABLE)


def test_tables_pasted_below_one_another(tmp_path):
    file = io.StringIO()
    for _, own in TABLE.groupby("condition"):
        own.to_csv(file, index=False)
    experiment = read(tmp_path, file.getvalue())
    assert points(experiment) == points(TABLE)
    assert exports.reasons(experiment) == {"A repeat of the header": 1}


@pytest.mark.parametrize(
    "cells",
    [
        ("20 878.375", "9 500.250"),
        ("20.878,375", "9.500,25"),
        ("20,878.375", "9,500.25"),
        ("20'878.375", "9,50025E+03"),
    ],
)
def test_numbers_as_spreadsheets_show_them(cells, tmp_path):
    text = "Protein;T37;T50;T64\nA;{};{};700\nTotal;1;1;1\n".format(*cells)
    experiment = read(tmp_path, text)
    assert list(experiment.measurements["value"]) == [20878.375, 9500.25, 700]
    assert exports.reasons(experiment) == {"A row of totals": 1}


@pytest.mark.parametrize("name", ["Fië Gönö-Noçtötâ", "膊混曹皇"])
def test_utf8_is_never_taken_for_another_encoding(name, tmp_path):
    (table,) = exports.nparc(TABLE.replace("SIM1", name)).values()
    assert name in read(tmp_path, table).annotations.index


def test_the_tpp_packages_list_of_experiments_beside_its_config(tmp_path):
    def for_r(table):
        return table.astype(dict.fromkeys(table.select_dtypes("str"), object)).reset_index(
            drop=True
        )

    *tables, config = map(for_r, exports.isobarquant(TABLE).values())
    experiments = dict(zip(config["Experiment"], tables, strict=True))
    rdata.write_rda(tmp_path / "example.RData", {"config": config, "data": experiments})
    assert points(read_experiment([tmp_path / "example.RData"])) == points(TABLE)


@pytest.mark.parametrize("export", [exports.plain, exports.file_per_run, exports.fragpipe])
def test_files_that_are_no_table_are_named_and_set_aside(export, tmp_path):
    others = {
        "protocol.pdf": "%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n",
        "gel.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "notes.txt": "Heated for 3 min at 37, 41, 44, 47 and 50 C\nLysed on ice, spun, frozen\n",
        "settings.txt": "Operator\tKim\nMinutes\t3\nSpeed\t20000\n",
    }
    files = write(tmp_path, export(TABLE) | others)
    experiment = read_experiment(files)
    assert points(experiment) == points(TABLE)
    assert all(exports.says(experiment, f"Set aside: {name}") for name in others)
    assert set(make_draft(files, None, Reading()).set_aside) == set(others)


@pytest.mark.parametrize("name", ["row", "target", "sheet", "plex", "gene", "status", "level 1"])
def test_a_level_may_have_any_name(name):
    table = pd.concat([TABLE.assign(**{name: label}) for label in "AB"])
    experiment = from_frame(table, levels=("protein", "condition", name, "replicate"))
    assert experiment.extra_levels == [level_column(name)]
    for _, own in experiment.measurements.groupby(level_column(name)):
        assert points(own) == points(TABLE)
