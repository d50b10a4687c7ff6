"""A headless Chromium for the tests of the SVG and the HTML viewer."""

import os
import shutil

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
]
WINDOW = (1280, 900)


def start_chromium():
    """Returns a Selenium driver, or skips the test if there can be none."""
    webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    chromedriver = shutil.which("chromedriver")
    if not chromium or not chromedriver:
        pytest.skip("chromium and chromedriver are not on the PATH")

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to start as root with it
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(
        service=webdriver.chrome.service.Service(chromedriver), options=options
    )
    driver.set_window_size(*WINDOW)
    return driver


@pytest.fixture(scope="session")
def chromium():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def browser(chromium):
    """The driver. A script error or a failed load on any page fails the test."""
    yield chromium
    log = chromium.get_log("browser")
    chromium.get("about:blank")
    chromium.set_window_size(*WINDOW)
    assert [entry["message"] for entry in log if entry["level"] == "SEVERE"] == []


@pytest.fixture
def show(browser, tmp_path):
    """`show(text, "graph.svg", "#fragment")` saves a page, opens it and returns the driver."""

    def open_page(text, name, suffix=""):
        path = tmp_path / name
        path.write_bytes(text.encode(errors="surrogateescape"))
        browser.get("about:blank")
        browser.get(path.as_uri() + suffix)
        return browser

    return open_page
