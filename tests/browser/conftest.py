"""A real server and a real browser. A test takes `app`, and calls `app.open(t=[...], text=...)`."""

import pytest

from browser.driver import HUB_TOKENIZERS, App, chromium, running_server
from tokenloupe.engines.spec import load


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    for spec in HUB_TOKENIZERS:
        load(spec)  # downloads it, as the server is kept offline
    with running_server(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A fresh tab. An uncaught error in our scripts fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def app(page, server):
    return App(page, server)
