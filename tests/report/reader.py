"""Someone who has a report open in a browser."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

SETTLED = """
const done = arguments[0];
(function check() {
  const settled = document.getElementById("detail").getAttribute("aria-busy") === "false";
  const current = visit === visits.get(history.state?.id);
  if (settled && current) Promise.resolve(suggesting).then(() => done());
  else setTimeout(check, 5);
})();
"""


class Reader:
    def __init__(self, browser, file, address=""):
        self.browser = browser
        browser.get("about:blank")
        browser.get(file.as_uri() + address)
        self.wait()

    def wait(self):
        self.browser.execute_async_script(SETTLED)

    def value(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def click(self, selector, text=""):
        """Click the first element that has the text."""
        found = self.value(
            "[...document.querySelectorAll(arguments[0])].find(e => e.textContent.includes(arguments[1]))",
            selector,
            text,
        )
        self.value("arguments[0].scrollIntoView({block: 'nearest'})", found)
        found.click()
        self.wait()

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        self.wait()

    def search(self, text):
        """Type into the search field, and give the suggestions."""
        self.find("#search").clear()
        self.find("#search").send_keys(text)
        self.wait()
        return self.texts("#suggestions .label")

    def look_up(self, text):
        self.search(text)
        self.press(Keys.ENTER)

    def go(self, address):
        self.value("location.hash = arguments[0]", address)
        self.wait()

    def back(self):
        self.browser.back()
        self.wait()

    def part(self, title):
        """The main links of one part of the panel."""
        return self.value(
            "[...[...document.querySelectorAll('#detail section')]"
            ".find(part => part.firstChild.textContent.startsWith(arguments[0]))"
            ".querySelectorAll('li > a, .chips a, .cloud a, dd > a')].map(link => link.textContent)",
            title,
        )

    def sees(self, element):
        """Whether the whole of an element is on the screen, below the bar."""
        box = self.value("arguments[0].getBoundingClientRect()", element)
        top, height, width = self.value("[byId('bar').offsetHeight, innerHeight, innerWidth]")
        # Scrolling goes by whole pixels, and layout does not.
        return (
            top <= round(box["top"]) < round(box["bottom"]) <= height
            and 0 <= box["left"] < box["right"] <= width
        )

    @property
    def heading(self):
        return self.value("document.getElementById('heading').textContent")

    @property
    def address(self):
        return self.value("location.hash")

    @property
    def focused(self):
        return self.value(
            "(document.activeElement.querySelector('.label') ?? document.activeElement).textContent"
        )
