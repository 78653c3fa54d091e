"""A guess that is clear is taken; one that could well be wrong is asked about."""

import numpy as np
import pandas as pd
import pytest

from meltscope.app.cli.main import main
from meltscope.model import api
from meltscope.model.read.choices import Reading
from meltscope.model.read.draft import make_draft
from tests.model.read import exports
from tests.model.read.exports import BY_CHANNEL, KEYS, asked, points, read, says, truth, wide, write

TABLE = truth()
FIRST = TABLE.query("replicate == '1'")


def report(table, name):
    """DIA-NN's, with each run named by a template, in which `serial` counts the samples."""
    rows = exports.labelled(table)
    rows["serial"] = np.random.default_rng(0).permutation(99)[pd.factorize(rows["sample"])[0]] + 1
    runs = [name.format(**row) for row in rows.to_dict("records")]
    return exports.diann_report(table)["report.tsv"].assign(Run=runs * 2)


def spectra(table, name, parts=1, differ=True):
    """Proteome Discoverer's, in `parts` runs a replicate, with different or the same peptides."""
    runs = []
    for part in range(1, parts + 1):
        rows = table.assign(peptide=f"AK{part * differ}", value=table["value"] / parts)
        rows["file"] = [name.format(part=part, **row) for row in rows.to_dict("records")]
        runs.append(wide(rows, "Abundance: {channel}", ["protein", "peptide", "file"]))
    columns = ["Master Protein Accessions", "Annotated Sequence", "Spectrum File"]
    return {"psms.txt": pd.concat(runs).rename_axis(columns).reset_index(), "map.csv": BY_CHANNEL}


@pytest.mark.parametrize(
    "name",
    [
        "20260101_{condition}_{temperature:g}C_R{replicate}_S1-A{serial}_1_81{serial:02d}",
        "{condition}_{temperature:g}_R{replicate}_Slot2-{serial}_1_81{serial:02d}",
        "QE{serial:03d}-{condition}-rep{replicate}-{temperature:g}C",
        "{condition}_{replicate}_{temperature:g}C_{serial}",
    ],
)
def test_wells_and_serial_numbers_name_no_curve(name, tmp_path):
    assert points(read(tmp_path, report(TABLE, name))) == points(TABLE)


@pytest.mark.parametrize("ending", ["_20260105093011", "_rerun", "_2"])
def test_a_repeated_injection_is_no_replicate(ending, tmp_path):
    rows = report(TABLE, "{condition}_R{replicate}_{temperature:g}C")
    again = rows.query("Run == 'DMSO_R1_50C'").assign(Run="DMSO_R1_50C" + ending)
    experiment = read(tmp_path, pd.concat([rows, again]))
    assert points(experiment) == points(TABLE)
    assert says(experiment, "count as one: 1 sample")
    sheet = experiment.design[["run", *KEYS[1:]]]
    assert points(read(tmp_path, pd.concat([rows, again]), design=sheet)) == points(TABLE)


def test_an_extra_sample_without_a_replicate_in_its_name(tmp_path):
    rows = report(FIRST, "{condition}_{temperature:g}C")
    again = rows.query("Run == 'DMSO_50C'").assign(Run="DMSO_50C_b")
    question, _ = asked(tmp_path, pd.concat([rows, again]))
    assert "“DMSO” have more samples than others" in question.text


@pytest.mark.parametrize("file_name", ["{condition}_R{replicate}", "{condition[1]}x_{replicate}"])
def test_a_stated_condition_is_completed_by_the_runs_names(file_name, tmp_path):
    (rows,) = exports.spectronaut_long(TABLE).values()
    rows["R.Condition"] = rows["R.FileName"].str.split("_").str[0]
    rows["R.Replicate"] = rows.groupby("R.Condition")["R.FileName"].rank(method="dense").astype(int)
    rows["R.FileName"] = report(TABLE, file_name + "_{temperature:g}C")["Run"]
    assert points(read(tmp_path, rows.sample(frac=1, random_state=0))) == points(TABLE)


