"""The real server, as a process."""

import socket
import subprocess

from meltscope.app.cli.main import main
from meltscope.app.server import serving
from meltscope.model.analysis import analyse
from meltscope.model.compute.pool import use_one_thread
from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.running import (
    MELTSCOPE,
    add_dataset,
    assert_same_tables,
    is_gone,
    new_session,
    running_server,
    wait_until,
)


def test_a_fit_survives_a_killed_server(workspace):
    dataset = add_dataset(workspace, simulate(130, missing=0.02).table)
    analysis = dataset.new_analysis(Options(null_samples=1))
    with running_server(workspace.path, "--workers", "2") as server:
        wait_until(lambda: any(analysis.path.rglob("[!.]*.npz")))
        orphans = server.descendants()
        server.process.kill()
    wait_until(lambda: all(is_gone(orphan.pid) for orphan in orphans))
    assert analysis.record.state == "queued"

    with running_server(workspace.path, "--workers", "1") as server, new_session() as session:
        use_one_thread()  # As jobs do: threads change the last bits of a sum.
        expected = dataset.new_analysis(analysis.options)
        expected.save_result(analyse(dataset.experiment, analysis.options))
        wait_until(lambda: analysis.record.state == "done")

        kept = session.put(f"{server.url}/upload/{dataset.id}/large.csv", data=bytes(40_000_000))
        assert kept.ok and dataset.files[0].stat().st_size == 40_000_000
        # An upload that is refused unread still gets its answer.
        refused = session.put(f"{server.url}/upload/none/a.csv", data=bytes(20_000_000))
        assert refused.status_code == 404
        assert session.get(f"{server.url}/healthz").status_code == 200
        children = server.descendants()
    assert server.process.returncode == 0
    wait_until(lambda: all(is_gone(child.pid) for child in children))
    assert_same_tables(analysis.result, expected.result)


def test_one_folder_has_one_server(workspace, capsys):
    with serving._owning(workspace.path):
        assert main(["--port", "0", "--data-dir", str(workspace.path)]) == 2
    assert "Another Meltscope is using" in capsys.readouterr().err


def test_a_port_in_use_is_explained(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [*MELTSCOPE, "--port", port, "--data-dir", workspace.path]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "already in use. Choose another --port" in done.stderr
