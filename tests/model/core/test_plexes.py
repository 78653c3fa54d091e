import numpy as np
import pandas as pd
import pytest

from meltscope.model.core.plexes import are_linked, ratio_blocks


@pytest.mark.parametrize(
    ("plexes", "common_scale", "expected"),
    [
        ("1122", False, [0, 0, 1, 1]),
        ("1122", True, [0, 0, 0, 0]),
        ("1234", False, [0, 0, 0, 0]),
        ("1112", False, [0, 0, 0, 1]),
    ],
)
def test_a_plex_is_a_block_unless_its_scale_is_shared(plexes, common_scale, expected):
    samples = pd.DataFrame({"temperature": np.nan, "plex": list(plexes)})
    assert list(ratio_blocks(samples, common_scale)) == expected


def test_each_temperature_is_a_block():
    samples = pd.DataFrame({"temperature": [37.0, 50.0] * 2, "plex": ""}, index=[3, 5, 7, 9])
    assert ratio_blocks(samples, True).to_dict() == {3: 0, 5: 1, 7: 0, 9: 1}


def test_conditions_are_linked_through_others():
    samples = pd.DataFrame({"condition": ["DMSO", "A", "A", "B", "C"], "block": [0, 0, 1, 1, 2]})
    pairs = [("A", "DMSO"), ("B", "DMSO"), ("C", "DMSO"), ("D", "DMSO"), ("D", "E")]
    assert list(are_linked(samples, pairs)) == [True, True, False, False, False]
    assert list(are_linked(samples[:0], pairs[:1])) == [False]