@pytest.mark.parametrize(
    ("name", "parts", "differ"),
    [
        ("{condition}_{replicate}", 1, False),
        ("{condition}_{replicate}_F{part}", 3, False),
        ("{condition}_R{replicate}_{part:02d}", 6, True),
        ("{condition}{replicate}_{part:02d}", 3, False),
    ],
)
def test_clear_fractions_and_replicates(name, parts, differ, tmp_path):
    experiment = read(tmp_path, spectra(TABLE, name, parts, differ))
    assert points(experiment) == pytest.approx(points(TABLE))


@pytest.mark.parametrize("parts", [2, 6])
def test_runs_with_different_peptides_are_taken_for_fractions(parts, tmp_path):
    question, confirmed = asked(tmp_path, spectra(FIRST, "K562_{condition}_{part:02d}", parts))
    assert (question.topic, "different peptides" in question.text) == ("replicates", True)
    assert points(confirmed) == pytest.approx(points(FIRST))


def test_runs_that_are_only_numbered_are_not_summed_unasked(tmp_path):
    table = TABLE.assign(number=pd.factorize(exports.labelled(TABLE)["run"])[0] + 1)
    question, _ = asked(tmp_path, spectra(table, "QE_4{number}{part}", 3))
    assert "fractions or replicates" in question.text


def test_a_stated_condition_that_is_only_the_temperature(tmp_path):
    (rows,) = exports.spectronaut_long(TABLE).values()
    rows["R.Condition"] = rows["R.FileName"].str[-3:]
    rows["R.Replicate"] = rows.groupby("R.Condition")["R.FileName"].rank(method="dense").astype(int)
    assert points(read(tmp_path, rows)) == points(TABLE)


@pytest.mark.parametrize("runs_are_named", [True, False])
def test_replicates_under_one_experiment_are_not_summed_as_fractions(runs_are_named, tmp_path):
    (evidence,) = exports.maxquant_evidence(TABLE).values()
    if runs_are_named:
        evidence["Raw file"] = evidence["Experiment"]
    evidence["Experiment"] = evidence["Experiment"].str.replace(r"_\d_", "_", regex=True)
    question, confirmed = asked(tmp_path, evidence)
    assert "the same peptides" in question.text
    assert points(confirmed) == points(TABLE)


def test_a_dose_and_a_replicate_are_not_a_replicate_and_a_fraction(tmp_path):
    table = TABLE.replace({"DMSO": "Drug_0", "drug": "Drug_10"})
    files = spectra(table, "{condition}_{replicate}")
    assert points(asked(tmp_path, files)[1]) == points(table)
    names = {"Master Protein Accessions": "Leading razor protein", "Annotated Sequence": "Sequence"}
    names |= {f"Abundance: {c}": f"Reporter intensity {n}" for n, c in enumerate(exports.CHANNELS)}
    evidence = files["psms.txt"].rename(columns=names | {"Spectrum File": "Experiment"})
    evidence = evidence.assign(Fraction=1, **{"Raw file": "QE_" + evidence["Experiment"]})
    assert points(read(tmp_path, evidence, design=BY_CHANNEL)) == points(table)


def test_two_numbers_may_be_a_biological_and_a_technical_replicate(tmp_path):
    def twice(mark):
        halves = [wide(TABLE, f"{{run}}_{mark}{n}_{{temperature:g}}C") + 2 * n - 3 for n in (1, 2)]
        return pd.concat(halves, axis=1).reset_index()

    assert points(read(tmp_path, twice("tech"))) == points(TABLE)
    assert points(asked(tmp_path, twice(""))[1]) == points(TABLE)


def test_halves_of_a_curve_are_not_taken_for_replicates(tmp_path):
    table = FIRST.assign(half=np.where(FIRST["temperature"] < 52, 1, 2))
    question, _ = asked(tmp_path, report(table, "{condition}_set{half}_{temperature:g}C"))
    assert "parts of one" in question.text


MANY = truth(40)
BY_CURVE = MANY.groupby(KEYS[:3])["value"]
NARROW = MANY[MANY["temperature"] < 54]
LOW = MANY.assign(value=MANY["value"] / MANY["value"].median() * 30)
Z_SCORES = (MANY["value"] - BY_CURVE.transform("mean")) / BY_CURVE.transform("std")
SHARES = 100 * NARROW["value"] / NARROW.groupby(KEYS[:3])["value"].transform("sum")


