"""Requests that fail or overtake each other: the page says so, and ends up telling the truth."""

import re

from playwright.sync_api import expect

from meltscope.app.store.workspace import Workspace
from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.pages.live import address, assert_accessible, choose, plotted, title, watched_page
from tests.app.running import add_analysis, add_dataset, free_port, running_server

CALLBACKS = "**/_dash-update-component*"
ENDLESS = Options(method="gpmelt", null_samples=10_000)


def excuse_failed_requests(page):
    page.problems[:] = [each for each in page.problems if "Failed to load resource" not in each]


def test_a_link_survives_the_token_a_restart_and_the_loss_of_the_cookie(browser, tmp_path):
    dataset = add_dataset(Workspace(tmp_path), simulate(20).table)
    done, waiting = add_analysis(dataset, Options(null_samples=0)), dataset.new_analysis(ENDLESS)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    flags = ("--public-url", url, "--workers", "1")
    with watched_page(browser, url) as page:
        lost, bar = page.get_by_text("Connection lost."), page.locator("#job-bar")
        with running_server(tmp_path, *flags, port=port) as server:
            token = server.link.partition("token=")[2]
            page.goto(f"{address(done)}?protein=SIM13")
            enter_token(page, "wrong")
            expect(page.get_by_role("alert")).to_contain_text("not the token")
            enter_token(page, token)
            expect(title(page)).to_have_text("SIM13")
            expect(bar).to_contain_text(waiting.name)  # The queue shows on every page.
            page.get_by_role("link", name="Meltscope").click()
            expect(page.locator(".entry .badge", has_text="%")).to_be_visible()
        expect(lost).to_be_visible()

        with running_server(tmp_path, *flags, port=port):
            expect(lost).to_be_hidden()
            page.context.clear_cookies()
            enter_token(page, "wrong")
            expect(page.get_by_text("That is not the token.")).to_be_visible()
            assert_accessible(page)
            enter_token(page, token)
            waiting.delete()
            expect(page.locator(".entry.analysis")).to_have_count(1)
            expect(bar).to_be_hidden()
            page.goto("about:blank")
        excuse_failed_requests(page)


def enter_token(page, token):
    field = page.get_by_label("Token")
    field.fill(token)
    field.press("Enter")


def test_a_double_click_while_offline_fits_once_when_the_network_is_back(page, server):
    analysis = add_analysis(server.add_dataset(simulate(6).table), Options(null_samples=0))
    page.goto(address(analysis))
    choose(page, "toggle-lengthscales", "2")
    expect(page.locator("#protein-title")).to_contain_text("preview")
    plotted(page, "curves", "Soluble fraction")

    page.context.set_offline(True)
    page.get_by_role("button", name="Fit all like this").dblclick(delay=50)
    expect(page.get_by_text("Connection lost.")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".menu > summary")).to_contain_text("Analysis 2 (lengthscales: 2")
    expect(page.locator("#protein-values")).to_contain_text("Replicate lengthscale")
    expect(page.locator("#job-bar")).to_be_hidden()
    assert len(server.workspace.dataset(analysis.dataset_id).analyses()) == 2
    excuse_failed_requests(page)


def test_a_refused_request_gives_a_message_and_a_second_try(page, server):
    page.goto(f"/data/{server.add_dataset(simulate(6).table).id}/design")
    confirm = page.locator("#design-confirm")
    expect(page.locator(".ag-cell").first).to_be_visible()
    page.route(CALLBACKS, lambda route: route.fulfill(status=500), times=1)
    confirm.click()
    expect(page.locator("#toast")).to_contain_text("error 500")
    confirm.click()
    expect(page).to_have_url(re.compile("/quality"))
    excuse_failed_requests(page)


def test_the_last_move_of_the_cut_is_stored_though_an_earlier_one_arrives_later(page, server):
    analysis = server.add_small_analysis(simulate(12, outliers=0.05).table)
    page.goto(address(analysis, "checks"))
    plotted(page, "outlier-spread", "cut")
    held = []
    page.route(CALLBACKS, lambda route: held.append(route), times=1)
    with page.expect_request(CALLBACKS):
        page.get_by_role("slider").press("End")
    page.get_by_role("slider").press("Home")
    plotted(page, "outlier-spread", "cut 1e-05")
    with page.expect_response(CALLBACKS):
        held[0].continue_()

    page.reload()
    plotted(page, "outlier-spread", "cut 1e-05")
    page.get_by_role("link", name="Fit again").click()
    expect(page.locator("#option-outlier_cut")).to_have_value("1e-05")
    expect(page.locator("#option-outlier_cut")).to_be_visible()
    page.get_by_role("link", name="Meltscope").click()
    expect(page.locator(f".entry:has([href*='{analysis.id}'])")).to_contain_text("cut: 1e-05")
