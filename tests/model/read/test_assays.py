"""Dose series and ratio assays, as each program and each lab would write them."""

import re

import numpy as np
import pandas as pd
import pytest

from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading
from meltscope.model.read.columns.doses import in_micromolar, parse_dose
from meltscope.model.read.draft import make_draft
from meltscope.model.simulate import TEMPERATURES
from tests.model.read import exports
from tests.model.read.exports import CHANNELS, asked, read, says, wide, write

DOSES = [0, 0.01, 0.1, 1, 10]
KEYS = ["protein", "condition", "replicate", "temperature", "dose"]


def planted(conditions=("drug",), replicates="12", temperatures=(np.nan,), doses=DOSES):
    """Six proteins of unlike abundance, with a little noise."""
    labels = [[f"SIM{n}" for n in range(6)], conditions, list(replicates), temperatures, doses]
    table = pd.MultiIndex.from_product(labels, names=KEYS).to_frame(index=False)
    size = 1000 * 3 ** table["protein"].str[-1].astype(int)
    noise = np.random.default_rng(0).normal(1, 0.05, len(table))
    return table.assign(value=(size * noise).round() + 0.5)


def called(table, name):
    """For the exports, whose channels go by the temperature."""
    names = [name.format(**row) for row in table.to_dict("records")]
    steps = table["dose"].rank(method="dense").astype(int)
    return table.assign(called=names, temperature=[TEMPERATURES[step - 1] for step in steps])


def values(source):
    table = source if isinstance(source, pd.DataFrame) else source.measurements
    table = table.rename(columns={"id": "protein"}).reindex(columns=[*KEYS, "value"])
    table = table.fillna({"temperature": -1, "dose": 0})
    return {tuple(row[:-1]): row[-1] for row in table.to_numpy().tolist()}


def columns(table, name):
    return wide(called(table, name), "{sample}").reset_index()


SERIES = planted()
PISA = planted(("DMSO", "drug"), "123", doses=[0])
TWO_D = planted(replicates="1", temperatures=[42, 46.5, 50, 54])
BY_NAME = (
    *(exports.named_columns, exports.maxquant_label_free, exports.tmt_integrator),
    *(exports.diann_matrix, exports.diann_report, exports.spectronaut_long),
    *(exports.maxquant_evidence, exports.fragpipe_per_run),
)


@pytest.mark.parametrize(
    ("cell", "dose"),
    [
        *[("10uM", 10), ("0,5 µM", 0.5), ("100 nM", 0.1), ("1e-6 M", 1), ("2 mM", 2000)],
        *[("0p3μM", 0.3), ("DMSO", 0), ("0 nM", 0), (".5", 0.5), ("X10um", 10)],
    ],
)
def test_doses_as_people_write_them(cell, dose):
    assert float(in_micromolar(parse_dose(cell), "uM")) == dose


@pytest.mark.parametrize("export", BY_NAME, ids=lambda each: each.__name__)
@pytest.mark.parametrize(
    ("table", "name", "assay"),
    [
        (SERIES, "{condition}_{dose:g}uM_{replicate}", "dose"),
        (PISA, "{condition}_{replicate}", "ratio"),
    ],
    ids=["dose", "ratio"],
)
def test_every_source_by_its_names(export, table, name, assay, tmp_path):
    experiment = read(tmp_path, export(called(table, name)))
    assert experiment.assay == assay
    assert values(experiment) == pytest.approx(values(table))


@pytest.mark.parametrize("table", [SERIES, TWO_D, planted(("a", "b"))], ids=["one", "2D", "two"])
def test_the_long_table_and_its_design(table, tmp_path):
    written = table.dropna(axis=1)
    experiment = read(tmp_path, written)
    assert (experiment.assay, values(experiment)) == ("dose", values(table))
    assert values(read(tmp_path, written, design=experiment.design)) == values(table)
    assert len(experiment.plexes) == len(table) / 6


def test_names_with_a_temperature_and_a_dose(tmp_path):
    table = columns(TWO_D, "drug_{temperature:g}C_{dose:g}uM")
    assert values(read(tmp_path, table)) == values(TWO_D)


