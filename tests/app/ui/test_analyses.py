import pytest

from meltscope.app.ui.analyses import difference, menu_label, usual_analysis
from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.running import add_analysis, add_dataset


def test_a_stopped_analysis_says_so_and_does_not_open_by_default(workspace, make_app):
    dataset = add_dataset(workspace, simulate(2).table)

    def add(state, **options):
        analysis = dataset.new_analysis(Options(**options), state.capitalize())
        analysis.update(state=state)
        return analysis

    done = add_analysis(dataset, Options(null_samples=0), "Done")
    waiting, cancelled, failed = add("queued"), add("cancelled"), add("failed")
    add("queued", swap=True)
    with make_app().app_context():
        labels = [menu_label(each) for each in (done, waiting, cancelled, failed)]
        assert labels == [
            "Done",
            "Queued (not finished)",
            "Cancelled (cancelled)",
            "Failed (failed)",
        ]
        for usual in (done, waiting):
            assert usual_analysis(dataset) == usual
            usual.delete()
        assert usual_analysis(dataset) is None


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"control": "drug", "ignore_findings": True}, "Analysis 1"),
        ({"exclude": [("a", "1"), ("a", "2", "P1")]}, "Analysis 1 without a · 1 and a · 2 in P1"),
        ({"exclude": [("a", x) for x in "123"]}, "Analysis 1 with 3 exclusions"),
        ({"exclude": [("a", "1")], "seed": 4}, "Analysis 1 without a · 1 (seed: 4)"),
        ({"seed": 4, "scaling": "log", "lengthscales": 2}, "Analysis 1 (3 options changed)"),
    ],
)
def test_a_refit_is_named_once_by_how_it_differs(workspace, options, name):
    dataset, options = add_dataset(workspace, simulate(2).table), Options(**options)
    assert dataset.new_analysis(options, detail=difference(options)).name == name