@pytest.mark.parametrize(
    ("linear", "log"),
    [
        (MANY.assign(value=Z_SCORES), "none"),
        (NARROW.assign(value=SHARES), "none"),
        (LOW.assign(value=LOW["value"].clip(1.1, 1500)), "log2"),
        (MANY, "log10"),
    ],
)
def test_a_doubtful_logarithm_is_asked_about(linear, log, tmp_path):
    taken = {"none": lambda x: x, "log2": np.log2, "log10": np.log10}[log]
    table = linear.assign(value=taken(linear["value"]))
    question, confirmed = asked(tmp_path, table)
    assert (question.topic, question.guess) == ("logarithm", log)
    assert points(confirmed) == pytest.approx(points(linear))
    assert points(read(tmp_path, table, log=log)) == points(confirmed)


@pytest.mark.parametrize("unit", [1, 40_000, BY_CURVE.transform("first")])
def test_natural_logarithms_cannot_be_told_from_log2(unit, tmp_path):
    linear = MANY.assign(value=MANY["value"] / unit)
    logs = linear.assign(value=np.log(linear["value"]))
    question, _ = asked(tmp_path, logs)
    assert "ln" in question.answers
    assert points(read(tmp_path, logs, log="ln")) == pytest.approx(points(linear))


@pytest.mark.parametrize(("log", "taken"), [("ln", np.log), ("log2", np.log2)])
@pytest.mark.parametrize("size", [3e7, 1e9])
def test_high_logarithms_of_round_intensities_show_their_base(log, taken, size, tmp_path):
    scaled = NARROW["value"] / NARROW["value"].median() * size
    linear = NARROW.assign(value=scaled.map("{:.5g}".format).astype(float))
    experiment = read(tmp_path, linear.assign(value=taken(linear["value"]).map("{:.15g}".format)))
    assert points(experiment) == pytest.approx(points(linear))
    assert says(experiment, f"look like {log} and")


@pytest.mark.parametrize("start", [17, 20, 23])
@pytest.mark.parametrize("decimals", [2, 14])
def test_other_high_natural_logarithms_are_asked_about(start, decimals, tmp_path):
    logs = np.log(MANY["value"] / BY_CURVE.first().median()) + start
    question, _ = asked(tmp_path, MANY.assign(value=logs.round(decimals)))
    assert question.topic == "logarithm"
    assert "ln" in question.answers


def test_a_whole_number_at_the_start_of_every_curve_shows_no_base(tmp_path):
    logs = 19 + np.log(MANY["value"] / BY_CURVE.transform("first"))
    assert asked(tmp_path, MANY.assign(value=logs))[0].topic == "logarithm"


@pytest.mark.parametrize(
    "values",
    [
        MANY["value"] / BY_CURVE.transform("mean"),
        100 * MANY["value"] / BY_CURVE.transform("sum"),
        MANY["value"] / MANY["value"].quantile(0.98) * 45,
    ],
)
def test_small_linear_values_need_no_question(values):
    assert points(api.read(MANY.assign(value=values))) == points(MANY.assign(value=values))


def test_the_editor_python_and_the_command_line_all_ask(tmp_path, capsys):
    files = write(tmp_path, spectra(FIRST, "{condition}_{part}", 3))
    draft = make_draft(files, None, Reading())
    (question,) = draft.questions
    assert draft.problem is None
    with pytest.raises(api.InputError, match=r"fractions or replicates.*design="):
        api.fit(files)

    command = ["fit", *map(str, files), "--out", str(tmp_path / "out")]
    guess = tmp_path / "out" / "guessed_design.csv"
    assert main(command) == 2
    assert f"{question.text} The guess is in {guess}" in capsys.readouterr().err
    assert points(api.read(files, design=guess)) == pytest.approx(points(FIRST))
    guess.write_text("corrected")
    assert (main(command), guess.read_text()) == (2, "corrected")
