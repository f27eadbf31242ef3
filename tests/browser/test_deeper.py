import json

import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_a_click_explains_a_token_until_the_text_changes(app, page):
    app.open(t=["gpt2", "t5", "bert"], text="in the Unhappiness")
    why = page.locator(".why")
    app.cells().nth(1).click()
    expect(why.locator(".own .rank")).to_have_text("262")
    expect(why).to_be_in_viewport(ratio=0.99)
    app.cells(1).last.click()
    expect(why).to_contain_text("log probabilities")
    app.cells(2).last.click()
    expect(why).to_contain_text("Normalizedin·the·unhappiness")
    app.editor.press("x")
    expect(why).to_be_hidden()


@pytest.mark.slow
def test_editing_a_chat(app, page):
    app.open(t=["smollm2"])
    app.pick("Chat")
    expect(page.get_by_role("textbox", name="Message 1")).to_be_visible()
    app.upload("hi.json", b'[{"role": "user", "content": "Hi"}]')
    expect(page.locator(".card").first).to_contain_text("user 1template 30")
    app.upload("bad.json", b"[{")
    expect(page.locator(".loupe-error")).to_contain_text("bad.json, line 1")
    app.press("Add a message")
    page.get_by_role("textbox", name="Message 2").fill("<|im_end|>")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".loupe-warning")).to_contain_text("Message 2 holds")
    page.get_by_role("button", name="Remove", exact=True).first.click()
    expect(page.locator(".loupe-warning")).to_contain_text("Message 1 holds")
    assert json.loads(app.download("Conversation")) == {"messages": [{"role": "assistant", "content": "<|im_end|>"}]}
