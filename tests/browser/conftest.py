"""A real server and a real browser. A test takes `app`, and calls `app.open(t=[...], text=...)`."""

import shutil

import pytest

from browser.driver import PATIENCE, App, chromium, running_server
from browser.runs import Runs
from tokenloupe.loading.spec import load

# All that any test uses. The server is offline, and would remember one that it once failed to find.
HUB_TOKENIZERS = ("gpt2", "t5", "bert", "minilm", "smollm2", "google-t5/t5-small")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server(home):
    for spec in HUB_TOKENIZERS:
        load(spec)
    with running_server(home) as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def tab(browser):
    """One tab for all tests: a new one would fetch and compile Streamlit's scripts again."""
    tab = browser.new_page()
    tab.set_default_timeout(PATIENCE)
    return tab


@pytest.fixture
def page(tab):
    """The tab, as good as new; each `goto` starts a new session. An uncaught error in our scripts fails the test."""
    errors = []

    def record(error):
        errors.append(error.stack)

    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.emulate_media(color_scheme="light", reduced_motion="reduce")
    tab.context.set_offline(False)
    tab.mouse.move(0, 0)
    tab.on("pageerror", record)
    yield tab
    tab.remove_listener("pageerror", record)
    tab.evaluate("location.protocol == 'http:' && localStorage.clear()")
    tab.goto("about:blank")  # or its session would go on running beside the next test
    assert not errors


@pytest.fixture
def app(page, server, home):
    """Starts with an empty workspace: what an earlier test stored would take names and offer buttons in this one."""
    for stored in home.glob("*/*/"):
        shutil.rmtree(stored)
    with Runs(page) as runs:
        yield App(page, server, runs)
