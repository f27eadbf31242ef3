"""Saved work and links as a stored format. Never regenerate version_1/: it is what users already have."""

import base64
import json
import os
import random
import shutil
import zlib
from pathlib import Path

import pytest

from sweeps import slow_except
from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import autosave
from tokenloupe.workspace import paths, work
from tokenloupe.workspace.links import pack_link, unpack_link
from tokenloupe.workspace.work import WorkStore
from ui.frame import page_test

VERSION_1 = Path(__file__).with_name("version_1")
PAGES = ["splits", "chunks", "vocabulary", "compare", "agreement", "train", "export", "shards"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_HOME", str(tmp_path / "workspace"))
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)
    return paths.workspace()


def opened(page, **query):
    app = page_test(page)
    app.query_params.update(query)
    assert not app.run().exception
    return app


def notes(app):
    return " ".join(toast.value.replace("\\", "") for toast in app.toast)


def packed(data):
    return base64.urlsafe_b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize("query", (VERSION_1 / "queries.txt").read_text().split(), ids=lambda query: query[:3])
def test_version_1_opens(workspace, query):
    shutil.copytree(VERSION_1, workspace, dirs_exist_ok=True)
    query = dict([query.split("=")])
    app = opened("splits", **query)
    assert app.session_state.specs == ["bytes", "sample-bpe"]
    assert app.session_state.colours["bytes"] == "#ec8a1e"
    assert app.session_state.view_states["splits"] == {"mode": "aligned"}
    assert "Saved in version 1" in [area.value for area in app.text_area]
    chat = app.session_state.chat_draft.conversation()
    assert chat.messages[1]["tool_calls"][0]["function"] == {"name": "add", "arguments": {"a": 1}}
    stored, _ = WorkStore(workspace).read("tabs", "0123456789abcdef")
    again = json.loads(json.dumps(app.session_state.keeping.work.values()))
    assert again["chat_draft"] == stored["chat_draft"]
    assert not app.toast
    app.button_group(key="splits-mode").set_value("Text to tokens").run()
    assert app.session_state.shared_text.text == "नमस्ते, world. " * 200
    assert app.toggle(key="splits-add_special").value
    assert opened("chunks", **query).number_input(key="chunk-size").value == 21


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        (packed(b" " * 5_000_000), "unpacks to more"),
        (packed(b"[" * 100_000), "damaged"),
        (packed(b'{"format_version": 1, "values": []}'), "damaged"),
        (packed(b'{"format_version": 99}'), "Upgrade tokenloupe"),
        ("é!", "damaged"),
        ("", "damaged"),
    ],
    ids=range(6),
)
def test_a_bad_link_is_refused(link, cause):
    with pytest.raises(InputError, match=cause):
        unpack_link(link)


def test_a_link_cut_anywhere_is_refused():
    link = pack_link({"shared_text": {"text": "Hello"}})
    for end in range(len(link)):
        with pytest.raises(InputError):
            unpack_link(link[:end])


@pytest.mark.parametrize("page", slow_except(PAGES, "splits", "chunks"))
def test_every_control_restores_its_own_value_and_survives_a_wrong_one(workspace, page):
    first = opened(page, t=["bytes", "sample-bpe"]).run()
    keeping = first.session_state.keeping
    values = keeping.work.values()
    assert not opened(page, view=pack_link(values)).toast
    chance, keys = random.Random(page), keeping.on_screen - {"specs"}
    for _ in range(2):
        wrong = {key: chance.choice([None, -1, 2**60, 0.5, "?", True, [[]], {"text": 1}]) for key in sorted(keys)}
        assert "could not be restored" in notes(opened(page, view=pack_link(values | wrong)))
    assert not list(workspace.glob("jobs/*/"))


