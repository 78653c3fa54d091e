"""What is particular to mineCETSA, CurveCurator, AlphaDIA, Sage, SDRF and columns of units."""

import numpy as np
import pandas as pd
import pytest

from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading
from meltscope.model.read.draft import make_draft
from tests.model.read import exports
from tests.model.read.exports import asked, beside, points, read, reasons, says, truth, wide, write
from tests.model.read.test_assays import DOSES, PISA, SERIES, TWO_D, columns, planted, values

TABLE = truth()
CURVES = SERIES.groupby(["protein", "replicate"])["value"]
RATIOS = SERIES.assign(value=SERIES["value"] / CURVES.transform("first"))
HEADERS = ["0", "0.01", "0.1", "1", "10"]


def by_dose(table, headers):
    spread = table.pivot(index=["replicate", "protein"], columns="dose", values="value")
    return spread.set_axis(headers, axis=1)


def minecetsa(table, headers=HEADERS, run="drug.r{}"):
    rows = by_dose(table, headers).reset_index().rename(columns={"protein": "id"})
    rows.insert(0, "condition", rows.pop("replicate").map(run.format))
    return rows.assign(sumUniPeps=5, sumPSMs=20, countNum=10)


@pytest.mark.parametrize("run", ["drug.r{}", "drug.{}"])
@pytest.mark.parametrize(
    "headers", [HEADERS, ["3.81e-06", *HEADERS[1:]], ["X3.81e.06", "X0.01", "X0.1", "X1", "X10"]]
)
def test_minecetsa_asks_only_for_the_unit(headers, run, tmp_path):
    table = minecetsa(RATIOS, headers, run)
    question, confirmed = asked(tmp_path, table)
    assert question.topic == "dose unit"
    assert values(confirmed) == pytest.approx(values(RATIOS))
    assert read(tmp_path, table, dose_unit="mM").measurements["dose"].max() == 10_000


def test_minecetsa_takes_its_doses_from_a_design(tmp_path):
    design = pd.DataFrame({"column": HEADERS, "dose": [0, 1, 2, 4, 8]})
    experiment = read(tmp_path, minecetsa(RATIOS), design=design)
    assert sorted(set(experiment.measurements["dose"])) == [0, 1, 2, 4, 8]


def test_minecetsas_layout_holds_if_its_ids_are_renamed(tmp_path):
    table = minecetsa(RATIOS).rename(columns={"id": "Entry"})
    experiment = read(tmp_path, table, columns=[("id", "Entry")], dose_unit="uM")
    assert values(experiment) == pytest.approx(values(RATIOS))


def test_ones_under_the_highest_dose_are_no_vehicle(tmp_path):
    ratios = SERIES.assign(value=SERIES["value"] / CURVES.transform("last"))
    table = minecetsa(ratios).iloc[:, ::-1]
    assert values(read(tmp_path, table, dose_unit="uM")) == pytest.approx(values(ratios))


def test_minecetsas_abundances_come_before_its_ratios(tmp_path):
    headers = ["3.81e-06", *HEADERS[1:]]
    abundances = by_dose(SERIES, headers).add_prefix("Abundance_").reset_index(drop=True)
    table = minecetsa(RATIOS, headers).join(abundances)
    assert values(read(tmp_path, table, dose_unit="uM")) == values(SERIES)


def curvecurator(names):
    raw = by_dose(SERIES.query("replicate == '1'"), names).droplevel("replicate")
    ratios = raw.div(raw.iloc[:, 0], axis=0).add_prefix("Ratio ")
    table = beside(raw.add_prefix("Raw "), ratios, Genes="G", Proteins=..., Score=90.5)
    return table.assign(**{"pEC50": 7.1, "Curve Slope": 1.2, "Curve RMSE": 0.1})


def test_curvecurators_raw_values_are_read_without_the_imputed_ones(tmp_path):
    table = curvecurator(["DMSO", "10nM", "100nM", "1000nM", "10000nM"])
    table["Imputation Position"] = ["10nM;10000nM", *[""] * 5]
    experiment = read(tmp_path, {"curves.txt": table})
    kept = SERIES.query("replicate == '1' and not (protein == 'SIM0' and dose in (0.01, 10))")
    found = experiment.measurements[["id", "dose", "value"]].to_numpy().tolist()
    assert found == kept[["protein", "dose", "value"]].to_numpy().tolist()
    assert says(experiment, "2 imputed values left out")


