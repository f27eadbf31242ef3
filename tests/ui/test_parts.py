import csv
import gc
import io
import os
import signal
import socket
import subprocess
import sys
import tomllib
import weakref
from urllib.request import urlopen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.loading.spec import saved_names
from tokenloupe.ui.inputs import loading, tokenizer_upload, tokenizers
from tokenloupe.ui.inputs.editor import Draft
from tokenloupe.ui.parts import exposure, memory
from tokenloupe.ui.splits import splitting
from tokenloupe.workspace import paths
from ui.frame import page_test

VOCABULARY = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhi\n##s\n"


def read_csv(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("piece", ["=SUM(", "-1", "+", "@a", " =1", "\t1", "\r"])
def test_a_formula_stays_text_and_a_number_a_number(piece):
    assert read_csv(safe_csv(["a", "b"], [[piece, -1]]))[1] == [f"'{piece}", "-1"]


@given(st.text())
def test_the_formula_guard_can_be_undone(text):
    assert read_csv(safe_csv(["a"], [[text]]))[1][0].removeprefix("'") == text


def test_an_edit_to_a_replaced_text_is_ignored():
    draft = Draft("old")
    late = {"text": "old!", "revision": draft.revision, "pastedReturns": False, "serial": 1}
    draft.replace("new")
    draft.accept(late)
    assert draft.text == "new"


def test_a_lone_surrogate_is_replaced_and_counted():
    draft = Draft("")
    draft.accept({"text": "a\ud800b", "revision": draft.revision, "pastedReturns": False, "serial": 1})
    assert (draft.text, draft.note) == ("a\ufffdb", "1 lone surrogate became U+FFFD.")


def test_a_long_text_is_cut_between_characters():
    assert splitting.drawable("a" * 4_999_999 + "🦊") == "a" * 4_999_999


def test_a_tokenizer_keeps_its_colour():
    before = tokenizers.colours_for(["a", "b", "c"], {})
    after = tokenizers.colours_for(["d", "c", "b"], before)
    assert (after["b"], after["c"], len(set(after.values()))) == (before["b"], before["c"], 3)


def test_only_uploads_that_load_are_kept():
    with pytest.raises(InputError, match=r"^tokenizer\.json"):
        tokenizer_upload.save([("tokenizer.json", b"{")])
    assert tokenizer_upload.save([("vocab.txt", VOCABULARY)], "my words") == "my_words"
    assert saved_names() == ["my_words"]


def test_the_cache_notices_a_rewritten_file(tmp_path):
    file = tmp_path / "vocab.txt"
    file.write_bytes(VOCABULARY)
    first = loading.start(str(file))
    assert len(first.future.result().vocabulary) == 7
    assert loading.start(str(file)) is first
    file.write_bytes(VOCABULARY + b"more\n")
    assert len(loading.start(str(file)).future.result().vocabulary) == 8


@pytest.mark.parametrize(
    ("address", "exposed"), [("127.0.0.1", False), ("::1", False), ("0.0.0.0", True), (None, True)]
)
def test_off_loopback_a_path_outside_the_workspace_is_refused(address, exposed, tmp_path, monkeypatch):
    monkeypatch.setattr(exposure.st, "get_option", {"server.address": address}.get)
    (tmp_path / "vocab.txt").write_bytes(VOCABULARY)
    error = loading.start(str(tmp_path / "vocab.txt")).future.exception()
    assert "outside the workspace" in str(error) if exposed else error is None


@pytest.mark.parametrize("exposed", [False, True])
def test_the_page_warns_off_loopback(exposed, monkeypatch):
    monkeypatch.setattr(exposure, "exposed", lambda: exposed)
    app = page_test("splits")
    app.query_params["t"] = "bytes"
    assert not app.run().exception
    assert any("no login" in element.proto.body for element in app.get("html")) == exposed


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("app", "--no-browser", "--port", taken.getsockname()[1])
    assert (done.status, "in use" in done.err) == (2, True)


@pytest.mark.slow
def test_the_command_opens_a_browser_and_ends_quietly(tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "opened $1"')
    browser.chmod(0o755)
    with subprocess.Popen(
        [sys.executable, "-m", "tokenloupe"],
        env=os.environ | {"BROWSER": str(browser), "HF_HUB_CACHE": str(tmp_path), "TIKTOKEN_CACHE_DIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell job ignores it
    ) as server:
        try:
            url = server.stdout.readline().split()[3]
            assert url.startswith("http://127.0.0.1:") and server.stdout.readline() == f"opened {url}\n"
            assert urlopen(url).status == 200
            server.send_signal(signal.SIGINT)
            assert (server.communicate()[1].strip(), server.returncode) == ("", 0)
        finally:
            server.kill()


def test_the_defaults_are_private():
    config = tomllib.loads((paths.APP_FOLDER / ".streamlit" / "config.toml").read_text())
    assert exposure.is_loopback(config["server"]["address"])
    assert config["browser"]["gatherUsageStats"] is False


def test_cycles_are_collected_in_a_pause(monkeypatch):
    monkeypatch.setattr(memory, "_PAUSE_SECONDS", 0)
    cycle = Draft("")
    cycle.text = cycle
    alive = weakref.ref(cycle)
    gc.disable()
    try:
        del cycle
        memory.collect_when_idle()
        memory._timer.join()
        assert alive() is None
    finally:
        gc.enable()


def test_an_edit_that_was_overtaken_is_ignored():
    draft = Draft("")
    for serial, text in ((2, "ab"), (1, "a")):
        draft.accept({"text": text, "revision": draft.revision, "pastedReturns": False, "serial": serial})
    assert draft.snapshot() == ("ab", (draft.revision, 2))
