"""The simulated project, fitted once for all the tests that need one."""

from dataclasses import replace
from functools import cache

from meltscope.model import api
from meltscope.model.projects.members import Member
from meltscope.model.projects.targets import combine
from meltscope.model.simulate_projects import demo_project, planted_genes

AWKWARD_GENE, AWKWARD_COMPOUND = "=1+<b>$a$", "</script><img src=x>"
AWKWARD_NAMES = ["q_value", "$\\frac$ & <i>", "=cmd|x", "gene"]


def planted(kind):
    genes = planted_genes()
    return set(genes.loc[genes["kind"] == kind, "gene"])


@cache
def results():
    """By name. A small null keeps it quick."""
    return {x.name: api.fit(x.table, material=x.material, null_samples=1) for x in demo_project()}


@cache
def targets():
    return api.combine(results())


@cache
def awkward_targets():
    """With names that would trouble a spreadsheet, a browser or a typesetter."""
    compounds = {targets().compounds[0]: AWKWARD_COMPOUND}
    members = [
        replace(Member.of(result, name), compounds=compounds)
        for name, result in zip(AWKWARD_NAMES, results().values(), strict=True)
    ]
    made = combine(members)
    gene = {"gene": {made.targets["gene"][0]: AWKWARD_GENE}}
    return replace(made, targets=made.targets.replace(gene), evidence=made.evidence.replace(gene))
