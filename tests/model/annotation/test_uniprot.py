import gzip

import pandas as pd
import pytest

from meltscope.model.annotation import kept, uniprot
from meltscope.model.annotation.matching import annotate
from meltscope.model.annotation.set_files import read_set_files, with_kept_file
from meltscope.model.core.errors import InputError
from tests.model.annotation.uniprot_server import KINASE, mouse_entries, serving_uniprot

SOURCE = "uniprot-10090.tsv.gz"


@pytest.fixture
def service(monkeypatch):
    with serving_uniprot(mouse_entries(1100, kinases=(0, 1099))) as running:
        monkeypatch.setenv("MELTSCOPE_UNIPROT_URL", running.url)
        monkeypatch.setattr(uniprot, "_RETRY", uniprot._RETRY.new(backoff_factor=0))
        yield running


def fetch(folder, taxon="10090"):
    return uniprot.fetch(taxon, folder, lambda done, total: None)


def annotated(ids, folder):
    proteins = pd.DataFrame({"id": ids})
    return annotate(proteins, with_kept_file([], proteins, folder))


def test_every_page_is_kept_and_only_the_taxon_is_sent(service, tmp_path):
    service.failures = {2: 503, 3: 429}
    fetch(tmp_path)
    assert [each.get("cursor") for each in service.asked] == [None, "500", "500", "500", "1000"]
    assert {each["query"] for each in service.asked} == {"organism_id:10090"}
    found = annotated(["Q9Z000", "Q9Z500-2", "Q8Z099"], tmp_path)
    assert found.proteins["name"].tolist() == ["Gene0", "Gene500", "Gene1099"]
    assert found.members(SOURCE, KINASE) == ["Q9Z000", "Q8Z099"]
    assert "2099_01" in found.sources.set_index("source").loc[SOURCE, "credit"]


def test_a_kept_file_serves_its_own_organism_only(service, tmp_path):
    fetch(tmp_path)
    assert annotated(["GEN0_MOUSE", "GEN1_MOUSE"], tmp_path).members(SOURCE, KINASE) == [
        "GEN0_MOUSE"
    ]
    for ids in (["P24941", "P04406"], ["P0A7Z4", "P0A8V2", "Q9Z000"]):
        assert not annotated(ids, tmp_path).files


def test_fetched_human_terms_replace_the_built_in_ones(service, tmp_path):
    new = "a new process [GO:7777777]"
    service.entries = [
        {"accession": "P24941", "gene_primary": "NEW2", "organism_id": "9606", "go": new}
    ]
    fetch(tmp_path, "9606")
    found = annotated(["P24941", "ENSG00000123374", "P04406"], tmp_path)
    assert found.members("uniprot-9606.tsv.gz", "GO:7777777") == ["P24941", "ENSG00000123374"]
    assert "a new process" in set(found.sets["name"])
    assert set(found.sets["source"]) == {"uniprot-9606.tsv.gz", "Complex Portal"}


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ({"failures": dict.fromkeys(range(2, 20), 500)}, "error 500"),
        ({"failures": {1: 400}}, "error 400"),
        ({"failures": {1: 200}}, "not UniProt’s table"),
        ({"missing": 1}, "sent 1,100 proteins, but announced 1,101"),
        ({"missing": uniprot.MOST_PROTEINS}, "the limit"),
        ({"entries": []}, "no proteins of taxon 10090"),
    ],
)
def test_a_failed_fetch_says_why_and_leaves_the_earlier_file(service, tmp_path, trouble, cause):
    path = fetch(tmp_path)
    before = path.read_bytes()
    vars(service).update(trouble, asked=[])
    with pytest.raises(InputError, match=cause):
        fetch(tmp_path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_without_a_connection_the_file_can_be_brought(monkeypatch, tmp_path):
    with serving_uniprot([]) as stopped:
        monkeypatch.setenv("MELTSCOPE_UNIPROT_URL", stopped.url)
    with pytest.raises(uniprot.Unreachable, match=r"/uniprotkb/stream\?query=organism_id%3A10090"):
        fetch(tmp_path)
    text = f"Entry\tGene Names\tOrganism (ID)\tGene Ontology IDs\nQ9Z000\tAbc1\t10090\t{KINASE}\n"
    (download := tmp_path / "download.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(InputError, match="not of rat"):
        uniprot.keep_download("10116", download, tmp_path)
    uniprot.keep_download("10090", download, tmp_path)
    assert annotated(["Q9Z000"], tmp_path).members(SOURCE, KINASE) == ["Q9Z000"]


def test_a_file_of_a_later_format_is_refused(service, tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(kept, "FORMAT", kept.FORMAT + 1)
        path = fetch(tmp_path)
    with pytest.raises(InputError, match="Upgrade Meltscope"):
        read_set_files([path])
