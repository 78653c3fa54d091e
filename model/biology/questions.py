"""Ask every question. The page, the command line and the Python API all run this."""

from collections.abc import Sequence

from meltscope.model.annotation.matching import annotate
from meltscope.model.annotation.sets import Collection
from meltscope.model.assays.registry import assay_of
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.complexes.question import complexes
from meltscope.model.biology.coverage import coverage_notes
from meltscope.model.biology.curves.soluble import has_melting_curves, soluble_curves
from meltscope.model.biology.enrichment.question import enrichment
from meltscope.model.biology.enrichment.scatter import Scatter
from meltscope.model.biology.hits import tests_per_gene
from meltscope.model.biology.peptides.question import peptides
from meltscope.model.biology.protein_numbers import how_well_measured
from meltscope.model.biology.rules.question import rules
from meltscope.model.biology.series.question import series
from meltscope.model.compute.batches import Work
from meltscope.model.core.result import Result


def ask_biology(
    result: Result, uploaded: Sequence[Collection] = (), work: Work | None = None
) -> Biology:
    annotation = annotate(result.fits, uploaded)
    tests = tests_per_gene(result, annotation)
    measured, directions = how_well_measured(result), assay_of(result).directions
    scatter = Scatter(result.measurements)
    enriched, enrichment_notes = enrichment(tests, measured, scatter, annotation, directions)
    learned = rules(result, tests, annotation)
    curves = soluble_curves(result) if has_melting_curves(result) else None
    together = complexes(result, curves, annotation)
    over_conditions = series(result, curves, annotation)
    of_peptides, peptide_notes = peptides(result, annotation, work or Work())
    return Biology(
        enrichment=enriched,
        rules=learned.rules,
        rule_proteins=learned.rule_proteins,
        rule_scores=learned.rule_scores,
        unexplained_hits=learned.unexplained_hits,
        near_misses=learned.near_misses,
        complexes=together.complexes,
        complex_changes=together.changes,
        complex_members=together.members,
        series=over_conditions.tests,
        series_profiles=over_conditions.profiles,
        **of_peptides,
        annotation=annotation.proteins[["gene", "sets"]].reset_index(),
        sources=annotation.sources,
        notes={
            "annotation": coverage_notes(annotation),
            "enrichment": enrichment_notes,
            "rules": learned.notes,
            "complexes": together.notes,
            "series": over_conditions.notes,
            "peptides": peptide_notes,
        },
    )
