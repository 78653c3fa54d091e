import numpy as np
import pandas as pd
import pytest

from meltscope.model.annotation import built_in
from meltscope.model.annotation.gene_names import with_gene_names
from meltscope.model.annotation.identity import Organism, identify
from meltscope.model.annotation.links import uniprot_url
from meltscope.model.annotation.recognition import taxon_of
from meltscope.model.explore.lookup import ids_named

HUMAN = ["GAPDH", "ACTB", "TP53", "ZNF207", "C1orf43", "CDK2", "PGK1", "RPL3"]


def symbols(ids, **columns):
    return identify(pd.DataFrame({"id": ids, **columns})).symbols


@pytest.mark.parametrize(
    ("id", "gene"),
    [
        ("P04406", "GAPDH"),
        ("P04406-2", "GAPDH"),
        ("P04406-PRO_0000145486", "GAPDH"),
        ("sp|P04406|G3P_HUMAN", "GAPDH"),
        ("X9ZZZ9;P04406;P60709", "GAPDH"),
        ("CON__P04264", "KRT1"),
        ("ENSG00000111640.15", "GAPDH"),
        ("GAPDH_IPI00219018", "GAPDH"),
        ("IPI00219018.7", "GAPDH"),
        ("GAPDH|GAPDHS", "GAPDH"),
        ("C1ORF43", "C1orf43"),
        ("GNB2L1", "RACK1"),
        ("FBXL11_IPI00000000", "KDM2A"),
        ("B3GAT3", "B3GAT3"),
        ("H2BC12_IPI00000000", "H2BC12"),
        ("tr|B3GAT3|B3GAT3_ZZZZZ", ""),
        ("GARS", "GARS1"),
        ("SARS", "SARS1"),
        ("SEPT2", "SEPTIN2"),
        ("MCT1", ""),  # SLC16A1 as much as MCTS1.
        ("APITD1|NA", "CENPS"),
        ("MIR1199|NA", ""),
        ("GAPDH (G3P)", "GAPDH"),
        ("Gapdh", ""),
        ("sp|P02769|ALB_BOVIN", ""),
        ("P02769-(ALB)", ""),
        ("15 KDA PROTEIN._IPI00000000", ""),
    ],
)
def test_ids_are_matched_as_labs_write_them(id, gene):
    assert symbols([id, *HUMAN])[0] == gene


@pytest.mark.parametrize(
    "ids",
    [
        ["Gapdh", "Actb", "Trp53", "Cdk2", "C3", "F2"],
        ["GAPDH", "ACTB", "TRP53", "ZFP207", "CDK2", "PGK1", "2310061I04RIK"],
        ["PGK1", "RPL3", "ENO1", "RPS3", "RPL4A", "YDR341C"],
        ["PGK1", "TDH3", "FBA1", "CDC19", "PDC1", "SSA1", "TEF1", "RPL3"],
        ["P16858-(GAPDH)", "P60710-(ACTB)", "P97377-(CDK2)"],
        ["GAPDH_MOUSE", "ACTB_MOUSE"],
        ["SIM1", "SIM2"],
        ["C2", "C3", "C5", "C6", "C7", "C9"],
    ],
)
def test_symbols_of_other_organisms_are_not_taken_for_human(ids):
    assert not any(symbols(ids))


@pytest.mark.parametrize(
    "columns",
    [{"description": "A protein OS=Mus musculus GN=X"}, {"Organism": "Sus scrofa"}],
)
def test_a_stated_organism_outranks_the_look_of_symbols(columns):
    assert not any(symbols(HUMAN, **columns))


def test_a_virus_of_humans_is_not_human():
    described = ["Kinase OS=Human herpesvirus 8 OX=868565 GN=CDK2", "OS=Homo sapiens OX=9606"]
    assert symbols(["F5HGH5", "X9ZZZ9"], gene="CDK2", description=described) == ["", "CDK2"]


