import json
import random
import unicodedata

import pytest

from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.ui.parts.page_wording import for_page
from tokenloupe.ui.splits.chat.draft import ChatDraft
from tokenloupe.workspace import paths, tokenizer_names, uploads


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_HOME", str(tmp_path / "my home"))


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("{home}/uploads/documents-2/a.jsonl, line 2: bad.", "a.jsonl, line 2: bad."),
        ("{home}/tokenizers/mine/vocab.txt is empty.", "mine/vocab.txt is empty."),
        ("BPE, saved in {home}/tokenizers/mine", "BPE, saved in the workspace as mine"),
        ("This removes {home}/jobs/7 and all in it.", "This removes the workspace's jobs/7 and all in it."),
        ("{samples}/prose.md is long.", "prose.md is long."),
        ("/x/hub/models--a--b/snapshots/0f3a/vocab.json is bad.", "a/b/vocab.json is bad."),
        ("/data/mine.txt does not exist.", "/data/mine.txt does not exist."),
        ("It is empty. Give --nonesuch or -t. Then try again.", "It is empty. Then try again."),
        ("It has none. `tokenloupe count` says how many.", "It has none."),
        ("--no-such needs a text.", "“no such” needs a text."),
        ("Bad. The text 'rm --force. Now -t' is lost.", "Bad. The text 'rm --force. Now -t' is lost."),
    ],
)
def test_pages_name_no_flags_or_server_paths(said, shown):
    assert for_page(said.format(home=paths.workspace(), samples=paths.SAMPLE_FOLDER)) == shown


def test_a_declared_flag_becomes_its_label():
    with pytest.raises(InputError) as caught:
        ReadOptions.of(separator="x", per="line")
    assert "One document is a: line" in for_page(str(caught.value))


def test_a_page_does_not_offer_standard_input(tmp_path):
    with pytest.raises(InputError) as caught:
        find_inputs([str(tmp_path / "missing.txt")])
    assert for_page(str(caught.value)).endswith("does not exist. Give a file, a folder or a glob.")


@pytest.mark.parametrize("name", ["हिंदी.txt", "ที่นี่.csv", "cafe\u0301.md", "می\u200cخواهم.txt", "தமிழ்"])
def test_names_keep_their_marks(name):
    assert uploads.safe_name(name) == name


def test_any_name_becomes_safe():
    rng = random.Random(13)
    for _ in range(2000):
        name = uploads.safe_name("".join(rng.choices("aह1./\\-# \0\u0301\u093f\u202e\u200d", k=rng.randrange(12))))
        assert not set(name) & set("/\\# \0\u202e")
        assert name[0] == "_" or unicodedata.category(name[0])[0] in "LN"
        assert uploads.safe_name(name) == name


def test_old_names_follow_each_rename():
    for name in ("one", "other"):
        uploads.save_files(paths.saved_tokenizers(), name, [("vocab.txt", b"a")])
    tokenizer_names.rename("one", "two")
    tokenizer_names.rename("two", "three")
    assert tokenizer_names.former_names() == {"one": "three", "two": "three"}
    for refused in ("one", "THREE", "../out", ""):
        with pytest.raises(InputError):
            tokenizer_names.rename("other", refused)
    tokenizer_names.rename("three", "one")
    assert tokenizer_names.former_names() == {"two": "one", "three": "one"}


@pytest.mark.parametrize("arguments", [{"city": "Oslo"}, '{"city":"Oslo"}'])
def test_an_uploaded_tool_call_comes_back_as_it_was(arguments):
    call = {"id": "a", "type": "function", "function": {"name": "weather", "arguments": arguments}}
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "", "tool_calls": [call]}]
    draft = ChatDraft()
    draft.load("chat.json", json.dumps(messages).encode())
    assert draft.conversation().messages == messages


def test_undo_keeps_what_was_written_since():
    draft = ChatDraft()
    draft.load_example()
    before = draft.conversation().messages
    draft.clear()
    draft.entries[0].text = "New"
    draft.undo()
    assert draft.conversation().messages == [*before, {"role": "user", "content": "New"}]