def test_curvecurators_numbered_samples_need_their_doses(tmp_path):
    files = {"curves.txt": curvecurator(list("12345"))}
    with pytest.raises(InputError, match="TOML"):
        read(tmp_path, files)
    design = pd.DataFrame({"column": list("12345"), "dose": DOSES})
    assert sorted(set(read(tmp_path, files, design=design).measurements["dose"])) == DOSES


@pytest.mark.parametrize(
    ("export", "column", "cell", "reason"),
    [
        (exports.alphadia, "precursor.decoy", 1, "Decoy"),
        (exports.alphadia, "precursor.qval", 0.02, "Precursor’s q-value above 0.01"),
        (exports.alphadia, "pg.qval", 0.02, "Protein’s q-value above 0.01"),
        (exports.sage, "q_value", 0.06, "Peak’s q-value above 0.05"),
    ],
)
def test_doubtful_rows_are_left_out_and_counted(export, column, cell, reason, tmp_path):
    (table,) = export(TABLE).values()
    doubtful = table.head(3).assign(**{column: cell})
    experiment = read(tmp_path, pd.concat([table.assign(**{column: 0}), doubtful]))
    assert points(experiment) == pytest.approx(points(TABLE))
    assert reasons(experiment) == {reason: 3}


def test_alphadias_sites_tell_the_forms_of_a_peptide_apart(tmp_path):
    (table,) = exports.alphadia(TABLE).values()
    sites = table["precursor.sequence"].map({"AAK": "1;2", "CCR": "1;3"})
    form = {"precursor.sequence": "CSSK", "precursor.mods": "Carbamidomethyl@C;Phospho@S"}
    table = table.assign(**form, **{"precursor.mod_sites": sites})
    peptides = read(tmp_path, table, peptides="keep").measurements["peptide"]
    assert set(peptides) == {"CSSK[Phospho@S2]", "CSSK[Phospho@S3]"}


def test_alphadia_without_quantified_precursors_gives_its_proteins(tmp_path):
    (table,) = exports.alphadia(TABLE).values()
    files = {"precursors.parquet": table.assign(**{"precursor.intensity": np.nan}).to_parquet()}
    assert points(read(tmp_path, files)) == pytest.approx(points(TABLE))


def test_alphadias_channels_are_samples(tmp_path):
    (table,) = exports.alphadia(TABLE).values()
    both = pd.concat([table, table.assign(**{"precursor.channel": 4})])
    draft = make_draft(write(tmp_path, {"precursors.tsv": both}), None, Reading())
    assert len(draft.design) == 2 * table["raw.name"].nunique()


def sdrf(samples, files, labels="label free sample", **factors):
    described = {
        "source name": [f"lysate {number}" for number in range(len(samples))],
        "characteristics[organism]": "Homo sapiens",
        "characteristics[temperature]": "37 °C",
        "characteristics[biological replicate]": samples["replicate"],
        "assay name": "run",
        "comment[label]": labels,
        "comment[technical replicate]": 1,
        "comment[data file]": files,
        "factor value[compound]": samples["condition"],
    }
    return pd.DataFrame(described | {f"factor value[{n}]": each for n, each in factors.items()})


def coded(table):
    """With names that say nothing."""
    numbers = table.groupby(list(table.filter(["condition", "replicate", "temperature", "dose"])))
    return table.assign(called="QE" + (numbers.ngroup() + 201).astype(str))