def test_a_link_reaches_nothing_outside_the_workspace(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: True)
    outside = tmp_path / "outside.txt"
    outside.write_text("not for visitors")
    (workspace / "uploads").mkdir(parents=True)
    (workspace / "uploads/mine.txt").write_text("mine")
    names = [str(outside), "../../outside.txt", "deleted.txt", "\0", "mine.txt"]
    app = opened("chunks", view=pack_link({"specs": ["bytes"], "corpus_origin": "uploads", "corpus_uploads": names}))
    assert app.session_state.corpus_uploads == [workspace / "uploads/mine.txt"]
    assert "deleted.txt" in notes(app)
    by_path = {"corpus_origin": "path", "corpus-path": str(outside), "shards_wanted": "path"}
    for page in ("chunks", "shards"):
        app = opened(page, view=pack_link({"specs": ["bytes"], "shards-path": str(outside), **by_path}))
        assert any("outside the workspace" in each.proto.body for each in app.main.get("html")[2:])
    (tmp_path / "record.json").write_text('{"format_version": 1, "values": {}}')
    with pytest.raises(InputError, match="not in this workspace"):
        WorkStore(workspace).read("tabs", str(tmp_path / "record"))


def test_a_damaged_record_or_text_loses_nothing_else(workspace):
    shutil.copytree(VERSION_1, workspace, dirs_exist_ok=True)
    next(workspace.glob("saved/large/*")).write_text("cut")
    (workspace / "saved/tabs" / f"{'f' * 16}.json").write_text("{")
    app = opened("chunks", tab="f" * 16)
    assert "The saved work is damaged" in notes(app)
    assert app.number_input(key="chunk-size").value == 21
    assert WorkStore(workspace).read("tabs", "0123456789abcdef")[1] == ["shared_text"]


def test_a_long_text_is_written_once_and_unchanged_work_not_at_all(workspace, monkeypatch):
    written, write = [], work.write_atomically

    def watched(path, data):
        if path.is_relative_to(workspace):
            written.append(path.parent.name)
        write(path, data)

    monkeypatch.setattr(work, "write_atomically", watched)
    with autosave.writing:
        tab = autosave.TabWork({"text": "long " * 10_000}, lambda _: "")
        for size in (1, 1, 2):
            tab.waiting["size"] = size
            tab.save()
    assert written == ["large", "tabs", "tabs"]


def test_earlier_work_hides_reloads_but_not_other_work_of_the_same_title(workspace):
    store, (own, reloaded, fresh) = WorkStore(workspace), (letter * 16 for letter in "abc")
    for second, (name, follows) in enumerate([(own, ""), (reloaded, own), (fresh, "")]):
        store.save_tab(name, {}, "The welcome", follows)
        os.utime(workspace / f"saved/tabs/{name}.json", (second, second))
    assert [name for name, *_ in store.titles()] == [fresh, reloaded]


def test_tidying_bounds_the_tabs_and_spares_links_and_open_tabs(workspace, monkeypatch):
    monkeypatch.setattr(work, "MOST_TABS", 2)
    store, names = WorkStore(workspace), [str(number) * 16 for number in range(5)]
    for name in names:
        store.save_tab(name, {"text": name * 500}, "")
    link = store.save_link({"text": names[1] * 500})
    for path in workspace.glob("saved/*/*"):
        os.utime(path, (1, int(path.name[0]) if path.parent.name == "tabs" else 1))
    store.tidy(still_open=[names[0]])
    assert [name for name, _ in store.tabs()] == [names[4], names[3], names[0]]
    assert sorted(json.loads(path.read_bytes())[0] for path in workspace.glob("saved/large/*")) == list("0134")
    assert store.read("links", link) == ({"text": names[1] * 500}, [])


def test_an_upload_that_another_tab_deleted_goes_with_a_note_and_the_rest_stay(workspace):
    (workspace / "uploads").mkdir(parents=True)
    names = ["kept.txt", "gone.txt"]
    for name in names:
        (workspace / "uploads" / name).write_text("some words")
    app = opened("chunks", view=pack_link({"specs": ["bytes"], "corpus_origin": "uploads", "corpus_uploads": names}))
    (workspace / "uploads/gone.txt").unlink()
    assert not app.run().exception
    assert app.session_state.corpus_uploads == [workspace / "uploads/kept.txt"]
    assert "gone.txt" in notes(app)
