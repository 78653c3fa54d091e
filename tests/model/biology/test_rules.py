from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from meltscope.model.biology.protein_numbers import Number
from meltscope.model.biology.rules import question
from meltscope.model.biology.rules.boosting import grow
from meltscope.model.biology.rules.features import features_of
from tests.model.biology import planted
from tests.model.biology.planted import PAIR, annotation_with, random_sets

IDS = planted.names(1500)
MELTING = pd.Series(np.random.default_rng(0).uniform(42, 62, len(IDS)), IDS)
PEPTIDES = pd.Series(np.random.default_rng(3).integers(1, 40, len(IDS)), IDS)
NUMBERS = [Number(MELTING, "melts {} {} °C"), Number(PEPTIDES)]
SETS = {"targets": range(200), "others": range(200, 260)}
ANNOTATION = annotation_with(IDS, SETS | random_sets(np.random.default_rng(1), len(IDS)))


@pytest.fixture
def learn(monkeypatch):
    monkeypatch.setattr(question, "control_numbers", lambda result, control: NUMBERS)
    return lambda tests: question.rules(SimpleNamespace(assay="melting"), tests, ANNOTATION)


@pytest.fixture
def random():
    return np.random.default_rng(2)


def test_a_set_and_a_threshold_are_learned_and_the_rest_is_listed(learn, random):
    low = np.flatnonzero(MELTING[:200] < 50)
    tests = planted.tested(IDS, random, [*low[1:], 1400])
    tests.loc[IDS[low[0]], "p_value"] = 0.01
    found = learn({PAIR: tests})
    first, second = found.rules.to_dict("records")[:2]
    assert (first["set"], first["stability"]) == ("targets", 1)
    assert second["step"] in {f"melts {side} 50 °C in vehicle" for side in ("at or below", "above")}
    assert first["held_out_auc"] > 0.95
    assert first["shuffled_auc"] == pytest.approx(0.5, abs=0.02)
    assert IDS[1400] in set(found.unexplained_hits["id"])
    assert len(found.unexplained_hits) <= 3
    assert IDS[low[0]] in set(found.near_misses["id"])


def test_a_rule_can_hold_in_one_comparison_alone(learn, random):
    tests = {
        ("early", "vehicle"): planted.tested(IDS, random, range(200, 240)),
        ("late", "vehicle"): planted.tested(IDS, random, range(120)),
    }
    rules = learn(tests).rules
    assert set(rules["rule"][:2]) == {
        "is in “others” and is compared in early against vehicle",
        "is in “targets” and is compared in late against vehicle",
    }


def test_knowing_the_comparison_alone_is_no_finding(learn, random):
    tests = {
        ("early", "vehicle"): planted.tested(IDS, random),
        ("late", "vehicle"): planted.tested(IDS, random, random.permutation(len(IDS))[:200]),
    }
    assert learn(tests).rules.empty


def test_opposite_sets_give_the_direction(learn, random):
    tests = planted.tested(IDS, random, [*range(40), *range(200, 230)], [1] * 40 + [-1] * 30)
    first = learn({PAIR: tests}).rules.query("question == 'direction'").iloc[0]
    assert (first["set"], first["weight"] > 0) in [("targets", True), ("others", False)]
    assert first["held_out_auc"] > 0.95


def test_shuffled_labels_teach_nothing(learn, random):
    found = [
        learn({PAIR: planted.tested(IDS, random, random.permutation(len(IDS))[:60])})
        for _ in range(20)
    ]
    empty = [each for each in found if each.rules.empty]
    assert len(empty) >= 18
    assert "nothing to learn" in empty[0].notes[0]
    assert empty[0].unexplained_hits.empty


def test_being_well_measured_is_no_rule(learn, random):
    hits = random.choice(np.flatnonzero(PEPTIDES > 32), 120, replace=False)
    assert learn({PAIR: planted.tested(IDS, random, hits)}).rules.empty


def test_a_set_is_told_without_how_well_its_hits_were_measured(learn, random):
    found = learn({PAIR: planted.tested(IDS, random, np.flatnonzero(PEPTIDES[:200] > 20))})
    assert found.rules["rule"].tolist() == ["is in “targets”"]


def test_a_rule_for_a_tenth_of_the_hits_is_no_finding(learn, random):
    hits = [*range(200, 240), *random.choice(len(IDS), 300, replace=False)]
    found = learn({PAIR: planted.tested(IDS, random, hits)})
    real, *shuffled = found.rule_scores["auc"]
    assert max(shuffled) < real < 0.6
    assert found.rules.empty


def test_hits_are_unexplained_only_beside_explained_ones(learn, random):
    tests = {
        ("early", "vehicle"): planted.tested(IDS, random, [1300, 1301]),
        ("late", "vehicle"): planted.tested(IDS, random, [*range(120), 1400]),
    }
    assert learn(tests).unexplained_hits["id"].tolist() == [IDS[1400]]


def test_halves_agree_on_one_of_several_near_equal_sets(random):
    rivals = {f"rival {at}": random.permutation(110)[:95] for at in range(8)}
    annotation = annotation_with(IDS, rivals | {"core": range(110)})
    features = features_of(IDS, annotation, [], "vehicle")
    labels = np.where(np.arange(len(IDS)) < 110, random.choice([1, -1], len(IDS)), -1)[:, None]
    halves = random.random((10, len(IDS), 1)) < 0.5
    firsts = {features.table["set"][grow(features, labels * half)[0].feature] for half in halves}
    assert firsts == {"core"}


def test_no_rule_is_made_up_for_the_last_hits(learn, random):
    found = learn({PAIR: planted.tested(IDS, random, [*range(120), 1300, 1400])})
    assert found.rules["set"].tolist() == ["targets"]
    assert set(found.unexplained_hits["id"]) == {IDS[1300], IDS[1400]}