@pytest.mark.parametrize("export", [exports.diann_report, exports.diann_matrix, exports.sage])
@pytest.mark.parametrize("degrees", ["{:g} °C", "{:g} degrees Celsius"])
def test_an_sdrf_is_the_design_of_label_free_runs(export, degrees, tmp_path):
    table = coded(TABLE)
    samples = table.drop_duplicates("called")
    heated = samples["temperature"].map(degrees.format)
    sheet = sdrf(samples, samples["called"] + ".raw", "AC=MS:1002038;NT=label free sample")
    text = sheet.assign(**{"factor value[temperature]": heated}).to_csv(sep="\t", index=False)
    experiment = read(tmp_path, export(table) | {"x.sdrf.tsv": "#file_format=SDRF\n" + text})
    assert points(experiment) == pytest.approx(points(TABLE))
    assert not experiment.guessed


def test_an_sdrf_names_channels_by_their_labels(tmp_path):
    samples = exports.labelled(TABLE).drop_duplicates("sample")
    labels = "TMT" + samples["channel"]
    design = sdrf(samples, samples["run"] + ".raw", labels, temperature=samples["temperature"])
    files = {f"{run}.csv": wide(own, "{channel}").reset_index() for run, own in exports.runs(TABLE)}
    assert points(read(tmp_path, files, design=design)) == pytest.approx(points(TABLE))


def test_an_sdrf_gives_doses(tmp_path):
    table = coded(SERIES.assign(temperature=0)).assign(temperature=np.nan)
    samples = table.drop_duplicates("called")
    doses = (1000 * samples["dose"]).map("{:g} nanomolar".format)
    design = sdrf(samples, samples["called"] + ".raw", **{"concentration of compound": doses})
    spread = table.pivot(index="protein", columns="called", values="value").reset_index()
    assert values(read(tmp_path, spread, design=design)) == values(SERIES)


def test_a_pooled_sample_of_an_sdrf_is_no_condition(tmp_path):
    pool = PISA.query("condition == 'DMSO' and replicate == '1'")
    table = pd.concat([PISA, pool.assign(condition="not applicable", replicate="pooled")])
    table = coded(table.assign(temperature=0))
    samples = table.drop_duplicates("called")
    spread = table.pivot(index="protein", columns="called", values="value").reset_index()
    design = sdrf(samples, samples["called"] + ".raw")
    assert values(read(tmp_path, spread, design=design)) == values(PISA)


WITH_UNITS = {0: (0, ""), 0.01: (10, "nM"), 0.1: (100, "nmol/L"), 1: (1, "µM"), 10: (10, "uM")}


def with_units(table, header):
    doses, units = zip(*table["dose"].map(WITH_UNITS), strict=True)
    return table.dropna(axis=1).assign(dose=doses, **{header: units})


@pytest.mark.parametrize("header", ["dose_unit", "Concentration units", "unit"])
def test_a_column_gives_each_dose_its_unit(header, tmp_path):
    experiment = read(tmp_path, with_units(SERIES, header), dose_unit="mM")
    assert values(experiment) == values(SERIES)
    assert header not in experiment.annotations


def test_units_tell_apart_doses_that_stand_in_for_conditions(tmp_path):
    table = with_units(TWO_D, "dose_unit").drop(columns="condition")
    assert values(read(tmp_path, table)) == values(TWO_D.assign(condition="compound"))


def test_a_column_of_a_design_gives_each_dose_its_unit(tmp_path):
    samples = SERIES.drop_duplicates(["replicate", "dose"]).drop(columns=["protein", "value"])
    names = [f"s{row.replicate}_{row.dose:g}" for row in samples.itertuples()]
    design = with_units(samples, "dose_unit").assign(column=names)
    table = columns(SERIES, "s{replicate}_{dose:g}")
    assert values(read(tmp_path, table, design=design)) == values(SERIES)


def test_a_series_in_a_unit_that_is_not_molar_is_refused(tmp_path):
    table = SERIES.dropna(axis=1)
    with pytest.raises(InputError, match=r"“0\.01 mg/mL”.*molar"):
        read(tmp_path, table.assign(dose_unit="mg/mL"))
    assert values(read(tmp_path, table.assign(unit="counts"))) == values(SERIES)


def test_melting_curves_at_two_doses_need_no_molar_unit(tmp_path):
    table = planted(temperatures=[42, 46, 50, 54], doses=[0, 5]).assign(dose_unit="mg/mL")
    assert set(read(tmp_path, table).measurements["condition"]) == {"drug 0", "drug 5"}
