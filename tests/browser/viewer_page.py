"""Drives the HTML viewer as a user would, and reads back what it shows."""

from urllib.parse import urlencode

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

ROW_HEIGHT = 20

# Has every graph painted again, and notes the text that goes onto one of them.
LABELS = """
const [id, done] = arguments;
const canvas = document.querySelector(`#${id} canvas, canvas#${id}`);
const pen = canvas.getContext("2d");
let labels = [];
pen.setTransform = function (...all) {
  labels = [];
  CanvasRenderingContext2D.prototype.setTransform.apply(pen, all);
};
pen.fillText = function (text, x, y, width) {
  labels.push([text, x, y]);
  CanvasRenderingContext2D.prototype.fillText.call(pen, text, x, y, width);
};
dispatchEvent(new Event("resize"));
requestAnimationFrame(() => requestAnimationFrame(() => done(labels)));
"""

PIXEL = """
const [x, y] = arguments;
const pen = document.querySelector("#graph canvas").getContext("2d");
return [...pen.getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data].slice(0, 3);
"""

CELLS = """
return [...document.querySelectorAll("#rows .line")].map((line) =>
  [...line.querySelectorAll("span, b")].map((cell) => cell.textContent).filter(Boolean));
"""

# Each row's figures without their notes, then its name.
FIGURES = """
return [...document.querySelectorAll("#rows .line")].map((line) =>
  [...line.querySelectorAll(".number > :first-child, .function span")]
    .map((cell) => cell.textContent));
"""

GO_TO = """
const [fragment, done] = arguments;
history.pushState(null, "", `#${fragment}`);
dispatchEvent(new PopStateEvent("popstate"));
requestAnimationFrame(() => done());
"""


class ViewerPage:
    def __init__(self, driver):
        self.driver = driver
        self.wait_until(lambda: self.has("body.ready, #notice h2"))

    def wait_until(self, holds):
        return WebDriverWait(self.driver, 60, 0.02).until(lambda _: holds())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def has(self, selector):
        return bool(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def text(self, selector):
        return " ".join(self.find(selector).text.split())

    def texts(self, selector):
        found = self.driver.find_elements(By.CSS_SELECTOR, selector)
        return [element.get_attribute("textContent") for element in found]

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def go_to(self, **state):
        """Follows a link within the page."""
        self.driver.execute_async_script(GO_TO, urlencode(state))

    def on_strips(self, actions, across, down=0.5):
        canvas = self.find("#strips canvas")
        size = canvas.size
        offset = int((across - 0.5) * size["width"]), int((down - 0.5) * size["height"])
        return actions.move_to_element_with_offset(canvas, *offset)

    def labels(self, graph="graph"):
        return self.driver.execute_async_script(LABELS, graph)

    def rows(self, graph="graph"):
        """The labels on the canvas, a string for each row from the top down."""
        rows = {}
        for text, _, y in sorted(self.labels(graph), key=lambda label: (label[2], label[1])):
            rows.setdefault(y, []).append(text)
        return [" ".join(row) for row in rows.values()]

    def spot(self, label, graph="graph"):
        """A point on the canvas within a frame, ahead of its label."""
        return min((x - 2, y) for text, x, y in self.labels(graph) if text == label)

    def point_at(self, label, graph="graph"):
        x, y = self.spot(label, graph)
        canvas = self.find(f"#{graph} canvas")
        size = canvas.size
        return self.actions().move_to_element_with_offset(
            canvas, int(x - size["width"] / 2) + 2, int(y - size["height"] / 2)
        )

    def click(self, label, graph="graph"):
        self.point_at(label, graph).click().perform()

    def pixel(self, x, y):
        return tuple(self.driver.execute_script(PIXEL, x, y))

    def color(self, label):
        return self.pixel(*self.spot(label))

    def trail(self):
        return self.texts("#trail button")

    def selected(self):
        return "".join(self.texts("#selected .name"))

    def cells(self):
        return self.driver.execute_script(FIGURES)

    def table(self):
        return self.driver.execute_script(CELLS)
