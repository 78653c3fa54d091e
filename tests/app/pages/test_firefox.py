"""Firefox differs from Chromium in drops, the clipboard and focus. Playwright cannot drive it."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support import expected_conditions as until
from selenium.webdriver.support.wait import WebDriverWait

from tests.app.pages.editor import COLUMN, TABLE, without_design
from tests.app.pages.live import LAPTOP
from tests.model.read import exports
from tests.model.read.exports import points, write

FIREFOX, GECKODRIVER = shutil.which("firefox"), shutil.which("geckodriver")
pytestmark = pytest.mark.skipif(
    not (FIREFOX and GECKODRIVER), reason="firefox and geckodriver are not on the PATH"
)

NO_BACKGROUND_NETWORK = {
    **dict.fromkeys(
        [
            "app.normandy.enabled",
            "app.update.auto",
            "browser.newtabpage.enabled",
            "browser.region.update.enabled",
            "browser.safebrowsing.downloads.enabled",
            "browser.safebrowsing.malware.enabled",
            "browser.safebrowsing.phishing.enabled",
            "browser.search.update",
            "browser.topsites.contile.enabled",
            "datareporting.healthreport.uploadEnabled",
            "datareporting.policy.dataSubmissionEnabled",
            "datareporting.usage.uploadEnabled",
            "dom.push.connection.enabled",
            "extensions.getAddons.cache.enabled",
            "extensions.systemAddon.update.enabled",
            "extensions.update.enabled",
            "media.gmp-manager.updateEnabled",
            "network.captive-portal-service.enabled",
            "network.connectivity-service.enabled",
            "network.prefetch-next",
            "toolkit.telemetry.enabled",
        ],
        False,
    ),
    "network.dns.disabled": True,  # Whatever the list misses finds no host. The server is a number.
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
ADD_FIELDS = """
    window.problems = [];
    addEventListener("error", (event) => problems.push(event.message));
    addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
    const fields = '<input id="desktop" type="file" multiple><textarea id="sheet"></textarea>';
    document.body.insertAdjacentHTML("afterbegin", `<div style="position: fixed">${fields}</div>`);
"""
DROP = """
    const dataTransfer = new DataTransfer();
    for (const file of desktop.files) dataTransfer.items.add(file);
    const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
    arguments[0].dispatchEvent(drop);
    desktop.parentElement.remove();
"""


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    # On the PATH there may be only a script that starts it, which geckodriver refuses.
    beside = Path(FIREFOX).with_name("FirefoxApp") / "firefox"
    options.binary_location = str(beside) if beside.exists() else FIREFOX
    options.add_argument("-headless")
    for name, value in NO_BACKGROUND_NETWORK.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as driver:
        driver.set_window_size(LAPTOP["width"], LAPTOP["height"])
        yield driver


def test_drop_paste_fit_and_plot(firefox, server, tmp_path):
    wait = WebDriverWait(firefox, 120, poll_frequency=0.1)

    def find(selector):
        return wait.until(until.element_to_be_clickable((By.CSS_SELECTOR, selector)))

    def shows(selector, text):
        wait.until(until.text_to_be_present_in_element((By.CSS_SELECTOR, selector), text))

    def control(key):
        ActionChains(firefox).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()

    files = write(tmp_path, without_design(exports.discoverer_proteins))
    firefox.get(server.url)
    zone = find(".drop-zone")
    firefox.execute_script(ADD_FIELDS)
    find("#sheet").send_keys("\n".join(COLUMN.split()[::-1]))
    control("a")
    control("c")
    find("#desktop").send_keys("\n".join(map(str, files)))
    firefox.execute_script(DROP, zone)

    find('#design [row-index="0"] [col-id=temperature]').click()
    control("v")
    shows('#design [row-index="9"] [col-id=temperature]', "37")
    find("#design-repeat").click()
    find("#design-confirm").click()
    find("#quality-medians .main-svg")
    dataset = server.workspace.dataset(firefox.current_url.split("/")[-2])
    assert points(dataset.experiment) == points(TABLE)

    firefox.find_element(By.LINK_TEXT, "Continue to fit").click()
    wait.until(
        until.element_to_be_clickable((By.XPATH, "//button[.='Fit all 12 proteins']"))
    ).click()
    shows("#answer", "against DMSO")
    find(".scatterlayer .point")
    assert firefox.execute_script("return problems") == []
