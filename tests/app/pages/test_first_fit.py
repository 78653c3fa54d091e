"""From the first page to a fitted protein, and looking after what is stored."""

import re

from playwright.sync_api import expect

from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, pick, plotted, traces
from tests.app.running import wait_until


def drop(page, name, text):
    files = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event(".drop-zone", "drop", {"dataTransfer": files})


def test_drop_a_file_preview_fit_and_reload(page, server):
    made = simulate(60, conditions=("before", "after"), shifted=0.05, shift=8, noise=0.02)
    page.goto("/")
    expect(page.locator(".drop-zone")).to_be_visible()
    assert_accessible(page)
    drop(page, "first fit.csv", made.table.to_csv(index=False))

    expect(page.locator(".stat", has_text="measurements")).to_contain_text(f"{len(made.table):,}")
    plotted(page, "fit-preview", "Soluble fraction")
    assert_accessible(page)
    before = traces(page, "fit-preview")["after"]["y"]
    pick(page, "option-scaling", "fold change")
    wait_until(lambda: traces(page, "fit-preview")["after"]["y"] != before, seconds=60)
    choose(page, "option-lengthscales", "2")

    page.get_by_role("button", name="Fit all 60 proteins").click()
    expect(page.locator("#toast")).to_contain_text("Choose the control")
    pick(page, "option-control", "before")
    page.get_by_role("button", name="Fit all 60 proteins").click()
    page.wait_for_url(re.compile("/run/"))
    page.reload()

    expect(page.locator("#answer h1")).to_contain_text("after changes 3 of 60", timeout=120_000)
    expect(page.locator("#answer")).to_contain_text(re.compile("|".join(made.truth["id"])))
    expect(page.locator("#job-bar")).to_be_hidden(timeout=120_000)
    (analysis,) = next(
        each for each in server.workspace.datasets() if each.name == "first fit"
    ).analyses()
    assert analysis.options == Options(control="before", scaling="fold-change", lengthscales=2)


def test_bad_input_is_named_with_its_file_and_row(page):
    page.goto("/")
    rows = "protein,condition,replicate,temperature,value\nA,x,1,37,1\nA,x,1,41,oops\nA,x,1,44,2\n"
    drop(page, "bad.csv", rows)
    expect(page.locator("main")).to_contain_text(re.compile(r"bad\.csv, row 3.*oops"))


def test_an_analysis_shows_progress_and_can_be_cancelled(page, server):
    dataset = server.add_dataset(simulate(60).table)
    page.goto(f"/data/{dataset.id}")
    page.get_by_text("Expert options").click()
    choose(page, "option-method", "gpmelt")
    page.locator("#option-null_samples").fill("many")
    page.keyboard.press("Enter")
    plotted(page, "fit-preview", "must be a whole number")
    page.locator("#option-null_samples").fill("5000")
    page.keyboard.press("Enter")
    plotted(page, "fit-preview", "Soluble fraction")
    page.locator("#fit").click()

    # The fits can be browsed while the null is still being drawn.
    page.get_by_role("link", name="See the curves").click(timeout=60_000)
    plotted(page, "curves", "Soluble fraction")
    expect(page.locator("#job-text")).to_contain_text("null")
    assert_accessible(page)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("main")).to_contain_text("has fits but no tests. It was cancelled")


def test_export_delete_import_and_rename(page, server, tmp_path):
    analysis = server.add_analysis(
        server.add_dataset(simulate(8).table, "Travels"), Options(null_samples=0)
    )
    page.goto("/")
    card = page.locator(".stored", has_text="Travels")
    with page.expect_download() as download:
        card.get_by_role("link", name="Export").click()
    archive = tmp_path / download.value.suggested_filename
    download.value.save_as(archive)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete Travels").click()
    expect(card).to_have_count(0)
    page.goto(address(analysis))
    page.get_by_role("link", name="See all data sets").click()

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import a data set").click()
    chooser.value.set_files(archive)
    expect(page.locator(".crumb")).to_have_text("Travels")
    page.go_back()
    page.once("dialog", lambda dialog: dialog.accept("<b>Mine</b>"))
    card.get_by_role("button", name="Rename Analysis 1").click()
    card.get_by_role("link", name="<b>Mine</b>").click()
    expect(page.locator("#answer")).to_contain_text("was not tested")
