from meltscope.model.compute import fingerprint
from meltscope.model.compute.fingerprint import fingerprint_of


def test_it_follows_the_source_and_the_libraries_and_nothing_else(tmp_path, monkeypatch):
    source = tmp_path / "gp" / "fit.py"
    (source.parent / "__pycache__").mkdir(parents=True)
    source.write_text("STARTS = 3")
    first = fingerprint_of(tmp_path)
    (source.parent / "__pycache__" / "fit.pyc").write_text("compiled")
    assert fingerprint_of(tmp_path) == first
    source.write_text("STARTS = 4")
    second = fingerprint_of(tmp_path)
    monkeypatch.setattr(fingerprint, "version", lambda library: "99")
    assert len({first, second, fingerprint_of(tmp_path)}) == 3
