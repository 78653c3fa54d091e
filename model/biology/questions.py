"""Ask every question. The page, the command line and the Python API all run this."""

from collections.abc import Sequence

from meltscope.model.annotation.matching import annotate
from meltscope.model.annotation.sets import Collection
from meltscope.model.biology.answers import Biology
from meltscope.model.biology.coverage import coverage_notes
from meltscope.model.biology.enrichment.question import enrichment
from meltscope.model.biology.hits import tests_per_gene
from meltscope.model.biology.protein_numbers import how_well_measured
from meltscope.model.biology.rules.question import rules
from meltscope.model.core.result import Result


def ask_biology(result: Result, uploaded: Sequence[Collection] = ()) -> Biology:
    annotation = annotate(result.fits, uploaded)
    tests = tests_per_gene(result, annotation)
    enriched, enrichment_notes = enrichment(tests, how_well_measured(result), annotation)
    learned = rules(result, tests, annotation)
    return Biology(
        enrichment=enriched,
        rules=learned.rules,
        rule_proteins=learned.rule_proteins,
        rule_scores=learned.rule_scores,
        unexplained_hits=learned.unexplained_hits,
        near_misses=learned.near_misses,
        annotation=annotation.proteins[["gene", "sets"]].reset_index(),
        sources=annotation.sources,
        notes={
            "annotation": coverage_notes(annotation),
            "enrichment": enrichment_notes,
            "rules": learned.notes,
        },
    )
