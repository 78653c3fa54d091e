import pandas as pd
import pytest

from meltscope.model import api
from meltscope.model.annotation.matching import annotate
from meltscope.model.annotation.set_files import read_set_files
from meltscope.model.biology.peptides.names import Peptide, described_peptides
from meltscope.model.core.experiment import no_peptide_starts


@pytest.mark.parametrize(
    "label",
    [
        "AC(UniMod:4)DS(UniMod:21)PEK",
        "(UniMod:737)ACDS(UniMod:21)PEK(UniMod:737)2",
        "_AC[Carbamidomethyl (C)]DS[Phospho (STY)]PEK_.2",
        "_ACDS(Phospho (STY))PEK_",
        "_ACDS(ph)PEK_",
        "_ACDpSPEK_",
        "n[230]AC[160]DS[167]PEK[357]",
        "AC[57.0215]DS[79.9663]PEK",
        "[+304.2071]-ACDS[+80]PEK",
        "[K].aCDsPEK.[V] S4(Phospho)",
        "[R].ACDSPEK.[-] 1xPhospho [S4]",
        "K.ACDsPEK.V",
        "ACDSPEK[Phospho@S4]",
        "ACDSPEK 4S(79.9663), 2C(57.0215)",
        "ACDSPEK pS4",
    ],
)
def test_each_vendors_phosphoserine_reads_alike(label):
    peptide = Peptide.labelled(label)
    assert (peptide.sequence, peptide.name) == ("ACDSPEK", "ACDpSPEK")


@pytest.mark.parametrize(
    ("label", "sequence", "name"),
    [
        ("[K].qVAASTAck.[V]", "QVAASTACK", "QVAASTACK"),
        ("pSAMPLEk", "PSAMPLEK", "PSAMPLEK"),
        ("AC(UniMod:4)DSPEK(UniMod:259)", "ACDSPEK", "ACDSPEK"),
        ("[K].lTGmAFR.[V] M4(Oxidation)", "LTGMAFR", "LTGM(ox)AFR"),
        ("_(ac)ACDSPEK_", "ACDSPEK", "(ac)ACDSPEK"),
        ("ACDSPEK Phospho (STY)", "ACDSPEK", "ACDSPEK + phospho"),
        ("ACDSPEK pS425", "ACDSPEK", "pS425 in ACDSPEK"),
        ("ACDSPEK 2xPhospho [S4; K7]", "ACDSPEK", "ACDpSPEpK"),
        ("ACDSPEK[Succinyl (K)]", "ACDSPEK", "ACDSPEK(Succinyl)"),
        ("pSADSPEK", "SADSPEK", "pSADSPEK"),
        ("ACDSPEK P12345 1xPhospho [S425(100)]", "ACDSPEK", "pS425 in ACDSPEK"),
        ("ACDS(0.99)PT(0.01)K Phospho (STY)", "ACDSPTK", "ACDSPTK + phospho"),
        ("ACDSPEK non-phospho", "ACDSPEK", "ACDSPEK"),
        ("peptide 3", "peptide 3", "peptide 3"),
        ("peptide 3 phospho", "peptide 3", "peptide 3 + phospho"),
        ("pep3(UniMod:21)", "pep3", "pep3 + phospho"),
        ("pep3_ph", "pep3", "pep3 + phospho"),
        ("P1_p2", "P1_p2", "P1_p2"),
    ],
)
def test_other_forms_keep_what_their_labels_say(label, sequence, name):
    peptide = Peptide.labelled(label)
    assert (peptide.sequence, peptide.name) == (sequence, name)


def test_a_fasta_file_gives_the_site_but_not_that_of_another_isoform(tmp_path):
    (fasta := tmp_path / "proteins.fasta").write_text(">sp|Q00000|A_MOUSE GN=Abc\nMKRAID\nSPEKW\n")
    labels = pd.DataFrame({"id": ["Q11111;Q00000", "Q00000-2"], "peptide": "ALDS(UniMod:21)PEK"})
    sequences = annotate(labels, read_set_files([fasta])).sequences
    named = described_peptides(labels, ["peptide"], no_peptide_starts(), sequences)
    assert named["name"].tolist() == ["pS7 in ALDpSPEK", "ALDpSPEK"]
    assert named.loc[0, ["start", "end"]].tolist() == [4, 10]


@pytest.mark.parametrize(
    ("column", "cell"), [("Start position", 422), ("Positions in Master Proteins", "P1 [422-428]")]
)
def test_a_column_of_positions_gives_the_site_and_one_of_modifications_the_form(column, cell):
    table = api.simulate(1, peptides=2).table
    table = table.assign(
        Modification=table["peptide"].map({"peptide 1": "none", "peptide 2": "S4(Phospho)"}),
        peptide="ACDSPEK",
        **{column: cell},
    )
    found = api.biology(api.fit(table, peptides="keep", null_samples=0)).modifications
    assert set(zip(found["site"], found["against"], strict=True)) == {("pS425", "ACDSPEK")}