def test_tpmap_and_tpp2d(tmp_path):
    expected = values(TWO_D.assign(condition="compound"))
    assert values(read(tmp_path, columns(TWO_D, "Ref_{temperature:g}_{dose:g}"))) == expected
    assert values(read(tmp_path, columns(TWO_D, "Ref {temperature:g} {dose:g}"))) == expected
    long = TWO_D[["temperature", "value"]].assign(clustername=TWO_D["protein"])
    long = long.assign(conc=1000 * TWO_D["dose"], log_conc=np.log10(TWO_D["dose"].clip(1e-9)) - 6)
    assert values(read(tmp_path, long)) == expected


def plexes(table, by):
    files = {}
    for number, (_, own) in enumerate(table.groupby(by), 1):
        channels = own.groupby(["temperature", "dose"], dropna=False).ngroup()
        spread = own.assign(name=[f"signal_sum_{CHANNELS[at]}" for at in channels])
        spread = spread.pivot(index="protein", columns="name", values="value")[
            spread["name"].unique()
        ]
        files[f"drug_{number}_proteins.txt"] = spread.rename_axis("gene_name").reset_index()
    return files


def test_tpps_config_of_a_dose_series(tmp_path):
    config = pd.DataFrame(
        [[f"drug_{n}", *DOSES] for n in "12"], None, ["Experiment", *CHANNELS[:5]]
    )
    experiment = read(tmp_path, plexes(SERIES, "replicate") | {"config.csv": config})
    assert values(experiment) == values(SERIES)
    assert says(experiment, "taken as µM")