def test_random_lists_of_human_symbols_are_seen_to_be_human():
    known, random = built_in.table("genes")["symbol"], np.random.default_rng(0)
    for size in (5, 30, 300, 3000):
        found = identify(pd.DataFrame({"id": random.choice(known, size, replace=False)}))
        assert found.organism.is_human
    assert found.organism is Organism.HUMAN


def test_names_fill_gaps_and_never_replace_the_users_own():
    given = pd.DataFrame({"gene": ["mine", "", ""]}, pd.Index(["P04406", "P60709", "x"], name="id"))
    named = with_gene_names(given)
    assert named["gene"].tolist() == ["mine", "ACTB", ""]
    assert named["description"].tolist()[1:] == ["actin beta", ""]
    pd.testing.assert_frame_equal(with_gene_names(named), named)


def test_a_table_without_a_match_is_left_alone():
    table = pd.DataFrame({"id": ["P1", "P2", "P3"]})
    assert with_gene_names(table) is table


def test_a_symbol_is_not_linked_as_an_accession():
    assert uniprot_url("P2RY12", "P2RY12").endswith("gene_exact%3AP2RY12")


@pytest.mark.parametrize(
    ("columns", "genes"),
    [
        (
            {"id": ["Q9Z000", "Q9Z001"], "gene": ["a", ""], "description": "X GN=Cdk2 PE=1"},
            ["a", "Cdk2"],
        ),
        ({"id": ["sp|P16858|G3P_MOUSE", "tr|Q9Z000|Q9Z000_MOUSE"]}, ["G3P_MOUSE", ""]),
        ({"id": ["P16858"], "Entry Name": "G3P_MOUSE"}, ["G3P_MOUSE"]),
        ({"id": ["sp|P16858|G3P_MOUSE Enzyme OS=Mus musculus GN=Gapdh"]}, ["Gapdh"]),
        ({"id": ["P0A7Z4-(RPOA)", "P0A8V2-(RPOB)"]}, ["RPOA", "RPOB"]),
    ],
)
def test_other_organisms_are_named_from_what_the_files_hold(columns, genes):
    assert with_gene_names(pd.DataFrame(columns))["gene"].tolist() == genes


@pytest.mark.parametrize(
    ("columns", "taxon"),
    [
        ({"id": HUMAN}, "9606"),
        ({"id": ["a", "b"], "description": "X OS=Vibrio cholerae OX=243277 GN=x"}, "243277"),
        ({"id": ["a", "b"], "description": "X OS=Rattus norvegicus GN=x"}, "10116"),
        ({"id": ["a", "b"], "Organism": "Danio rerio (Zebrafish)"}, "7955"),
        ({"id": ["G3P_MOUSE", "ACTB_MOUSE", "K2C1_HUMAN"]}, "10090"),
        ({"id": ["P0A7Z4", "P0A8V2", "P0A8T7", "Q9Z000"]}, "83333"),  # RNA polymerase.
        ({"id": ["AT1G10000.1", "AT2G10010.2", "At3g10020"]}, "3702"),
        ({"id": ["Gapdh", "Actb", "Cdk2"]}, "10090"),
        ({"id": ["SIM001", "SIM002", "Q9Z000"]}, None),
    ],
)
def test_the_organism_is_recognised(columns, taxon):
    assert taxon_of(identify(pd.DataFrame(columns))) == taxon


def test_a_typed_name_finds_its_gene_under_another_symbol():
    proteins = pd.DataFrame(
        {"id": list("abcde"), "gene": ["CDK1", "GARS", "KCNA4", "PIP2;1", "PIP2;2"]}
    )
    assert ids_named(["cdc2", "GARS1", "PIP2;1, CDK1"], proteins) == ["a", "b", "d"]
    with pytest.raises(ValueError, match="HK1"):  # Once KCNA4, but now hexokinase.
        ids_named(["HK1"], proteins)
