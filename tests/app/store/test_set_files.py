import io

import pytest

from meltscope.app.store import archive
from meltscope.app.store.set_files import SetFiles
from meltscope.model.core.errors import InputError

GMT = b"S\t\tA\tB\n"


@pytest.fixture
def files(stored):
    return SetFiles(stored)


def test_sets_travel_in_the_export(workspace, files):
    files.add("mine.gmt", GMT)
    moved = archive.imported(workspace, io.BytesIO(b"".join(archive.exported(files.dataset))))
    assert SetFiles(moved).digests() == files.digests() != {}


@pytest.mark.parametrize(("name", "content"), [("mine.gmt", b"no sets"), ("../mine.gmt", GMT)])
def test_a_refused_file_replaces_nothing(files, name, content):
    files.add("mine.gmt", GMT)
    with pytest.raises(InputError):
        files.add(name, content)
    assert [path.read_bytes() for path in files.dataset.set_files] == [GMT]


def test_a_table_from_uniprot_names_the_genes_of_stored_analyses(files, stored):
    analysis = next(each for each in stored.analyses() if each.result)
    id = analysis.result.fits["id"][0]
    files.add("mouse.tsv", f"Entry\tGene Names\tKeywords\n{id}\tCdk2 Cdkn2\tKinase\n".encode())
    assert analysis.result.fits["gene"].tolist()[:2] == ["Cdk2", ""]
    files.remove("mouse.tsv")
    assert analysis.result.fits["gene"].tolist()[:2] == ["", ""]


def test_saying_complexes_changes_the_question_and_travels(workspace, files):
    files.add("mine.gmt", GMT)
    before = files.digests()
    files.say_complexes("mine.gmt", True)
    moved = archive.imported(workspace, io.BytesIO(b"".join(archive.exported(files.dataset))))
    assert [each.are_complexes for each in SetFiles(moved).read()] == [True]
    assert files.digests() != before
    files.remove("mine.gmt")
    files.add("mine.gmt", GMT)
    assert files.digests() == before
