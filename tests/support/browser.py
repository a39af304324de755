"""Chromium, and the console as a test drives it."""

import re
from contextlib import contextmanager
from urllib.parse import urlencode

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from support.processes import PATIENCE
from support.services import program

expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium_tab():
    # The build without a window is the same engine, and takes a quarter less time.
    chromium = program("chromium-headless-shell", "chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        yield page


class Console:
    """A tab that notes each error, and each request to anything but `server`."""

    def __init__(self, page, server, theme="light", width=1280):
        self.page = page
        self.server = server
        self.faults = []
        self._refusals = set()
        self._listeners = {
            "pageerror": lambda error: self.faults.append(str(error)),
            "console": self._note_message,
            "request": self._note_request,
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})

    def close(self):
        """Leave the tab blank, for the next test."""
        # A test that skipped has opened no page, and a blank one has no storage.
        if self.page.url.startswith("http"):
            self.page.evaluate("localStorage.clear(); sessionStorage.clear()")
        self.page.goto("about:blank")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def _note_message(self, message):
        status = re.search(r"responded with a status of (\d+)", message.text)
        if message.type == "error" and not (status and int(status[1]) in self._refusals):
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.server.url}/"):
            self.faults.append(request.url)

    def expect_refusals(self, *statuses):
        """Chromium logs an error for each answer that is not a success."""
        self._refusals.update(statuses)

    def open(self, path, **view):
        query = f"?{urlencode(view, doseq=True)}" if view else ""
        self.page.goto(f"{self.server.url}/#/{path}{query}")
        self.settle()

    def settle(self):
        """Wait until every part of the page has its answer."""
        self.page.wait_for_function(
            "() => document.querySelector('main .card, main .note')"
            " && !document.querySelector('.waiting, [aria-busy=true]')"
        )

    def reload_once_url_has(self, text):
        expect(self.page).to_have_url(re.compile(re.escape(text)))
        self.page.reload()
        self.settle()

    def sign_in(self, key):
        self.field("API key").fill(key)
        self.press("Sign in")

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(
            self.page.locator("input, select, textarea")
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def alert(self):
        return self.page.get_by_role("alert")

    def press(self, name):
        self.button(name).click()

    def unfold(self, summary):
        self.page.locator("summary", has_text=summary).click()

    def fault(self, label):
        """The message that stands at a field, once there is one."""
        field = self.field(label)
        message = f"{field.get_attribute('id')}-fault"
        expect(field).to_have_attribute("aria-describedby", re.compile(message))
        return self.page.locator(f"[id='{message}']")

    def rows(self, table):
        return self.page.get_by_role("group", name=table, exact=True).locator("tbody tr")

    def confirm(self, verb):
        self.page.get_by_role("dialog").get_by_role("button", name=verb).click()

    def download(self, button):
        with self.page.expect_download() as started:
            self.press(button)
        return started.value.suggested_filename, started.value.path().read_bytes()

    def drop(self, files, onto=".drop-zone"):
        """Drag files, given as their texts by name, onto the drop zone or another element."""
        transfer = self.page.evaluate_handle(
            """(files) => {
                const transfer = new DataTransfer();
                for (const [name, text] of files) transfer.items.add(new File([text], name));
                return transfer;
            }""",
            [list(file) for file in files.items()],
        )
        self.page.locator(onto).dispatch_event("drop", {"dataTransfer": transfer})

    def expect_usable(self):
        """The page fits its window, and passes axe."""
        self.settle()
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width == self.page.viewport_size["width"]
        assert self.serious_findings() == []

    def serious_findings(self):
        violations = Axe().run(self.page).response["violations"]
        return [
            (each["id"], [node["html"] for node in each["nodes"]])
            for each in violations
            if each["impact"] in ("serious", "critical")
        ]


def figure(within, name):
    """The value that a list of figures or facts gives for a name."""
    return within.locator(f"dt:text-is('{name}') + dd")
