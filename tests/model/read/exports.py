"""One simulated experiment, written as each program would export it."""

import numpy as np
import pandas as pd
import pytest

from meltscope.model.read.load import read_experiment
from meltscope.model.read.questions import OpenQuestions
from meltscope.model.simulate import TEMPERATURES, simulate

KEYS = ["protein", "condition", "replicate", "temperature"]
CHANNELS = ["126", "127N", "127C", "128N", "128C", "129N", "129C", "130N", "130C", "131"]
BY_CHANNEL = pd.DataFrame({"column": CHANNELS, "temperature": TEMPERATURES})


def truth(ids=4, **settings):
    """The plain long table. Values are multiples of a quarter, so their halves add up exactly."""
    table = simulate(ids, conditions=("DMSO", "drug"), **settings).table
    return table.assign(value=table["value"].round() + 0.5)


def write(folder, files):
    """Tables, text or bytes by file name."""
    for name, content in files.items():
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, sep="," if name.endswith(".csv") else "\t")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]


def read(folder, files, **choices):
    return read_experiment(
        write(folder, files if isinstance(files, dict) else {"t.csv": files}), **choices
    )


def points(source):
    """{(ID, condition, replicate, temperature): value} of an experiment or a plain table."""
    table = source if isinstance(source, pd.DataFrame) else source.measurements
    table = table.rename(columns={"id": "protein"})
    return {tuple(row[:-1]): row[-1] for row in table[[*KEYS, "value"]].to_numpy().tolist()}


def reasons(experiment):
    return experiment.left_out["reason"].value_counts().to_dict()


def says(experiment, text):
    return any(text in note for note in experiment.notes)


def asked(folder, files, **choices):
    """The one question that the files raise, and the experiment once its guess is confirmed."""
    with pytest.raises(OpenQuestions) as raised:
        read(folder, files, **choices)
    (question,) = raised.value.questions
    return question, read(folder, files, **choices | {"design": raised.value.design})


def labelled(table):
    """With the `run`, `channel`, `step` and `sample` that a lab would give each row.

    The column `called` gives the samples other names.
    """
    step = table["temperature"].map({degrees: at for at, degrees in enumerate(TEMPERATURES)})
    run = table["condition"] + "_" + table["replicate"]
    sample = table.get("called", run + table["temperature"].map("_{:g}C".format))
    return table.assign(run=run, step=step, channel=[CHANNELS[at] for at in step], sample=sample)


def wide(table, name, index="protein"):
    """A column for each distinct `name`, a template over the columns of `labelled`."""
    names = [name.format(**row) for row in labelled(table).to_dict("records")]
    spread = table.assign(name=names).pivot(index=index, columns="name", values="value")
    return spread[list(dict.fromkeys(names))].rename_axis(columns=None)


def beside(table, *others, **columns):
    """A wide table after `columns`, in which ... stands for the IDs."""
    first = {name: table.index if cell is ... else cell for name, cell in columns.items()}
    return pd.concat([pd.DataFrame(first, table.index), table, *others], axis=1)


def in_halves(table):
    """Two peptides that each hold half of every value."""
    halves = [table.assign(peptide=name, value=table["value"] / 2) for name in ("AAK", "CCR")]
    return labelled(pd.concat(halves, ignore_index=True))


def runs(table):
    return labelled(table).groupby("run")


def plain(table):
    return {"table.csv": table}


def nparc(table):
    names = {"protein": "uniqueID", "condition": "compoundConcentration", "value": "relAbundance"}
    return {"tidy.csv": table.rename(columns=names).assign(dataset="x", uniquePeptideMatches=3)}


def thermal_tracks(table):
    names = {"protein": "uniqueID", "temperature": "x", "value": "y"}
    return {"tracks.csv": table.drop(columns="replicate").rename(columns=names)}


def gpmelt(table):
    names = dict(zip([*KEYS, "value"], ["Level_1", "Level_2", "Level_3", "x", "y"], strict=True))
    return {"gpmelt.csv": table.rename(columns=names)}


def named_columns(table):
    return {"wide.csv": beside(wide(table, "{sample}"), Accession=..., Description="A, b's")}


def file_per_run(table):
    return {
        f"{run}.csv": beside(wide(own, "T{temperature:g}"), Protein=...) for run, own in runs(table)
    }


def header_rows(table):
    spread = table.pivot(index="protein", columns=KEYS[1:], values="value")
    return {"stacked.csv": spread.to_csv()}


def isobarquant(table):
    old = dict(
        zip(CHANNELS, [each.translate({78: "L", 67: "H"}) for each in CHANNELS], strict=True)
    )
    files = {
        f"{run.lower()}_merged_results_20260101_1200_proteins.txt": beside(
            wide(own, "{channel}").rename(columns=old).add_prefix("signal_sum_"),
            gene_name=...,
            qssm=5,
            qupm=2,
        )
        for run, own in runs(table)
    }
    config = pd.DataFrame(
        {"Experiment": run, "Condition": run[:-2], "Comparison1": "x"}
        | dict(zip(old.values(), TEMPERATURES, strict=True))
        | {"Path": "<path>"}
        for run, _ in runs(table)
    )
    return files | {"config.csv": config}


