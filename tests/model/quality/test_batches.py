"""Batches are told from exchanged labels, and noise from both."""

import numpy as np
import pandas as pd
import pytest

from meltscope.model.assays.registry import findings_of
from meltscope.model.core.options import Options
from meltscope.model.read.load import from_frame

THREE = {"DMSO": 3, "drug": 3}
EARLY = (("DMSO", "1"), ("DMSO", "2"), ("drug", "3"))
LATE = (("DMSO", "3"), ("drug", "1"), ("drug", "2"))


def pisa(replicates=THREE, ids=2000, changes=(), seed=0):
    """Noise of 0.1 in log2. Each change is some replicates, and how far the first IDs move."""
    runs = [(name, str(n + 1)) for name, count in replicates.items() for n in range(count)]
    random = np.random.default_rng(seed)
    logs = random.normal(20, 2, (ids, 1)) + random.normal(0, 0.1, (ids, len(runs)))
    for changed, sizes in changes:
        logs[: len(sizes)] += np.outer(sizes, [run in changed for run in runs])
    proteins = pd.DataFrame({"protein": [f"SIM{number}" for number in range(ids)]})
    table = proteins.merge(pd.DataFrame(runs, columns=["condition", "replicate"]), how="cross")
    return table.assign(value=2 ** logs.ravel())


def normal(sd, count):
    return np.random.default_rng(1).normal(0, sd, count)


def found(table):
    return findings_of(from_frame(table, assay="ratio"), Options())


def kinds(table):
    return [(each.kind, each.severity) for each in found(table)]


def with_batch(table, first):
    is_first = pd.MultiIndex.from_frame(table[["condition", "replicate"]]).isin(first)
    return table.assign(batch=np.where(is_first, "Monday", "Friday"))


DRUG = [("drug", number) for number in "123"]
TARGET = (DRUG, [2.0])


@pytest.mark.parametrize("replicates", [THREE, {"DMSO": 4, "drug": 2}, {"DMSO": 6, "drug": 3}])
def test_noise_alone_is_no_finding_however_many_ids(replicates):
    assert kinds(pisa(replicates, ids=4000)) == []


def test_noise_alone_is_no_finding_however_many_compounds():
    assert kinds(pisa({"DMSO": 3} | {f"drug{n}": 3 for n in "ABCDEFGHIJ"}, ids=1000)) == []


def test_donors_are_no_finding():
    donors = [
        ([("DMSO", number), ("drug", number)], sizes)
        for number, sizes in zip("123", normal(0.3, (3, 2000)), strict=True)
    ]
    assert kinds(pisa(changes=donors)) == []


def test_a_batch_is_noted_with_its_replicates_until_it_is_declared():
    table = pisa(changes=[(LATE, normal(0.3, 2000)), TARGET])
    (finding,) = found(table)
    assert (finding.kind, finding.severity, finding.batches) == ("batch", "note", (EARLY, LATE))
    assert "Group A is DMSO, replicates 1 and 2, and drug, replicate 3." in finding.cause
    assert kinds(with_batch(table, EARLY)) == []


def test_a_batch_that_may_be_an_exchange_is_a_warning():
    table = pisa(changes=[(LATE, normal(0.3, 400))])
    (finding,) = found(table)
    assert (finding.kind, finding.severity) == ("batch", "warning")
    assert {finding.samples[0][:2], finding.partner} == {("DMSO", "3"), ("drug", "3")}
    assert set(finding.batches) == {EARLY, LATE}
    assert kinds(with_batch(table, EARLY)) == []


def test_a_gradient_in_some_proteins_is_never_stopped():
    scores = dict(zip(EARLY + LATE, [-0.1, 0, 0.1, 0.9, 1, 1.1], strict=True))
    gradient = [([run], np.full(100, 3 * score)) for run, score in scores.items()]
    assert kinds(pisa(changes=gradient)) == [("batch", "warning")]


def test_one_clear_target_speaks_for_the_labels():
    strong = (LATE, np.r_[0, np.ones(100)])
    assert kinds(pisa(changes=[strong])) == [("swapped", "stop")]
    assert kinds(pisa(changes=[strong, (DRUG, [1.5])])) == []


def test_conditions_that_share_no_plex_are_not_stopped():
    late = [("b", "3"), ("c", "1"), ("c", "2")]
    table = pisa(dict.fromkeys(["DMSO", "a", "b", "c", "d", "e"], 3), changes=[(late, np.ones(60))])
    assert kinds(table) == [("swapped", "stop")]
    apart = table.assign(plex=table["condition"].isin(["DMSO", "a", "b"]).astype(int))
    assert kinds(apart) == [("plexes", "warning"), ("batch", "warning")]


def test_batches_that_are_the_conditions():
    (finding,) = found(with_batch(pisa(ids=100), DRUG))
    assert (finding.kind, finding.severity) == ("batch", "warning")
    assert "confounded" in finding.cause


def test_a_batch_for_each_replicate_is_not_confounded():
    table = pisa(ids=100)
    assert kinds(table.assign(batch=table["condition"] + table["replicate"])) == []
