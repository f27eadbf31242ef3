"""Starts the app and works it as a user does. The browser tests and the viewer's benchmark share it."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

HUB_TOKENIZERS = ("gpt2", "t5", "bert")
APP = Path(__file__).resolve().parents[2] / "app.py"
expect.set_options(timeout=20_000)


@contextmanager
def running_server(home, *, by_command=False, **environment):
    """`streamlit run app.py`, or `tokenloupe app`: offline, from outside the checkout. Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", APP, f"--server.port={port}", "--server.headless=true"]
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
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.editor = page.locator("textarea")
        self.view = page.locator(".view")
        self.counts = page.locator(".card .count")
        self._uploads = tempfile.TemporaryDirectory()

    def visit(self, path="", **query):
        self.page.goto(f"{self.url}/{path}?{urlencode(query, doseq=True)}")
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()
        self.settle()

    def open(self, path="", **query):
        """Visit a page that starts with a token view."""
        self.visit(path, **query)
        expect(self.counts.first).to_be_visible()
        return self

    def settle(self):
        """Wait for the script's end: until then controls move, and an open list may close."""
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)

    def go_to(self, title):
        self.page.get_by_role("link", name=title).click()
        expect(self.page.get_by_role("heading", name=title, exact=True)).to_be_visible()
        self.settle()

    def press(self, name):
        self.settle()
        self.page.get_by_role("button", name=name).filter(visible=True).first.click()

    def close_menu(self):
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()

    def tab(self, name):
        self.settle()
        self.page.get_by_role("tab", name=name).click()

    def fill(self, label, value):
        self.settle()
        box = self.page.get_by_label(label, exact=True).filter(visible=True)
        box.fill(str(value))
        box.press("Enter")

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).filter(visible=True).last
        entry = self.page.get_by_role("option", name=option).first
        # A list closes when its panel scrolls, and the scroll that brings the box into view is reported late.
        box.scroll_into_view_if_needed()
        self.settle()
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box.click()
        entry.click()
        expect(self.page.get_by_role("listbox")).to_have_count(0)

    def cells(self, panel=0):
        """The tokens on screen in one panel of the side-by-side view."""
        return self.page.locator(f".row > .lane:nth-child({panel + 1}) .line .cell")

    def wait_for_text(self, size):
        expect(self.view).to_have_attribute("data-bytes", str(size))

    def upload_documents(self, name, data):
        self.upload(name, data, within="[class*=st-key-corpus-files]")

    def upload(self, name, data, within=".st-key-text-upload"):
        # From a real file, as a user's is: bytes handed to Playwright are decoded slowly inside the page.
        file = Path(self._uploads.name, name)
        file.write_bytes(data)
        self.page.locator(f"{within} input[type=file]").set_input_files(file)

    def download(self, label):
        """A button whose label starts with "Download" stands on the page; the others are in the Download menu."""
        self.settle()
        button = self.page.get_by_role("button", name=label)
        if not label.startswith("Download") and not self.page.get_by_test_id("stPopoverBody").is_visible():
            self.press("Download")
        with self.page.expect_download() as download:
            button.click()
        return download.value.path().read_bytes()
