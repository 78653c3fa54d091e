import shutil
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from meltscope.app.store.limits import LAB
from meltscope.model.simulate import simulate
from tests.app.running import csv_bytes

CONTENT = csv_bytes(simulate(3).table)


def begin(client, *files):
    listed = [{"name": name, "size": size} for name, size in files]
    return client.post("/upload", json={"files": listed})


def upload(client, name, content):
    url = f"/upload/{begin(client, (name, len(content))).json['dataset']}"
    assert client.put(f"{url}/{quote(name)}", data=content).status_code == 200
    return client.post(url).json


def test_a_file_is_kept_as_sent_and_read(client, workspace):
    dataset = workspace.dataset(upload(client, "Größe #1 100%.csv", CONTENT)["dataset"])
    assert [(file.name, file.read_bytes()) for file in dataset.files] == [
        ("Größe #1 100%.csv", CONTENT)
    ]
    assert (dataset.name, dataset.summary.ids) == ("Größe #1 100%", 3)


def test_an_unreadable_file_stays_with_its_problem(client, workspace):
    answer = upload(client, "empty.csv", b"")
    assert not answer["ready"] and "empty.csv" in answer["problem"]
    client.delete(f"/upload/{answer['dataset']}")
    assert workspace.datasets() == []


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ([], "at least one"),
        ([("a.csv", LAB.upload_bytes + 1)], "the limit is"),
        ([("a.csv", 1), ("a.csv", 2)], "same name"),
        ([(f"{n}.csv", 1) for n in range(LAB.files + 1)], "can have"),
        ([("../a.csv", 1)], "file name"),
        ([("a\\b.csv", 1)], "file name"),
    ],
)
def test_refusals_come_before_any_byte(client, workspace, files, reason):
    assert reason in begin(client, *files).json["error"]
    assert workspace.datasets() == []


def test_the_size_is_checked_again_when_the_file_comes(client):
    url = f"/upload/{begin(client, ('a.csv', 1)).json['dataset']}/a.csv"
    stated = {"CONTENT_LENGTH": str(LAB.upload_bytes + 1)}
    assert "the limit is" in client.put(url, data=b"a", environ_overrides=stated).json["error"]


def test_a_broken_off_upload_leaves_no_file(client, workspace):
    id = begin(client, ("a.csv", len(CONTENT))).json["dataset"]
    stated = {"CONTENT_LENGTH": str(len(CONTENT)), "wsgi.input_terminated": False}
    answer = client.put(f"/upload/{id}/a.csv", data=CONTENT[:500], environ_overrides=stated)
    assert answer.status_code == 400
    assert list((workspace.dataset(id).path / "uploads").iterdir()) == []


def test_a_nearly_full_disk_refuses_uploads(client, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    assert "disk is full" in begin(client, ("a.csv", 1)).json["error"]
