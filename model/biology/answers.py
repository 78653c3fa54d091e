"""What the questions of biology yield: plain tables and sentences, so that they can be stored."""

from dataclasses import dataclass, field

import pandas as pd

# The tables that users get as files. The others serve the page and the report.
FILES = (
    "annotation",
    "enrichment",
    "rules",
    "unexplained_hits",
    "near_misses",
    "complexes",
    "complex_changes",
    "complex_members",
    "series",
    "series_profiles",
    "peptides",
    "peptide_differences",
    "modifications",
    "modification_responses",
    "peptide_melting_points",
    "proteoforms",
)


@dataclass(frozen=True, kw_only=True)
class Biology:
    """A table that has no answer is empty but keeps its columns. docs/biology.md describes them.

    annotation: per ID: id, gene (the current human symbol, or empty), sets (how many).
    sources: source, credit, licence, date, and how many `sets` and `ids` each has matched.
    enrichment: per set, comparison and direction.
    rules: per rule, in the order learned. rule_proteins: question, number, id and agrees, for each
        protein that a rule applies to. rule_scores: question, shuffled, auc.
    unexplained_hits, near_misses: per protein and comparison.
    complexes, complex_changes: per complex, and condition or comparison.
    complex_members: the subunits that were tested, per complex and condition.
    series: per ID. series_profiles: per ID and condition.
    peptides: per peptide and comparison. peptide_differences: per peptide and test against the
        rest of its protein. peptide_melting_points: per peptide and condition.
    modifications, modification_responses: per modified peptide, and condition or comparison.
    proteoforms: per peptide of each protein that has several forms.
    notes: for each question, sentences on what was found, or on why nothing was and what to do.
    """

    annotation: pd.DataFrame
    sources: pd.DataFrame
    enrichment: pd.DataFrame
    rules: pd.DataFrame
    rule_proteins: pd.DataFrame
    rule_scores: pd.DataFrame
    unexplained_hits: pd.DataFrame
    near_misses: pd.DataFrame
    complexes: pd.DataFrame
    complex_changes: pd.DataFrame
    complex_members: pd.DataFrame
    series: pd.DataFrame
    series_profiles: pd.DataFrame
    peptides: pd.DataFrame
    peptide_differences: pd.DataFrame
    modifications: pd.DataFrame
    modification_responses: pd.DataFrame
    peptide_melting_points: pd.DataFrame
    proteoforms: pd.DataFrame
    notes: dict[str, list[str]] = field(default_factory=dict)
