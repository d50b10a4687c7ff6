"""Drives an SVG as a user would, and reads back what it shows."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait

MATCH = "rgb(230, 0, 230)"


class Graph:
    """One graph on the page, as a user sees it."""

    def __init__(self, driver, index=0):
        self.driver = driver
        self.svg = driver.find_elements("css selector", "svg")[index]

    def run(self, script, *args):
        return self.driver.execute_script(f"const svg = arguments[0]; {script}", self.svg, *args)

    def part(self, selector):
        return self.run("return svg.querySelector(arguments[1])", selector)

    def text(self, selector):
        return self.run("return svg.querySelector(arguments[1]).textContent", selector)

    def frame(self, name):
        return self.run(
            "return [...svg.querySelectorAll('#frames title')]"
            ".find((title) => title.textContent.startsWith(arguments[1] + ' (')).parentNode",
            name,
        )

    def box(self, name):
        script = "return arguments[1].querySelector('rect').getBoundingClientRect().toJSON()"
        return self.run(script, self.frame(name))

    def width(self, name):
        return round(self.box(name)["width"])

    def label(self, name):
        return self.run("return arguments[1].querySelector('text').textContent", self.frame(name))

    def marked(self):
        return self.run(
            "return [...svg.querySelectorAll('#frames rect')]"
            ".filter((rect) => getComputedStyle(rect).fill === arguments[1])"
            ".map((rect) => rect.previousSibling.textContent.split(' ')[0])",
            MATCH,
        )

    def point_at(self, element):
        ActionChains(self.driver, duration=0).move_to_element(element).perform()

    def hover(self, name):
        self.point_at(self.frame(name))

    def click(self, name):
        ActionChains(self.driver, duration=0).click(self.frame(name)).perform()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def control(self, key):
        chain = ActionChains(self.driver).key_down(Keys.CONTROL)
        chain.send_keys(key).key_up(Keys.CONTROL).perform()

    def search(self, pattern):
        self.part("#search").click()
        self.press(pattern, Keys.DOWN)

    def wait(self, condition):
        WebDriverWait(self.driver, 20, 0.05).until(lambda _: condition())
