"""Findings and cautions, as a user meets them."""

from playwright.sync_api import expect

from tests.app.pages.live import assert_accessible
from tests.model.quality import faults


def upload(server, table):
    return server.add_dataset(table.rename(columns={"id": "protein"}))


def test_a_fit_of_a_reversed_replicate_is_asked_about_first(page, server):
    dataset = upload(server, faults.reverse(faults.simulated(12), "drug", "2"))
    dialog = page.get_by_role("alertdialog")
    page.goto(f"/data/{dataset.id}/fit")
    page.locator("#fit").click()
    expect(dialog).to_contain_text("drug, replicate 2: the curves rise")
    assert_accessible(page)
    dialog.get_by_role("link", name="Put it right").click()
    expect(page.locator("#findings")).to_contain_text("Its channels are in reverse")
    expect(dialog).to_be_hidden()
    assert not dataset.analyses()

    page.get_by_role("link", name="Continue to fit").click()
    page.locator("#fit").click()
    dialog.get_by_role("button", name="Fit anyway").click()
    expect(page.locator("main")).to_contain_text("in spite of a finding", timeout=90_000)
    assert [each.options.ignore_findings for each in dataset.analyses()] == [True]


def test_quality_does_not_call_what_it_cannot_check_sound(page, server):
    dataset = upload(server, faults.reverse(faults.simulated(4), "drug", "2"))
    page.goto(f"/data/{dataset.id}/quality")
    expect(page.locator("#findings")).to_contain_text("Not checked: whether any replicate is rev")
    expect(page.locator("#findings .good")).to_have_count(0)
