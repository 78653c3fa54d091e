from playwright.sync_api import expect

from meltscope.model.simulate import simulate
from tests.app.pages.live import address
from tests.app.running import wait_until
from tests.app.store.test_damage import truncate, zero_fill


def test_damaged_items_are_named_then_repaired_or_deleted(page, server):
    analysis = server.add_small_analysis(simulate(4).table, name="Cut short")
    fits = analysis.result.fits
    truncate(analysis.result_path)
    lost, unwanted = (server.add_dataset(simulate(3).table) for _ in range(2))
    for dataset, name in ((lost, "lost.csv"), (unwanted, "unwanted.csv")):
        dataset.files[0].rename(dataset.files[0].with_name(name))
        zero_fill(dataset.path / "record.json")

    page.goto(address(analysis))
    expect(page.get_by_text("The stored result is damaged")).to_be_visible()
    page.get_by_role("link", name="See all data sets").click()
    damaged = page.locator(".entry", has_text="cannot be opened")
    expect(damaged).to_have_count(3)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete unwanted.csv").click()
    expect(damaged).to_have_count(2)
    damaged.get_by_role("button", name="Read its files again").click()
    expect(page.get_by_role("link", name="lost.csv")).to_be_visible()
    damaged.get_by_role("button", name="Fit again").click()
    expect(damaged).to_have_count(0)
    wait_until(lambda: analysis.record.state == "done")
    assert analysis.result.fits["id"].equals(fits["id"])
    assert not unwanted.path.exists()
