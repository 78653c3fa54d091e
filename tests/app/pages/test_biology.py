"""Simulated curves under real accessions, so that the built-in annotation applies."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from meltscope.model.annotation import built_in
from meltscope.model.annotation.matching import annotate
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, download, title
from tests.model.biology.planted import gmt

SHIFTED = 24


@pytest.fixture(scope="module")
def human(server):
    """The shifted proteins are named after kinases."""
    made = simulate(120, shifted=SHIFTED / 120, shift=6, stabilised=1, noise=0.03)
    accessions = built_in.table("complexes").query("taxon == '9606'")["accession"]
    annotation = annotate(pd.DataFrame({"id": accessions.unique()[:900]}))
    named = annotation.one_per_gene(annotation.proteins.query("gene != ''").index)
    is_kinase = named.isin(annotation.members("GO molecular function", "GO:0004672"))
    others = [id for id in made.table.iloc[:, 0].unique() if id not in set(made.truth["id"])]
    names = dict(zip(made.truth["id"], named[is_kinase], strict=False))
    names |= dict(zip(others, named[~is_kinase], strict=False))
    column = made.table.columns[0]
    table = made.table.assign(**{column: made.table[column].map(names)})
    return server.add_analysis(server.add_dataset(table))


def test_from_an_enriched_set_to_its_proteins(page, human):
    page.goto(address(human))
    page.locator("#select-least_shift").fill("30")  # A cut that would hide the set's proteins.
    expect(page.locator("#ids-count")).to_have_text("No protein matches.")
    page.get_by_role("link", name="Biology").click()
    first = page.locator("#enrichment-sets .ag-row[row-index='0']").first
    expect(first).to_contain_text("kinase", timeout=90_000)
    first.click()
    expect(page.locator("#biology-selected")).to_contain_text(f"{SHIFTED} proteins")
    assert_accessible(page)
    page.get_by_role("link", name="See their curves").click()
    expect(page.locator("#ids-count")).to_contain_text(str(SHIFTED))
    expect(page.locator("#active-filters")).to_contain_text("kinase")
    assert title(page).inner_text() in set(built_in.table("genes")["symbol"])
    assert "uniprot.org/uniprotkb/" in page.locator("a.uniprot").get_attribute("href")


def test_any_tested_set_is_found_kept_in_the_address_and_opened(page, human):
    page.goto(address(human, "biology"))
    page.get_by_placeholder("Search all sets").fill("MITOCHONDRION", timeout=90_000)
    first = page.locator("#enrichment-sets .ag-row[row-index='0'] [col-id=label]")
    expect(first).to_contain_text("mitochondrion")
    name = first.inner_text()
    first.click()
    expect(page).to_have_url(re.compile("set=GO"))
    page.reload()
    expect(page.locator("#enrichment-detail h2")).to_have_text(name)
    expect(first).to_have_text(name)
    member = page.locator("#enrichment-members a").first
    gene = member.inner_text()
    member.click()
    expect(title(page)).to_have_text(gene)
    page.go_back()
    page.locator("#enrichment-plot .point").first.click(force=True)
    expect(title(page)).to_be_visible()


def test_an_address_lists_the_sets_of_a_source(page, human):
    page.goto(address(human, "biology?question=enrichment&source=GO+cellular+component"))
    expect(page.locator("#enrichment-detail")).to_contain_text("GO cellular comp", timeout=90_000)
    expect(page.locator("#enrichment-view input:checked")).to_have_value("tested")
    page.goto(address(human, "biology?question=enrichment&source=gone.gmt"))
    expect(page.locator("#enrichment-count")).to_contain_text("No set of “gone.gmt”")


def test_one_condition_opens_on_what_there_is(page, server):
    table = simulate(20).table.query("condition == 'vehicle'")
    page.goto(address(server.add_analysis(server.add_dataset(table)), "biology"))
    expect(page.locator(".questions .current")).to_have_text("Annotation", timeout=90_000)


def test_a_rule_selects_its_proteins(page, human, tmp_path):
    page.goto(address(human, "biology?question=rules"))
    page.locator(".rule-words").first.click(timeout=90_000)
    expect(page.locator("#biology-selected")).to_contain_text(f"{SHIFTED} proteins")
    assert_accessible(page)
    page.reload()
    expect(page.locator("#rule-detail a")).to_have_count(SHIFTED)
    saved = download(page, page.get_by_role("link", name="Download the rules"), tmp_path)
    assert pd.read_csv(saved)["proteins"][0] == SHIFTED


def test_uploaded_sets_serve_any_organism(page, server):
    made = simulate(60, shifted=0.2, shift=6, stabilised=1, noise=0.03)
    page.goto(address(server.add_analysis(server.add_dataset(made.table)), "biology"))
    page.get_by_role("link", name="See the annotation").click(timeout=90_000)

    def upload(text):
        file = {"name": "mine.gmt", "mimeType": "text/plain", "buffer": text.encode()}
        page.locator("#sets-file input").set_input_files(file)

    upload("no sets")
    expect(page.locator("#toast")).to_contain_text("mine.gmt")
    upload(gmt({"<i>mine</i>": made.truth["id"]}))
    expect(page.locator("#enrichment-sets")).to_contain_text("<i>mine</i>", timeout=90_000)
    page.get_by_role("link", name="Annotation").click()
    expect(page.get_by_role("cell", name="mine.gmt")).to_be_visible(timeout=90_000)
    assert_accessible(page)
    page.get_by_role("link", name="Enrichment").click()
    expect(page.locator("#enrichment-detail h2")).to_have_text("<i>mine</i>")
    page.get_by_role("link", name="Annotation").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("cell", name="mine.gmt")).to_have_count(0)
