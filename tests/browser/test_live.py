"""Typing beside the page's other controls, and long texts that are drawn as they come."""

import json

import pytest
from playwright.sync_api import expect

# In one task of the browser, as a busy page handles them. Streamlit then sends both changes in one message.
TYPE_AND_CLICK = """([box, control, typeFirst]) => {
    const type = () => {
        box.focus();
        box.value += " 995";
        box.dispatchEvent(new Event("input"));
        box.blur();
    };
    if (typeFirst) type();
    control.click();
    if (!typeFirst) type();
}"""


def type_and_click(app, control, type_first=True):
    app.settle()
    app.page.evaluate(TYPE_AND_CLICK, [app.editor.element_handle(), control.element_handle(), type_first])


@pytest.mark.parametrize("type_first", [True, False])
@pytest.mark.slow
def test_a_click_beside_a_keystroke_is_not_lost(app, page, type_first):
    app.open(t="gpt2", text="Hello")
    type_and_click(app, page.get_by_role("radio", name="Ids to text"), type_first)
    page.get_by_label("Ids", exact=True).fill("15496")
    type_and_click(app, page.get_by_role("radio", name="Text to tokens"), type_first)
    expect(page.get_by_label("Text", exact=True)).to_have_value("Hello 995")
    app.pick("Ids to text")
    expect(page.get_by_label("Ids", exact=True)).to_have_value("15496 995")


@pytest.mark.slow
def test_the_picker_and_the_page_agree_after_a_keystroke(app, page):
    app.open(t=["gpt2", "bytes"], text="Hello")
    type_and_click(app, page.get_by_test_id("stSidebar").get_by_role("button", name="Remove gpt2"))
    expect(app.counts).to_have_text(["9"])


@pytest.mark.parametrize("type_first", [True, False])
@pytest.mark.slow
def test_a_change_of_page_beside_a_keystroke_loses_neither(app, page, type_first):
    app.open(t="gpt2", text="Hello")
    type_and_click(app, page.get_by_role("link", name="Vocabulary"), type_first)
    expect(page.locator("h1")).to_have_text("Vocabulary")
    app.go_to("Splits")
    expect(app.editor).to_have_value("Hello 995")


@pytest.mark.slow
def test_a_long_text_is_drawn_before_it_is_counted(app, page, tokenizer):
    text, specs = "Unbelievable words, and more. " * 10_000, ["gpt2", "t5", "bert"]
    expected = [tokenizer(spec).encode(text) for spec in specs]
    app.open(t=specs, text="x")
    held = []
    with page.route("**/live/*", lambda route: held.append(route)), page.expect_request("**/live/*"):
        app.upload("long.txt", text.encode())
        expect(app.cells().first).to_have_text("Un")
        expect(page.locator(".card .counting")).to_have_text(["counting…"] * 3)
    expect(app.counts).to_have_text([f"{len(ids):,}" for ids in expected])
    assert [split["ids"] for split in json.loads(app.download("JSON"))] == expected


@pytest.mark.slow
def test_a_long_text_is_counted_even_if_the_route_fails(app, page):
    app.open(t="gpt2", text="x")
    with page.route("**/live/*", lambda route: route.abort()):
        app.upload("long.txt", b" word" * 50_000)
        expect(app.counts).to_have_text("50,000")
