import csv
import json

import pytest
from playwright.sync_api import expect

import tokenloupe

LONG = "<b>{long}</b> " * 40


@pytest.fixture
def corpus(tmp_path):
    texts = ["Short."] * 20 + [LONG] + ["Short."] * 5
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps({"id": f"<i>{n}", "text": text}) + "\n" for n, text in enumerate(texts)))
    return path


def click_bar(app, chart, which):
    """The tall, unseen target over the first or the last bar of the last histogram."""
    app.settle()
    bars = app.page.locator(f"[class*=st-key-{chart}-] .trace.bars").last.locator(".point path")
    bars.first.scroll_into_view_if_needed()
    app.settle()
    box = [box for bar in bars.all() if (box := bar.bounding_box()) and box["height"] > 5][which]
    app.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
    dialog = app.page.get_by_role("dialog")
    expect(dialog.locator(".loupe-record").first).to_be_visible()
    return dialog


@pytest.mark.slow
def test_a_bar_on_chunks_lists_its_documents_and_opens_one(app, page, corpus):
    app.open("chunks", t=["gpt2", "t5"])
    app.choose("Documents", "A path or glob")
    app.fill("File, folder or glob", corpus)
    app.click_text("Document lengths, and packing for training")
    expect(page.locator(".loupe-warning")).to_contain_text("t5 loses text in 1 document")
    dialog = click_bar(app, "lengths", 0)
    expect(dialog).to_contain_text("t5: 25 documents of")
    rows = list(csv.DictReader(app.download("Download the list").decode("utf-8-sig").splitlines()))
    assert [int(row["line"]) for row in rows] == [line for line in range(1, 27) if line != 21]
    dialog.get_by_role("button", name="Page 4").click()
    expect(dialog.locator(".loupe-record")).to_have_text(["2 tokens · corpus.jsonl, line 26, id '<i>25'"])
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(click_bar(app, "lengths", -1).locator(".loupe-record")).to_contain_text("line 21, id '<i>20'")
    app.press("Open on Splits")
    expect(app.editor).to_have_value(LONG)


@pytest.mark.slow
def test_a_bar_on_shards_turns_to_a_document(app, page, corpus, tmp_path):
    tokenloupe.export("gpt2", corpus, tmp_path / "shards")
    app.visit("shards", t="gpt2")
    app.choose("Shards", "A path")
    app.fill("Shard or folder", tmp_path / "shards")
    app.pick("Offset")
    dialog = click_bar(app, "shard-lengths", -1)
    expect(dialog).to_contain_text("line 21, id '<i>20'")
    dialog.get_by_role("button", name="Open", exact=True).click()
    expect(page.get_by_label("Document, 0 to 25")).to_have_value("20")
    expect(page.get_by_text("line 21 · id <i>20")).to_be_visible()