def config_in_2d(names):
    halves = ([*DOSES, *"-----"], [*"-----", *DOSES])
    rows = [
        ["drug", names[at // 2], degrees, *halves[at % 2], CHANNELS[at % 2 * 5]]
        for at, degrees in enumerate([42, 46.5, 50, 54])
    ]
    return pd.DataFrame(
        rows, columns=["Compound", "Experiment", "Temperature", *CHANNELS, "RefCol"]
    )


PLEXES_IN_2D = plexes(TWO_D, TWO_D["temperature"] > 48)


def test_tpps_config_in_2d(tmp_path):
    experiment = read(tmp_path, PLEXES_IN_2D | {"config.csv": config_in_2d(["drug_1", "drug_2"])})
    assert values(experiment) == values(TWO_D)
    assert experiment.plexes.groupby("plex")["temperature"].nunique().tolist() == [2, 2]


def test_a_config_that_does_not_name_its_files(tmp_path):
    files = PLEXES_IN_2D | {"config.csv": config_in_2d(["X1", "X2"])}
    with pytest.raises(InputError, match=r"“X1” and “X2”.*--experiments"):
        read(tmp_path, files)
    ties = [("X1", "drug_1"), ("X2", "drug_2_proteins.txt")]
    assert values(read(tmp_path, files, experiments=ties)) == values(TWO_D)


def test_a_design_file_of_doses_alone(tmp_path):
    design = pd.DataFrame({"column": CHANNELS[:5], "dose (nM)": ["DMSO", 10, 100, 1000, 10_000]})
    files = plexes(SERIES, "replicate")
    assert values(read(tmp_path, files, design=design)) == values(SERIES)


def test_a_unit_is_applied_once(tmp_path):
    table = SERIES.dropna(axis=1).assign(dose=1000 * SERIES["dose"])
    experiment = read(tmp_path, table, dose_unit="nM")
    assert values(experiment) == values(SERIES)
    assert values(read(tmp_path, table, dose_unit="nM", design=experiment.design)) == values(SERIES)


@pytest.mark.parametrize(
    ("table", "guess"),
    [
        (SERIES.dropna(axis=1).assign(dose=SERIES["dose"] / 1e6), "M"),
        (columns(SERIES.assign(molar=SERIES["dose"] / 1e6), "drug_{molar:g}_{replicate}"), "M"),
        (columns(SERIES, "drug_{dose:g}_{replicate}"), "uM"),
    ],
)
def test_a_unit_in_doubt_is_asked_for(table, guess, tmp_path):
    question, confirmed = asked(tmp_path, table)
    assert (question.topic, question.guess) == ("dose unit", guess)
    assert values(confirmed) == values(SERIES)


def test_compounds_share_a_vehicle(tmp_path):
    treated, vehicle = planted(("a", "b"), doses=DOSES[1:]), planted(["DMSO"], doses=[0])
    table = columns(pd.concat([treated, vehicle]), "{condition}_{dose:g}uM_rep{replicate}")
    experiment = read(tmp_path, table.rename(columns=lambda name: name.replace("_0uM", "")))
    copies = [vehicle.assign(condition=name) for name in "ab"]
    assert values(experiment) == values(pd.concat([treated, *copies]))
    assert experiment.conditions == ["a", "b"] == sorted(set(experiment.plexes["condition"]))
    assert len(experiment.plexes) == 20


def test_several_vehicles_of_one_series_are_averaged(tmp_path):
    treated, vehicle = planted(replicates="1", doses=DOSES[1:]), planted(["DMSO"], "123", doses=[0])
    experiment = read(tmp_path, pd.concat([treated, vehicle]).dropna(axis=1))
    found = experiment.measurements.query("dose == 0")["value"]
    np.testing.assert_allclose(found, vehicle.groupby("protein")["value"].mean())


@pytest.mark.parametrize("name", ["{dose:g}uM_{replicate}", "{dose:g} µM rep{replicate}"])
def test_names_that_are_only_doses(name, tmp_path):
    table = columns(SERIES, name).rename(columns=lambda each: re.sub("^0 ?.M", "DMSO", each))
    assert values(read(tmp_path, table)) == values(SERIES.assign(condition="compound"))


def test_ratios_to_a_vehicle_that_has_no_column(tmp_path):
    series = SERIES.groupby(["protein", "replicate"])["value"]
    ratios = SERIES.assign(value=SERIES["value"] / series.transform("first"))
    experiment = read(tmp_path, ratios.query("dose > 0").dropna(axis=1))
    assert values(experiment) == pytest.approx(values(ratios))
    assert len(experiment.plexes) == 10
    to_lowest = ratios.assign(dose=ratios["dose"].replace(0, 0.001)).dropna(axis=1)
    assert read(tmp_path, to_lowest).measurements["dose"].min() == 0.001


@pytest.mark.parametrize("temperature", [np.nan, 52])
def test_ratios_without_replicates(temperature, tmp_path):
    table = planted(("DMSO", "drug"), "1", [temperature], [0])
    long = table.drop(columns=["dose", "replicate"]).dropna(axis=1)
    for written in (long, columns(table, "{condition}" + "_52C" * (temperature == 52))):
        experiment = read(tmp_path, written)
        assert (experiment.assay, values(experiment)) == ("ratio", values(table))


def test_samples_that_differ_as_temperatures_do_are_no_conditions(tmp_path):
    table = planted(("control", "warm", "hot"), "1", doses=[0])
    table.loc[table["condition"] == "hot", "value"] /= 20
    with pytest.raises(InputError, match="temperatures"):
        read(tmp_path, columns(table, "{condition}"))


@pytest.mark.parametrize("unit", [PISA.groupby("protein")["value"].transform("mean"), 1e-4])
def test_natural_logarithms_are_asked_about(unit, tmp_path):
    logs = PISA.assign(value=np.log(PISA["value"] / unit)).dropna(axis=1).drop(columns="dose")
    assert asked(tmp_path, logs)[0].topic == "logarithm"


def test_a_few_doses_over_a_range_are_conditions(tmp_path):
    table = planted(temperatures=TEMPERATURES, doses=[0, 1, 10])
    experiment = read(tmp_path, table)
    assert experiment.assay == "melting" and "dose" not in experiment.measurements
    assert experiment.conditions == ["drug 0", "drug 1", "drug 10"]
    assert read(tmp_path, table.drop(columns="condition")).conditions == ["0", "1", "10"]
    assert values(read(tmp_path, table, assay="dose")) == values(table)
    assert len(read(tmp_path, TWO_D, assay="melting").conditions) == 5
    named = columns(table, "Drug_{dose:g}_{replicate}_{temperature:g}C")
    assert read(tmp_path, named).conditions == ["Drug_0", "Drug_1", "Drug_10"]


@pytest.mark.parametrize("temperatures", [[52], [37, 52]])
def test_conditions_at_a_temperature_or_two(temperatures, tmp_path):
    table = planted(("DMSO", "drug"), "123", temperatures, [0])
    named = columns(table, "{condition}_{temperature}C_{replicate}")
    for written in (table.drop(columns="dose"), named):
        experiment = read(tmp_path, written)
        assert (experiment.assay, values(experiment)) == ("ratio", values(table))


def test_imprints(tmp_path):
    table = planted(("G1", "S"), ["B1", "B2"], [37, 47, 52], [0])
    named = table.assign(name=table["replicate"] + "_" + table["condition"])
    rows = named.pivot(
        index=["protein", "temperature"], columns="name", values="value"
    ).reset_index()
    rows = rows.assign(condition=rows.pop("temperature").map("{}C.1".format), Mix=900)
    experiment = read(
        tmp_path, rows.rename(columns={"protein": "id"}).assign(sumUniPeps=2, sumPSMs=5)
    )
    assert (experiment.assay, values(experiment)) == ("ratio", values(table))
    assert experiment.plexes["plex"].nunique() == 3


@pytest.mark.parametrize("steps", [4, 10])
@pytest.mark.parametrize("is_flattened", [False, True])
def test_curves_without_their_temperatures_are_no_ratio_assay(steps, is_flattened, tmp_path):
    table = exports.labelled(exports.truth(30).query("replicate == '1'"))
    table = table[table["step"].isin(np.linspace(0, 9, steps).round())]
    table = table.assign(number=table["step"].rank(method="dense").astype(int))
    spread = wide(table, "{condition}_{number}")
    with pytest.raises(InputError, match="temperatures"):
        read(tmp_path, (1e6 * spread / spread.median() ** is_flattened).reset_index())


def test_noisy_replicates_without_temperatures_are_asked_about(tmp_path):
    noisy = PISA.assign(value=PISA["value"] * np.random.default_rng(1).lognormal(0, 0.4, len(PISA)))
    table = columns(noisy, "{condition}_{replicate}")
    question, confirmed = asked(tmp_path, table)
    assert (question.topic, confirmed.assay) == ("assay", "ratio")
    assert read(tmp_path, table, assay="ratio").assay == "ratio"


def test_doses_are_never_invented(tmp_path):
    files = plexes(SERIES, "replicate")
    with pytest.raises(InputError, match="no column named dose"):
        read(tmp_path, files, assay="dose")
    assert make_draft(write(tmp_path, files), None, Reading()).lacks_temperatures
    with pytest.raises(InputError, match="row 3: the dose is “5 ug/ml”"):
        read(tmp_path, "protein,dose,value\nA,0,900\nA,5 ug/ml,800\n")


@pytest.mark.parametrize("thousand", ["1,000", "1.000", "1,000.0"])
def test_a_thousand_is_never_read_as_one(thousand, tmp_path):
    doses = dict(zip(DOSES, ["0", "1", "10", "100", thousand], strict=True))
    with pytest.raises(InputError, match=f"row 6: the dose is “{thousand}”"):
        read(tmp_path, TWO_D.assign(dose=TWO_D["dose"].map(doses)))
    decimals = TWO_D.assign(dose=TWO_D["dose"].map("{:.3f}".format))
    assert values(read(tmp_path, decimals)) == values(TWO_D)


def test_a_sample_of_a_series_is_left_out(tmp_path):
    experiment = read(tmp_path, SERIES.dropna(axis=1), leave_out=[("drug", "2", "none", "100 nM")])
    assert values(experiment) == values(SERIES.query("not (replicate == '2' and dose == 0.1)"))
    assert says(experiment, "drug 2 at 0.1 µM")
