"""Trained tokens in the Chat mode of Splits."""

import json

import msgspec
import pytest

from tokenloupe import chat
from tokenloupe.ui.splits.chat import draft as drafts
from tokenloupe.ui.splits.chat import results
from tokenloupe.ui.splits.chat.draft import ChatDraft
from tokenloupe.workspace.paths import SAMPLE_FOLDER
from ui.test_pages import visit, words

PAIR = {"prompt": "2 + 2?", "chosen": "Four", "rejected": "Five"}


@pytest.fixture
def drawn(monkeypatch):
    """The trained text of each panel in the last view."""
    found = []

    def record(panels, **_):
        found[:] = [
            None
            if each.trained is None
            else "".join(p for p, on in zip(each.split.pieces, each.trained, strict=True) if on)
            for each in panels
        ]

    monkeypatch.setattr(results, "explaining_view", record)
    return found


def pasting(text):
    app = visit("splits", ["smollm2"], **{"splits-mode": "Chat"})
    app.text_area(key="chat-pasted").set_value(text)
    return next(button for button in app.button if button.label == "Show it").click().run()


def test_the_shading_follows_the_options_and_the_records(drawn):
    app = pasting((SAMPLE_FOLDER / "fine-tuning.jsonl").read_text("utf-8") + '{"messages": [{"content": "?"}]}\n')
    app.number_input[0].set_value(2).run()
    assert "line 2" in words(app)
    assert drawn[0].startswith("220")
    next(box for box in app.checkbox if not box.value).check().run()
    assert drawn[0].startswith("Hot.<|im_end|>220")
    app.session_state["chat-train_on"] = "last"
    assert not app.run().exception
    assert drawn[0].startswith("220")
    app.number_input[0].set_value(13).run()
    assert "line 13: " in words(app)
    assert not app.exception


def test_both_sides_of_a_pair(drawn):
    pasting(json.dumps(PAIR))
    assert drawn == ["Four<|im_end|>", "Five<|im_end|>"]


def test_a_mask_that_is_not_found_leaves_the_count(drawn):
    draft = ChatDraft(template="{{ messages[0].content }}")
    draft.load_example()
    app = visit("splits", ["smollm2"], chat_draft=draft, **{"splits-mode": "Chat"})
    assert drawn == [None]
    assert "cannot be found for certain" in words(app)


@pytest.mark.slow
@pytest.mark.parametrize(
    "record",
    [
        PAIR,
        {"instruction": "Add", "output": "Four", "history": [["Hi", "Hello"]], "system": "Be brief"},
        json.loads((SAMPLE_FOLDER / "fine-tuning.jsonl").read_text("utf-8").splitlines()[1]),
    ],
)
def test_a_saved_draft_gives_the_labels_of_its_record(record):
    draft = ChatDraft()
    draft.load("record.json", json.dumps(record).encode())
    restored = drafts._restored(msgspec.convert(msgspec.to_builtins(drafts._stored(draft)), drafts._SavedChat))
    ours, original = (chat("smollm2", each, train_on="assistant") for each in (restored.record(), record))
    assert ours["labels"].tolist() == original["labels"].tolist()
