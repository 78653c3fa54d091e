import shlex
import subprocess
import sys

import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from meltscope.app.cli.flags import values_of
from meltscope.app.cli.main import build_parser, main
from meltscope.app.export.command import fit_command
from meltscope.model.analysis import analyse
from meltscope.model.core.options import Options
from meltscope.model.read.choices import Reading
from meltscope.model.read.load import read_experiment
from meltscope.model.simulate import simulate
from tests.app.running import MELTSCOPE, csv_bytes

NAMES = st.text("ab 1,\"'-=é$", min_size=1).map(str.strip).filter(lambda name: name.strip("-"))
COLUMNS = {
    "fits": "id status log_marginal_likelihood lengthscale_1 lengthscale_2 noise_variance",
    "replicates": "id condition replicate output_scale outlier",
    "comparisons": "id condition control statistic p_value q_value abc delta_tm",
}


def test_two_workers_write_what_one_process_computes(tmp_path):
    path = tmp_path / "table.csv"
    simulate(150, missing=0.02).table.to_csv(path, index=False)
    flags = ["--out", "new/results", "--workers", "2", "--scaling", "median", "--null-samples", "1"]
    subprocess.run([*MELTSCOPE, "fit", path.name, *flags], cwd=tmp_path, check=True)
    expected = analyse(read_experiment([path]), Options(scaling="median", null_samples=1))
    for name, columns in COLUMNS.items():
        written = pd.read_csv(tmp_path / "new" / "results" / f"{name}.csv")
        assert set(columns.split()) <= set(written)
        numbers = written[columns.split()].select_dtypes("float").columns
        pd.testing.assert_frame_equal(written[numbers], getattr(expected, name)[numbers], rtol=1e-5)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("fit missing.csv --out out", "missing.csv"),
        ("fit . --out out", "."),
        ("fit table.csv --out table.csv", "table.csv"),
        ("fit table.csv --out out --design missing.csv", "missing.csv"),
        ("fit table.csv --out out --control placebo", "placebo"),
        ("fit table.csv --out out --null-samples -1", "from 0 to"),
        ("fit table.csv --out out --pairs drug", "its control"),
        ("--public-url lab.example.org", "must look like"),
        pytest.param(
            "fit table.csv --out out --device cuda",
            "needs an NVIDIA GPU",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="There is a GPU"),
        ),
    ],
)
def test_bad_input_exits_2_with_a_message(tmp_path, monkeypatch, capsys, words, reason):
    monkeypatch.chdir(tmp_path)
    simulate(3).table.to_csv("table.csv", index=False)
    assert main(words.split()) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("meltscope: ") and reason in last


@given(
    st.builds(
        Options,
        control=st.none() | NAMES,
        lengthscales=st.sampled_from([1, 2]),
        outlier_cut=st.none() | st.floats(0, 10),
        swap=st.booleans(),
        per_node_levels=st.lists(NAMES, max_size=2),
        exclude=st.lists(st.lists(NAMES, min_size=2, max_size=3), max_size=2),
    ),
    st.builds(Reading, levels=st.lists(NAMES, max_size=3), quantity=st.none() | NAMES),
)
def test_the_printed_command_repeats_the_analysis(options, reading):
    words = shlex.split(fit_command(["-a b.csv"], options, reading))
    arguments = build_parser().parse_args(words[1:])
    assert [file.name for file in arguments.files] == ["-a b.csv"]
    assert Options(**values_of(Options, arguments)) == options
    assert Reading(**values_of(Reading, arguments)) == reading


@pytest.mark.parametrize(("module", "heavy"), [("cli.main", "numpy"), ("server.serving", "torch")])
def test_heavy_imports_wait(module, heavy):
    check = f"import sys, meltscope.app.{module}; assert {heavy!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_plain_fit_imports_no_slow_library_that_it_can_do_without(tmp_path):
    simulate(20).table.to_csv(tmp_path / "table.csv", index=False)
    check = (
        "import sys; from meltscope.app.cli.main import main;"
        "assert main(['fit', 'table.csv', '--out', 'out']) == 0;"
        "assert not {'scipy.stats', 'matplotlib', 'dash'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], cwd=tmp_path, check=True)


@pytest.mark.parametrize("words", ["fit fits.csv", "fit link.csv", "fit a.csv --design fits.csv"])
def test_an_input_is_never_overwritten(tmp_path, monkeypatch, capsys, words):
    monkeypatch.chdir(tmp_path)
    content = csv_bytes(simulate(3).table)
    for name in ("fits.csv", "a.csv"):
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link.csv").symlink_to("fits.csv")
    assert main([*words.split(), "--out", "."]) == 2
    assert "would overwrite the input" in capsys.readouterr().err
    assert (tmp_path / "fits.csv").read_bytes() == content
