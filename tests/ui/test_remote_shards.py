"""The Shards page on a URL."""

import uuid

import fsspec
import pytest

from tokenloupe import export
from tokenloupe.ui.parts import exposure
from ui.test_pages import visit, words


@pytest.mark.slow
def test_it_follows_a_url_unless_others_can_reach_the_app(monkeypatch):
    monkeypatch.setattr(exposure, "exposed", lambda: False)
    url = f"memory://{uuid.uuid4().hex}"
    export("bytes", out=url, texts="abc", add_eos=False)
    app = visit("shards", ["gpt2"], shards_wanted="path", **{"shards-path": url})
    assert "3tokens" in words(app)
    fsspec.filesystem("memory").rm(url, recursive=True)
    export("bytes", out=url, texts="abcde", add_eos=False)
    assert "5tokens" in words(app.run())
    monkeypatch.setattr(exposure, "exposed", lambda: True)
    assert "outside the workspace" in words(visit("shards", ["gpt2"], shards_wanted="path", **{"shards-path": url}))
