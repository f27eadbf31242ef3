"""Starts the app and works it as a user does. The browser tests and the viewer's benchmark share it."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import TimeoutError as Timeout
from playwright.sync_api import expect, sync_playwright

APP = Path(__file__).resolve().parents[2] / "app.py"
PATIENCE = 60_000  # milliseconds; only a failing test waits this long
expect.set_options(timeout=PATIENCE)
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"
_AT_REST = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && !document.querySelector('[data-testid=stSkeleton]')"""


@contextmanager
def running_server(home, *, by_command=False, port=0, script=APP, **environment):
    """`streamlit run app.py`, or `tokenloupe app`: offline, from outside the checkout. Yields its URL."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", script, f"--server.port={port}", "--server.headless=true"]
    if by_command:
        command = [sys.executable, "-m", "tokenloupe", "app", f"--port={port}", "--no-browser"]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "TOKENLOUPE_HOME": str(home), **environment}
    log = home / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=home, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("chromium-browser"))


class App:
    def __init__(self, page, url, runs=None):
        self.page, self.url, self._runs = page, url, runs
        self.editor = page.locator("textarea")
        self.view = page.locator(".view")
        self.counts = page.locator(".card .count")
        self._uploads = tempfile.TemporaryDirectory()

    def visit(self, path="", **query):
        """With no query it starts afresh, as the bare address would go on from an earlier test's work."""
        self.page.goto(f"{self.url}/{path}?{urlencode(query or {'new': ''}, doseq=True)}")
        self.page.wait_for_function("document.querySelector('h1')", timeout=PATIENCE)
        self.settle()

    def open(self, path="", **query):
        """Visit a page that starts with a token view."""
        self.visit(path, **query)
        expect(self.counts.first).to_be_visible()
        return self

    def settle(self):
        """Wait for the script's end: until then controls move, and an open list may close."""
        while True:
            self.page.evaluate(_TWO_FRAMES)  # by then, a control has sent its new value
            self.page.wait_for_function(_AT_REST, timeout=PATIENCE)
            if not (self._runs and self._runs.wait()):
                return

    def go_to(self, title):
        self.settle()
        self.page.get_by_role("link", name=title).click()
        self.settle()
        expect(self.page.locator("h1")).to_have_text(title)

    def press(self, name):
        self.settle()
        self.page.get_by_role("button", name=name).filter(visible=True).first.click()
        self.settle()

    def close_menu(self):
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()

    def tab(self, name):
        self.settle()
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def pick(self, name):
        """One of a row of choices."""
        self.settle()
        self.page.get_by_role("radio", name=name, exact=True).click()
        self.settle()

    def click_text(self, text):
        """A fold's title, or a check box's label."""
        self.settle()
        self.page.get_by_text(text, exact=True).click()
        self.settle()

    def fill(self, label, value):
        self.settle()
        box = self.page.get_by_label(label, exact=True).filter(visible=True)
        box.fill(str(value))
        box.press("Enter")
        self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).filter(visible=True).last
        entry = self.page.get_by_role("option", name=option).first
        # A list closes when its panel scrolls, and the scroll that brings the box into view is reported late.
        self.settle()
        box.scroll_into_view_if_needed()
        self.settle()
        for _ in range(PATIENCE // 2000):
            box.click()
            with suppress(Timeout):
                entry.click(timeout=2000)
                break
        else:
            raise AssertionError(f"{label} never offered {option}")
        expect(self.page.get_by_role("listbox")).to_have_count(0)
        self.settle()

    def cells(self, panel=0):
        """The tokens on screen in one panel of the side-by-side view."""
        return self.page.locator(f".row > .lane:nth-child({panel + 1}) .line .cell")

    def wait_for_text(self, size):
        expect(self.view).to_have_attribute("data-bytes", str(size))

    def upload(self, name, data, within="[class*=st-key-upload-button]"):
        # From a real file, as a user's is: bytes handed to Playwright are decoded slowly inside the page.
        file = Path(self._uploads.name, name)
        file.write_bytes(data)
        if self._runs:
            self.settle()  # a run that is under way may replace the uploader
        self.page.locator(f"{within} input[type=file]").set_input_files(file)

    def download(self, label):
        """A button whose label starts with "Download" stands on the page; the others are in the Download menu."""
        self.settle()
        button = self.page.get_by_test_id("stDownloadButton").get_by_role("button", name=label)
        if not label.startswith("Download") and not self.page.get_by_test_id("stPopoverBody").is_visible():
            self.press("Download")
        with self.page.expect_download() as download:
            button.click()
        return download.value.path().read_bytes()
