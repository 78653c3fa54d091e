"""Organisms that are often studied, by their numbers in the NCBI taxonomy."""

import re
from functools import lru_cache
from typing import NamedTuple

from meltscope.model.core.errors import InputError


class Taxon(NamedTuple):
    code: str  # The end of UniProt's entry names.
    species: str
    common_name: str


class Release(NamedTuple):
    """One organism's annotation, as it was fetched from UniProt on a day."""

    taxon: str
    name: str
    date: str


# For microbes, the strain under which UniProt keeps the reference proteome.
TAXA = {
    "9606": Taxon("HUMAN", "Homo sapiens", "human"),
    "10090": Taxon("MOUSE", "Mus musculus", "mouse"),
    "10116": Taxon("RAT", "Rattus norvegicus", "rat"),
    "559292": Taxon("YEAST", "Saccharomyces cerevisiae", "yeast"),
    "284812": Taxon("SCHPO", "Schizosaccharomyces pombe", "fission yeast"),
    "83333": Taxon("ECOLI", "Escherichia coli", "E. coli"),
    "224308": Taxon("BACSU", "Bacillus subtilis", "B. subtilis"),
    "83332": Taxon("MYCTU", "Mycobacterium tuberculosis", "M. tuberculosis"),
    "36329": Taxon("PLAF7", "Plasmodium falciparum", "P. falciparum"),
    "3702": Taxon("ARATH", "Arabidopsis thaliana", "Arabidopsis"),
    "7227": Taxon("DROME", "Drosophila melanogaster", "fly"),
    "6239": Taxon("CAEEL", "Caenorhabditis elegans", "C. elegans"),
    "7955": Taxon("DANRE", "Danio rerio", "zebrafish"),
    "8355": Taxon("XENLA", "Xenopus laevis", "Xenopus"),
    "9031": Taxon("CHICK", "Gallus gallus", "chicken"),
    "9913": Taxon("BOVIN", "Bos taurus", "cattle"),
    "9823": Taxon("PIG", "Sus scrofa", "pig"),
    "9940": Taxon("SHEEP", "Ovis aries", "sheep"),
    "9986": Taxon("RABIT", "Oryctolagus cuniculus", "rabbit"),
    "10029": Taxon("CRIGR", "Cricetulus griseus", "Chinese hamster"),
    "9615": Taxon("CANLF", "Canis lupus", "dog"),
    "60711": Taxon("CHLSB", "Chlorocebus sabaeus", "green monkey"),
    "9544": Taxon("MACMU", "Macaca mulatta", "rhesus macaque"),
}
CODES = [taxon.code for taxon in TAXA.values()]


@lru_cache(1024)
def taxon_named(words: str) -> str:
    """The number that they give or mean, or else the words. "Human herpesvirus 8" is not human."""
    words = words.strip()
    if number := re.search(r"(?i)(?:^|taxon:|[\[(=])(\d+)(?:\.0|[\])])?$", words):
        return number[1]
    plain = words.lower().replace("_", " ")
    for number_text, (code, species, common_name) in TAXA.items():
        genus, epithet = species.lower().split()
        is_species = re.match(rf"({genus}|{genus[0]}\.?) ?{epithet}\b", plain)
        if is_species or plain in (code.lower(), common_name.lower()):
            return number_text
    return words


def taxon_in_words(taxon: str) -> str:
    return f"{TAXA[taxon].common_name} (taxon {taxon})" if taxon in TAXA else f"taxon {taxon}"


def checked_taxon(text: object) -> str:
    """The number, which becomes part of a file's name and of a request."""
    taxon = taxon_named(str(text))
    if not re.fullmatch(r"[1-9][0-9]{0,8}", taxon):
        raise InputError(
            "Give the organism's number in the NCBI taxonomy, such as 10090 for mouse."
        )
    return taxon
