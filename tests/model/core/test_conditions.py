import pytest

from meltscope.model.core.conditions import compared_pairs, guess_control
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options


@pytest.mark.parametrize(
    ("names", "control"),
    [
        (["drug", "Vehicle"], "Vehicle"),
        (["MEKi", "DMSO_1h"], "DMSO_1h"),
        (["10", "0", "0.5"], "0"),
        (["drug 0 uM", "drug 20 uM"], "drug 0 uM"),
        (["lysate", "lysate_MgCl2"], "lysate"),
        (["WT DMSO", "KO drug", "KO DMSO"], None),
        (["A", "B"], None),
        (["newt", "frog"], None),
    ],
)
def test_the_control_is_guessed_only_where_names_give_it_away(names, control):
    assert guess_control(names) == control


def test_without_a_guess_the_user_is_asked_unless_nothing_is_tested():
    with pytest.raises(InputError, match="Which condition is the control"):
        compared_pairs(["A", "B"], Options())
    assert compared_pairs(["A", "B"], Options(null_samples=0)) == []


def test_chosen_names_match_in_any_letter_case():
    assert compared_pairs(["A", "B", "C"], Options(control="b")) == [("A", "B"), ("C", "B")]
    assert compared_pairs(["A", "B", "C"], Options(pairs=[("c", "a")])) == [("C", "A")]
    with pytest.raises(InputError, match="no condition named 'D'"):
        compared_pairs(["A", "B"], Options(control="D"))