def discoverer_proteins(table):
    files = {
        f"K_{run}_Proteins.txt": beside(
            wide(own, "Abundances (Normalized): F1: {channel}, Sample") * 3,
            wide(own, "Abundance: F1: {channel}, Sample").iloc[:, ::-1],
            wide(own, "Abundances Count: F1: {channel}, Sample") * 0 + 2,
            **{"Master": "IsMasterProtein", "Accession": ..., "# PSMs": 9, "# Unique Peptides": 2},
            Description="Kinase, 5'-end OS=Homo sapiens GN=KIN1",
        )
        for run, own in runs(table)
    }
    return files | {"channels.csv": BY_CHANNEL}


def discoverer_spectra(table):
    spread = wide(
        in_halves(table), "Abundance: {channel}", ["protein", "peptide", "run"]
    ).reset_index()
    spread["run"] = (
        "Lab_20260101_"
        + spread["run"]
        + spread["peptide"].map({"AAK": "_01.raw", "CCR": "_02.raw"})
    )
    names = {
        "protein": "Master Protein Accessions",
        "peptide": "Annotated Sequence",
        "run": "Spectrum File",
    }
    return {"psms.txt": spread.rename(columns=names), "channels.csv": BY_CHANNEL}


def maxquant_tmt(table, first=1):
    numbered = table.assign(number=labelled(table)["step"] + first)
    groups = beside(
        wide(numbered, "Reporter intensity {number} {run}") * 2,
        wide(numbered, "Reporter intensity corrected {number} {run}"),
        wide(numbered, "Reporter intensity count {number} {run}") * 0,
        **{"Protein IDs": ..., "Majority protein IDs": ..., "Unique peptides": 2, "Reverse": ""},
    )
    return {"proteinGroups.txt": groups, "channels.csv": BY_CHANNEL}


def maxquant_from_zero(table):
    return maxquant_tmt(table, first=0)


def maxquant_label_free(table):
    groups = beside(
        wide(table, "LFQ intensity {sample}") * 2,
        wide(table, "Intensity {sample}"),
        **{"Protein IDs": ..., "Intensity": 1e9, "Potential contaminant": ""},
    )
    return {"proteinGroups.txt": groups}


def fragpipe(table):
    name = "{condition[1]}_{replicate}_{step}"
    combined = beside(
        wide(table, name + " Spectral Count") * 0 + 3,
        wide(table, name + " Intensity"),
        wide(table, name + " MaxLFQ Intensity") * 2,
        **{"Protein": "sp|x", "Protein ID": ..., "Entry Name": "X_HUMAN", "Gene": "G"},
    )
    samples = labelled(table).drop_duplicates("sample")
    sheet = {
        "Temperature": samples["temperature"],
        "Treatment": samples["condition"],
        "Samples": [name.format(**row) + " Intensity" for row in samples.to_dict("records")],
    }
    return {"combined_protein.tsv": combined, "samples.csv": pd.DataFrame(sheet)}


def in_fragpipe(rows):
    """With the columns by which FragPipe's tables are known, after those that are there."""
    return rows.assign(**{"Protein": "sp|x", "Protein ID": rows.pop("protein"), "Entry Name": "X"})


def fragpipe_spectra(table):
    """As FragPipe 23 writes them, with each channel's resolution and signal to noise."""
    files = {}
    for run, own in in_halves(table).groupby("run"):
        channels = wide(own, "{sample}", ["protein", "peptide"])
        first = in_fragpipe(channels.index.to_frame(index=False)).rename(columns=str.title)
        first = first.assign(Spectrum="s", Intensity=1e6, **{"Parent Intensity": 1e7})
        first = first.assign(**{"Mapped Proteins": "", "Quan Usage": "true"})
        kinds = {"Intensity ": 1, "Resolution ": 0.5, "SNR ": 0.001}
        last = [
            (channels * by).add_prefix(kind).reset_index(drop=True) for kind, by in kinds.items()
        ]
        files[f"{run}/psm.tsv"] = pd.concat([first, *last], axis=1)
    return files


def fragpipe_per_run(table):
    return {
        f"{sample}/protein.tsv": in_fragpipe(own[["protein"]]).assign(
            **{"Length": 400, "Coverage": 20.5, "Total Intensity": 2 * own["value"]},
            **{"Razor Intensity": own["value"], "Indistinguishable Proteins": ""},
        )
        for sample, own in labelled(table).groupby("sample")
    }


def maxquant_evidence(table):
    rows = in_halves(table)
    evidence = {
        "Sequence": rows["peptide"],
        "Leading razor protein": rows["protein"],
        "Raw file": "QE_" + (pd.factorize(rows["sample"])[0] + 411).astype(str),
        "Experiment": rows["sample"],
        "Intensity correlation": 0.8,
        "Intensity": rows["value"],
    }
    return {"evidence.txt": pd.DataFrame(evidence)}


