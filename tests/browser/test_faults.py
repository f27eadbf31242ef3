"""Pasted ids, a ninth tokenizer, renaming and deleting, the chat's controls, and the words of errors."""

import json

import pytest
from playwright.sync_api import expect

from tokenloupe.loading.spec import load

VOCABULARY = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\nworld\n##s\n"
EIGHT = ["gpt2", "t5", "bert", "minilm", "smollm2", "bytes", "google-t5/t5-small", "GPT2"]


def upload_tokenizer(app, name):
    app.click_text("Upload a tokenizer")
    app.upload("vocab.txt", VOCABULARY, within="[data-testid=stSidebar]")
    app.fill("Name", name)
    app.press("Add tokenizer")


def legend(page, name):
    return page.locator(".loupe-legend").filter(has=page.get_by_text(name, exact=True))


@pytest.mark.slow
def test_a_logged_batch_is_read_by_rows_and_copied(app, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.open(t="gpt2")
    app.pick("Ids to text")
    pasted = "12:00:01 step 7 torch.Size([2, 3]) tensor([[-100, -100, 995],\n [15496, 995, 198]])"
    page.get_by_label("Ids", exact=True).fill(pasted)
    expect(page.get_by_text("Passed over: 'torch.Size([2, 3])', '12:00:01 step 7'")).to_be_visible()
    expect(app.counts).to_have_text("4")
    expect(app.view).to_contain_text("[2 masked]")
    app.press("Copy the text")
    page.get_by_test_id("stCode").hover()
    page.get_by_test_id("stCode").get_by_role("button").click()
    assert page.evaluate("navigator.clipboard.readText()") == "[2 masked] world\nHello world\n"


@pytest.mark.slow
def test_a_ninth_tokenizer_asks_for_room(app, page):
    app.open(t=EIGHT)
    upload_tokenizer(app, "ninth")
    expect(page.get_by_text("ninth is not chosen yet")).to_be_in_viewport()
    expect(page.locator(".loupe-legend b")).to_have_text(EIGHT)
    page.locator(".st-key-replace-t5 button").click()
    expect(page.locator(".loupe-legend b")).to_have_text(["gpt2", "ninth", *EIGHT[2:]])
    expect(page.get_by_text("is not chosen yet")).to_have_count(0)


@pytest.mark.slow
def test_a_load_error_stays_on_screen(app, page):
    page.set_viewport_size({"width": 700, "height": 500})  # so narrow that the sidebar is shut
    app.open(t=[*EIGHT[:7], "no-such-thing"])
    page.get_by_text("The same on the command line").scroll_into_view_if_needed()
    expect(page.locator(".loupe-error")).to_be_in_viewport(ratio=1)
    expect(page.locator(".loupe-error")).not_to_contain_text("tokenloupe list")
    app.press("Leave it out")
    expect(page.locator(".loupe-error")).to_have_count(0)


@pytest.mark.slow
def test_a_tokenizer_is_renamed_and_deleted(app, page, home, monkeypatch):
    app.open(t="gpt2")
    upload_tokenizer(app, "draft")
    colour = legend(page, "draft").get_attribute("style")
    app.click_text("Your tokenizers")
    app.press("Rename")
    app.fill("New name", "bert")
    expect(page.locator(".loupe-error")).to_contain_text("already means another")
    app.fill("New name", "हिंदी")
    expect(legend(page, "हिंदी")).to_have_attribute("style", colour)
    monkeypatch.setenv("TOKENLOUPE_HOME", str(home))
    assert load("draft").encode("hello worlds") == [5, 6, 7]

    app.open(t="draft")
    expect(page.get_by_text("draft is now called हिंदी.")).to_be_visible()
    app.click_text("Your tokenizers")
    app.press("Delete")
    assert (home / "tokenizers/हिंदी").exists()
    app.press("Delete for good")
    expect(page.locator(".loupe-legend")).to_have_count(0)
    assert not (home / "tokenizers/हिंदी").exists()
    app.visit(t="draft")
    expect(page.locator(".loupe-error")).to_contain_text("was deleted")


@pytest.mark.slow
def test_a_document_keeps_its_name_and_is_renamed_and_deleted(app, page, home):
    app.visit("compare", t="gpt2")
    app.choose("Documents", "Uploaded files")
    app.upload("ที่นี่.jsonl", b'{"text": "a"}\n{broken\n{"text": "b"}\n')
    expect(page.locator(".loupe-error")).to_contain_text("ที่นี่.jsonl")
    said = page.locator(".loupe-error").inner_text()
    assert str(home) not in said
    assert "--" not in said
    app.press("Your uploads")
    app.press("Rename")
    app.fill("New name", "notes")
    expect(page.locator(".loupe-error")).to_contain_text("notes.jsonl")
    app.press("Delete")
    app.press("Delete for good")
    expect(page.locator(".loupe-error")).to_have_count(0)
    assert not list(home.glob("uploads/documents*/*"))


@pytest.mark.slow
def test_chat_takes_a_tool_call_and_undoes_removals(app, page):
    def saved():
        messages = json.loads(app.download("Conversation"))["messages"]
        app.close_menu()
        return messages

    app.open(t="smollm2")
    app.pick("Chat")
    app.press("Add a tool call")
    app.fill("Calls the tool", "weigh")
    *_, call, result = before = saved()
    assert call["tool_calls"][0]["function"] == {"name": "weigh", "arguments": {"ingredient": "flour", "cups": 2}}
    assert (result["role"], result["tool_call_id"]) == ("tool", call["tool_calls"][0]["id"])
    for name in ("Remove", "Clear"):  # the picker has buttons of these names too
        page.get_by_test_id("stMain").get_by_role("button", name=name).first.click()
        app.settle()
    assert saved() == [{"role": "user", "content": ""}]
    app.press("Undo")
    assert saved() == before[1:]
    app.press("Undo")
    assert saved() == before
    page.reload()
    expect(page.get_by_label("Calls the tool")).to_have_value("weigh")
    assert saved() == before
