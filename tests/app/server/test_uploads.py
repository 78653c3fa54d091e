import shutil
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from meltscope.app.store.analysis import experiment_path
from meltscope.app.store.damage import repair_analysis
from meltscope.app.store.limits import LAB
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.running import add_analysis, add_dataset, csv_bytes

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
    assert [dataset.problem for dataset in workspace.datasets()] == [answer["problem"]]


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
    assert [each.name for each in workspace.dataset(id).path.rglob("*.*")] == ["record.json"]


def test_a_nearly_full_disk_refuses_uploads(client, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    assert "disk is full" in begin(client, ("a.csv", 1)).json["error"]


def announce(client, *paths, **more):
    files = [
        {"name": name, "folders": folders, "size": 1}
        for *folders, name in (path.split("/") for path in paths)
    ]
    return client.post("/upload", json={"files": files, **more}).json


def test_a_data_set_is_incomplete_until_its_last_file_has_arrived(client, workspace):
    dataset = workspace.dataset(announce(client, "a.csv", "b.csv")["dataset"])
    client.put(f"/upload/{dataset.id}/a.csv", data=CONTENT)
    answer = client.post(f"/upload/{dataset.id}").json
    assert not answer["ready"] and "lacks b.csv" in answer["problem"]
    with pytest.raises(InputError, match="incomplete"):
        dataset.confirm(None, {})
    dataset.remove_file("b.csv")
    assert client.post(f"/upload/{dataset.id}").json["ready"]


def test_pieces_may_be_repeated_and_a_gap_is_asked_for(client, workspace):
    dataset = workspace.dataset(announce(client, "a.csv")["dataset"])

    def put(start, end):
        query = {"key": "k", "size": len(CONTENT), "offset": start}
        url = f"/upload/{dataset.id}/a.csv"
        return client.put(url, data=CONTENT[start:end], query_string=query).json

    answers = [put(0, 100), put(100, 200), put(100, 200), put(300, None)]
    assert [answer["received"] for answer in answers] == [100, 200, 200, 200]
    assert dataset.files == []
    assert "received" not in put(200, None)
    assert [file.read_bytes() for file in dataset.files] == [CONTENT]


def test_namesakes_are_called_after_their_folders(client, workspace):
    first = announce(client, "K562/DMSO_1/protein.tsv", "K562/drug_1/protein.tsv", "K562/a.csv")
    assert first["names"] == ["DMSO_1 protein.tsv", "drug_1 protein.tsv", "a.csv"]
    assert workspace.dataset(first["dataset"]).name == "K562"
    later = announce(client, "drug_2/protein.tsv", dataset=first["dataset"])
    assert later["names"] == ["drug_2 protein.tsv"]
    assert announce(client, "protein.tsv", "b/protein.tsv")["names"][0] == "protein.tsv"
    assert "file name" in announce(client, "../a.csv", "b/a.csv")["error"]


def test_a_data_set_is_not_named_after_its_config(client, workspace):
    id = begin(client, ("config.xlsx", 9_000), ("vehicle_1.txt", 2_000_000)).json["dataset"]
    assert workspace.dataset(id).name == "vehicle_1 and 1 more"


def test_a_file_is_replaced_only_when_asked_and_analyses_keep_their_data(client, workspace):
    dataset = add_dataset(workspace, simulate(2).table)
    analysis = add_analysis(dataset, Options(null_samples=0))
    assert announce(client, "table.csv", dataset=dataset.id) == {"would_replace": ["table.csv"]}
    assert dataset.ready
    announce(client, "table.csv", dataset=dataset.id, replace=True)
    client.put(f"/upload/{dataset.id}/table.csv", data=CONTENT)
    client.post(f"/upload/{dataset.id}")
    assert (dataset.summary.ids, len(analysis.experiment.annotations)) == (3, 2)

    experiment_path(dataset.path, analysis.record.experiment).write_bytes(b"damaged")
    with pytest.raises(InputError, match="files have changed"):
        repair_analysis(dataset, analysis)


def test_a_design_file_may_be_large_and_must_be_a_design(client, workspace):
    dataset = add_dataset(workspace, simulate(2).table)
    large = (
        f"column,temperature,remark\nvalue,37,{'x' * 50_000}\n" + f"value,37,{'x' * 50_000}\n" * 120
    )
    assert client.put(f"/upload/{dataset.id}/design/large.csv", data=large).status_code == 200
    refusal = client.put(f"/upload/{dataset.id}/design/data.csv", data=CONTENT).json
    assert "data.csv is not a design" in refusal["error"]
    assert dataset.design_file.name == "large.csv"


def test_an_exported_data_set_is_not_taken_for_a_table(client, workspace):
    assert "whole data set" in announce(client, "a.csv", "b.meltscope")["error"]
    assert workspace.datasets() == []


def test_a_demo_that_is_given_files_is_simulated_no_longer(client, workspace):
    demo = workspace.demo_dataset()
    earlier = demo.new_analysis(Options())
    announce(client, "K562.csv", dataset=demo.id)
    client.put(f"/upload/{demo.id}/K562.csv", data=CONTENT)
    demo.remove_file("simulated.csv")
    demo.read_unless_edited()
    assert (demo.name, demo.simulated) == ("K562", False)
    assert demo.was_simulated(earlier.record.experiment)
    assert not demo.was_simulated(demo.record.experiment)
    assert workspace.demo_dataset() != demo
