"""How much of an experiment the annotation covers, in words."""

from meltscope.model.annotation.identity import Organism
from meltscope.model.annotation.matching import Annotation

ADD_SETS = (
    "Add a file of sets for your organism under Annotation (--sets on the command line): "
    "GMT, GAF, ComplexTAB or a table from UniProt."
)
NO_SETS = f"No set holds enough of the tested proteins. {ADD_SETS}"
_ORGANISM_NOTES = {
    Organism.LIKE_HUMAN: "The symbols were taken as human, as nearly all are human symbols. If "
    "they are not, add a column “organism” to the data.",
    Organism.OTHER: f"These proteins are not human, so no symbol was taken as human. {ADD_SETS}",
    Organism.UNKNOWN: "The IDs do not look like human accessions or symbols. If they are human, "
    f"add a column “gene” to the data. {ADD_SETS}",
}


def coverage_notes(annotation: Annotation) -> list[str]:
    proteins, sources = annotation.proteins, annotation.sources
    named, in_sets = (proteins["gene"] != "").sum(), (proteins["sets"] > 0).sum()
    notes = [
        f"Of {len(proteins):,} IDs, {named:,} ({named / max(len(proteins), 1):.0%}) match a "
        f"human gene and {in_sets:,} are in at least one set."
    ]
    is_served = not annotation.organism.is_human and 2 * in_sets > len(proteins)
    if annotation.organism in _ORGANISM_NOTES and not is_served:
        notes.append(_ORGANISM_NOTES[annotation.organism])
    unmatched = sources.loc[(sources["credit"] == "") & (sources["ids"] == 0), "source"]
    return notes + [
        f"No member of {name} is among the IDs. Check that it is for this organism, and that it "
        "names proteins as the data do."
        for name in unmatched
    ]