def discoverer_label_free(table):
    numbered = table.assign(number=pd.factorize(labelled(table)["sample"])[0] + 1)
    spread = wide(numbered, "Abundance: F{number}: Sample, {condition}, {temperature:g}")
    return {"Proteins.txt": beside(spread, Master="IsMasterProtein", Accession=...)}


def msstats_label_free(table):
    rows = in_halves(table)
    report = {
        "ProteinName": rows["protein"],
        "PeptideSequence": rows["peptide"],
        "PrecursorCharge": 2,
        "Run": pd.factorize(rows["sample"])[0],
        "BioReplicate": rows["replicate"],
        "Condition": rows["condition"] + rows["temperature"].map("_{:g}".format),
        "Intensity": rows["value"],
        "IsotopeLabelType": "L",
    }
    return {"MSstats.csv": pd.DataFrame(report)}


def tmt_integrator(table):
    logs = np.log2(wide(table, "{sample}"))
    return {"abundance.tsv": beside(logs, Index=..., NumberPSM=7, ReferenceIntensity=20.5)}


def diann_matrix(table):
    spread = wide(table, "D:\\Data 2026\\plate 3\\{sample}.raw")
    return {
        "pg_matrix.tsv": beside(
            spread, **{"Protein.Group": ..., "Protein.Names": "X", "Genes": "G"}
        )
    }


def diann_report(table):
    rows = in_halves(table)
    report = {
        "Run": rows["sample"],
        "Protein.Group": rows["protein"],
        "Protein.Ids": rows["protein"],
        "PG.Quantity": 2 * rows["value"],
        "Modified.Sequence": rows["peptide"],
        "Precursor.Quantity": rows["value"],
    }
    return {"report.tsv": pd.DataFrame(report)}


def alphadia(table):
    rows = in_halves(table)
    report = {
        "raw.name": rows["sample"],
        "precursor.sequence": rows["peptide"],
        "precursor.charge": 2,
        "precursor.channel": 0,
        "precursor.intensity": rows["value"],
        "pg.name": rows["protein"],
        "pg.genes": "G",
        "pg.intensity": 2 * rows["value"],
    }
    return {"precursors.tsv": pd.DataFrame(report)}


def sage(table):
    spread = wide(table, "{sample}.mzML.gz") / 2
    scores = {"q_value": 0.001, "score": 0.9, "spectral_angle": 0.95}
    rows = [beside(spread, peptide="AAK", charge=z, proteins=..., **scores) for z in (2, 3)]
    return {"lfq.tsv": pd.concat(rows)}


def minecetsa(table):
    rows = [
        beside(wide(own, "{temperature:g}"), id=..., condition=run.replace("_", "."))
        for run, own in runs(table)
    ]
    return {"scaled.txt": pd.concat(rows).assign(sumUniPeps=5, sumPSMs=20, countNum=10)}


def spectronaut_long(table):
    rows = in_halves(table)
    report = {
        "R.FileName": rows["sample"],
        "PG.ProteinGroups": rows["protein"],
        "PG.Quantity": 2 * rows["value"],
        "EG.PrecursorId": "_" + rows["peptide"] + "_.2",
    }
    return {"report.tsv": pd.DataFrame(report)}


def spectronaut_pivot(table):
    numbered = table.assign(number=pd.factorize(labelled(table)["sample"])[0] + 1)
    spread = wide(numbered, "[{number}] S{number}.raw.PG.Quantity")
    rows = [beside(spread, **{"PG.Genes": ..., "EG.PrecursorId": f"_AK_.{z}"}) for z in (2, 3)]
    config = numbered.drop_duplicates("number")[["number", *KEYS[1:]]]
    config.columns = ["Experiment", "Condition", "Replicate", "Temp"]
    return {"report.csv": pd.concat(rows), "config.csv": config}


def msstats(table):
    rows = in_halves(table)
    report = {
        "ProteinName": rows["protein"],
        "PeptideSequence": rows["peptide"],
        "Mixture": "Mixture" + rows["replicate"],
        "TechRepMixture": 1,
        "Run": rows["run"] + ".raw",
        "Channel": rows["channel"],
        "Condition": rows["temperature"].map("{:g}_".format) + rows["condition"],
        "Intensity": rows["value"],
    }
    return {"msstats.csv": pd.DataFrame(report)}


EXPORTS = (
    *(plain, nparc, thermal_tracks, gpmelt, named_columns, file_per_run, header_rows, isobarquant),
    *(discoverer_proteins, discoverer_spectra, maxquant_tmt, maxquant_from_zero),
    *(maxquant_label_free, fragpipe, tmt_integrator, diann_matrix, diann_report),
    *(spectronaut_long, spectronaut_pivot, msstats, msstats_label_free),
    *(fragpipe_spectra, maxquant_evidence, discoverer_label_free, alphadia, sage, minecetsa),
)
