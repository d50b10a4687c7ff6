"""Headless Chromium and Firefox for the tests of the SVG and the HTML viewer."""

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


def start_firefox():
    webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    if not firefox or not geckodriver:
        pytest.skip("firefox and geckodriver are not on the PATH")

    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("--headless")
    options.set_preference("general.smoothScroll", False)
    service = webdriver.firefox.service.Service(geckodriver, log_path=os.devnull)
    driver = webdriver.Firefox(service=service, options=options)
    driver.set_window_size(*WINDOW)
    return driver


@pytest.fixture(scope="session")
def drivers():
    """Starts each browser when it is first asked for."""
    started = {}

    def driver_of(name):
        if name not in started:
            started[name] = {"chromium": start_chromium, "firefox": start_firefox}[name]()
        return started[name]

    yield driver_of
    for driver in started.values():
        driver.quit()


@pytest.fixture
def engine():
    """A file of tests overrides this to run in both browsers."""
    return "chromium"


@pytest.fixture
def view(flame, show, request):
    """Opens the viewer on a profile, by default the PROFILE of the file of tests."""
    from viewer_page import ViewerPage

    def open_viewer(*flags, profile=None, state=""):
        text = flame("--to", "html", *flags, stdin=profile or request.module.PROFILE)
        return ViewerPage(show(text, "p.html", state))

    return open_viewer


@pytest.fixture
def draw(flame, show, request):
    """Opens the SVG of a profile, by default the PROFILE of the file of tests."""
    from svg_page import Graph

    def open_graph(*flags, profile=None, suffix=""):
        text = flame(*flags, stdin=profile or request.module.PROFILE)
        graph = Graph(show(text, "graph.svg", suffix))
        graph.point_at(graph.part("#title"))
        return graph

    return open_graph


@pytest.fixture
def browser(drivers, engine):
    """The driver. In Chromium, a script error or a failed load on any page fails the test."""
    driver = drivers(engine)
    yield driver
    log = driver.get_log("browser") if engine == "chromium" else []
    driver.get("about:blank")
    driver.set_window_size(*WINDOW)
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


@pytest.fixture
def save(browser, tmp_path):
    """`save(page, key)` presses a key and returns the file that the browser then saves."""
    folder = tmp_path / "saved"
    behaviour = {"behavior": "allow", "downloadPath": str(folder)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def press(page, key):
        page.press(key)
        path = folder / f"{page.driver.title}.{'png' if key == 'p' else 'folded'}"
        page.wait_until(lambda: path.exists() and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content

    return press
