"""A real server and a real browser. A test takes `app`, and calls `app.open(t=[...], text=...)`."""

import shutil

import pytest

from browser.driver import HUB_TOKENIZERS, App, chromium, running_server
from tokenloupe.engines.spec import load


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server(home):
    for spec in HUB_TOKENIZERS:
        load(spec)  # downloads it, as the server is kept offline
    with running_server(home) as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def tab(browser):
    """One tab for all tests: a new one would fetch and compile Streamlit's scripts again."""
    return browser.new_page()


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
    assert not errors


@pytest.fixture
def app(page, server, home):
    """Starts with an empty workspace: what an earlier test stored would take names and offer buttons in this one."""
    for stored in home.glob("*/*/"):
        shutil.rmtree(stored)
    return App(page, server)
