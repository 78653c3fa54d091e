"""The real server, as a process."""

import io
import os
import socket
import subprocess

from meltscope.app.cli.main import _compute, build_parser, main
from meltscope.app.server import serving
from meltscope.app.server.access import Access
from meltscope.app.server.health import is_healthy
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
        assert is_healthy(server.process.pid)
        children = server.descendants()
        assert not is_healthy(children[0].pid)
    assert server.process.returncode == 0
    wait_until(lambda: all(is_gone(child.pid) for child in children))
    assert_same_tables(analysis.result, expected.result)


def test_headers_are_limited(make_app):
    server = serving._web_server("127.0.0.1", 0, make_app(), Access())

    def status(size):
        with socket.create_connection(server.bind_addr) as client, client.makefile("rb") as answer:
            client.sendall(b"GET /healthz HTTP/1.0\r\nCookie: " + b"a" * size + b"\r\n\r\n")
            return int(answer.readline().split()[1])

    with serving._listening(server):
        assert (status(100_000), status(260_000)) == (200, 413)


def test_workers_keep_within_a_cpu_quota(monkeypatch):
    def workers(*flags):
        return _compute(build_parser().parse_args(["serve", *flags])).workers

    workers()  # Imports come first, while files are still real.
    with monkeypatch.context() as container:
        container.setattr(os, "cpu_count", lambda: 64)
        container.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
        container.setattr(os.path, "exists", lambda path: path == "/sys/fs/cgroup/cpu.max")
        container.setattr("builtins.open", lambda path: io.StringIO("300000 100000"))
        assert (workers(), workers("--workers", "5")) == (3, 5)


def test_one_folder_has_one_server(workspace, capsys):
    with serving._owning(workspace.path):
        assert main(["--port", "0", "--data-dir", str(workspace.path)]) == 2
    assert "Another Meltscope is using" in capsys.readouterr().err


def test_data_sets_are_private_in_a_folder_that_is_not(tmp_path):
    (tmp_path / "datasets").mkdir()
    for folder in (tmp_path, tmp_path / "datasets"):
        folder.chmod(0o755)
    with serving._owning(tmp_path):
        modes = [(tmp_path / name).stat().st_mode & 0o777 for name in ("datasets", "demo", ".")]
    assert modes == [0o700, 0o700, 0o755]


def test_a_port_in_use_is_explained(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [*MELTSCOPE, "--port", port, "--data-dir", workspace.path]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "already in use. Choose another --port" in done.stderr


def test_a_port_that_the_system_chose_can_be_used_again_at_once(workspace):
    with new_session() as session:  # Its connection stays open, so the server closes it first.
        with running_server(workspace.path, "--port", "0") as first:
            assert session.get(first.link).ok
        with running_server(workspace.path, port=int(first.url.rpartition(":")[2])) as second:
            assert second.url == first.url
