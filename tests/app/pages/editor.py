"""Steps in the design editor, and a small experiment to take them on."""

from playwright.sync_api import expect

from meltscope.model.simulate import TEMPERATURES
from tests.model.read.exports import truth

TABLE = truth(12)
COLUMN = "\n".join(f"{each:g}" for each in TEMPERATURES)


def upload(page, files):
    page.goto("/")
    choose_files(page, "Choose files", files)


def cell(page, row, field):
    return page.locator(f'#design [row-index="{row}"] [col-id={field}]')


def press(page, name):
    page.get_by_role("button", name=name).click()


def paste(page, text):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")


def confirm(page, server):
    """The experiment as it is then stored."""
    press(page, "Confirm design")
    expect(page.locator("#findings")).to_be_visible()
    return dataset_of(page, server).experiment


def without_design(export):
    return {name: table for name, table in export(TABLE).items() if name != "channels.csv"}


def dataset_of(page, server):
    return server.workspace.dataset(page.url.partition("/data/")[2].split("/")[0])


def status(page):
    return page.locator("#design-status")


def choose_files(page, button, files):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(files)
