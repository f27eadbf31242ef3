import base64
import json
import re

import pytest
from playwright.sync_api import expect

from tokenloupe.ui.viewer.downloads import splits_html
from tokenloupe.ui.viewer.payload import Mark, Panel

MARKUP = "*x*  a -> b <img src=x> :red[x] </script>"


def test_typing_loses_nothing_and_leaves_the_cursor(app, page, tokenizer):
    app.open(t=["gpt2", "t5"], text="[]")
    app.editor.press("End")
    app.editor.press("ArrowLeft")
    typed = "The quick brown fox, typed in the middle."
    page.keyboard.type(typed, delay=12)
    app.wait_for_text(len(typed) + 2)
    expect(app.editor).to_have_value(f"[{typed}]")
    expect(app.counts).to_have_text([str(len(tokenizer(spec).encode(f"[{typed}]"))) for spec in ("gpt2", "t5")])
    page.reload()
    expect(app.editor).to_have_value(f"[{typed}]")


@pytest.mark.slow
def test_a_keystroke_is_answered_without_a_rerun_and_with_one_if_that_fails(app, page):
    app.open(t="bytes", text="")
    with page.expect_response("**/live/*") as answer:
        app.editor.press("a")
    assert answer.value.body().startswith("1 character · 1 byte\n".encode())
    app.wait_for_text(1)
    assert page.request.post(answer.value.url + "0", data="{}").status == 404
    assert page.request.post(answer.value.url, data="x" * 2_000_000).status == 413
    with page.route("**/live/*", lambda route: route.abort()):
        app.editor.press("b")
        app.wait_for_text(2)


@pytest.mark.slow
def test_a_late_answer_does_not_bring_back_an_older_text(app, page):
    app.open(t="bytes", text="")
    held = []
    with page.route("**/live/*", lambda route: held.append((route, route.fetch()))):
        app.editor.press("a")
        app.wait_for_text(1)  # by the rerun
        app.editor.press("b")
        app.wait_for_text(2)
        app.view.evaluate("""view => {
            window.sizes = [];
            new MutationObserver(() => sizes.push(view.dataset.bytes))
                .observe(view, { attributeFilter: ["data-bytes"] });
        }""")
        with page.expect_request("**/live/*"):  # the next is sent only when this one has been dealt with
            held[0][0].fulfill(response=held[0][1])
        assert page.evaluate("sizes") == []


def test_hover_and_click(app, page, tokenizer):
    app.open(t=["gpt2", "bytes", "bert"], text="one two 🦊")
    app.cells().nth(1).hover()
    expect(page.locator(".lane:nth-child(2) .lit")).to_have_text([" ", "t", "w", "o"])
    app.cells().nth(1).click()
    expect(page.locator(".details")).to_contain_text("Id734KindordinarySpan3–7Bytes20 74 77 6f")
    expect(page.locator(".twin")).to_have_text(["bytesno", f"bertid {tokenizer('bert').encode('two')[0]}"])
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".selected")).to_have_text("one")
    expect(page.locator(".flag.warning")).to_have_text("⚠ 4 bytes lost")


@pytest.mark.slow
def test_the_fox_is_drawn_once_as_three_tokens(app, page):
    app.open(t="gpt2", text="🦊")
    expect(app.cells()).to_have_text(["🦊"])
    expect(app.cells()).to_have_attribute("data-count", "3")
    app.cells().hover()
    expect(page.locator(".tip .entry b")).to_have_text(["8582", "99", "232"])
    expect(page.locator(".tip .entry i")).to_have_text(["f0 9f", "a6", "8a"])
    app.press("Table")
    expect(page.locator(".rows .record > :nth-child(5)")).to_have_text(["0–2", "2–3", "3–4"])


@pytest.mark.slow
def test_an_upload_is_counted_as_saved_and_its_name_stays_text(app, page):
    app.open(t="gpt2", text="x")
    app.upload("*x* :red[x] <b>.txt", b"a\r\nb")
    app.wait_for_text(4)
    expect(page.locator(".status")).to_contain_text("*x* :red[x] <b>.txt")
    assert json.loads(app.download("JSON"))[0]["ids"] == [64, 201, 198, 65]
    app.close_menu()
    app.editor.press("c")
    expect(page.locator(".status")).to_contain_text("line ends into LF")


@pytest.mark.slow
def test_markup_stays_text_and_a_failure_spares_the_others(app, page, tmp_path):
    app.open(t=["gpt2", MARKUP], text=MARKUP)
    expect(page.locator(".line")).to_have_text(re.compile(f"^{re.escape(MARKUP)}$"))
    expect(page.locator(".loupe-error")).to_contain_text(f"{MARKUP} did not load.")
    assert b",' ->," in app.download("CSV")
    (tmp_path / "splits.html").write_bytes(app.download("HTML page"))
    expect(page.locator("img[src=x]")).to_have_count(0)
    page.context.set_offline(True)
    page.goto((tmp_path / "splits.html").as_uri())
    expect(page.locator(".line")).to_have_text(MARKUP)


@pytest.mark.slow
def test_ids_to_text(app, page):
    app.open(t=["gpt2", "bytes"])
    page.get_by_role("radio", name="Ids to text").click()
    page.get_by_label("Ids", exact=True).fill("tensor([[15496,   995]])")
    expect(app.cells()).to_have_text(["Hello", " world"])
    expect(page.locator(".loupe-error")).to_contain_text(re.compile("15,?496"))


@pytest.mark.slow
def test_special_switches_samples_and_the_command(app, page):
    app.open(t="gpt2", text="a<|endoftext|>b")
    expect(app.counts).to_have_text("9")
    app.press("Special tokens")
    page.get_by_text("Parse special").click()
    expect(app.counts).to_have_text("3")
    app.close_menu()
    page.get_by_text("The same on the command line").click()
    expect(page.get_by_test_id("stCode")).to_have_text(
        "tokenloupe split -t gpt2 --parse-special --text 'a<|endoftext|>b'"
    )
    app.press("Samples")
    page.get_by_role("menuitem", name="code.py").click()
    expect(app.editor).to_have_value(re.compile("def "))


@pytest.mark.slow
def test_a_text_past_the_limit_with_no_newline_scrolls_to_its_end(app, page):
    app.open(t="gpt2", text="x")
    app.upload("long.txt", b" something" * 499_999 + b" END OF IT" + b" not drawn")
    app.wait_for_text(5_000_000)
    expect(page.locator(".loupe-warning")).to_contain_text("first 5 MB")
    page.locator(".scroller").evaluate("node => { node.scrollTop = node.scrollHeight }")
    expect(app.cells().last).to_have_text(" IT")
    page.locator(".scroller").evaluate("node => node.scrollIntoView()")  # the warning pushes its foot off the page
    expect(app.cells().last).to_be_in_viewport()
    assert page.locator(".row").count() < 40
    page.get_by_role("heading", name="Splits").scroll_into_view_if_needed()
    app.cells().nth(30).click()
    expect(page.locator(".details")).to_be_in_viewport(ratio=0.95)


@pytest.mark.slow
def test_a_paste_too_long_to_edit_is_counted_whole(app, page):
    app.open(t="gpt2", text="x")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.editor.press("End")
    page.evaluate("navigator.clipboard.writeText(' word'.repeat(50_000))")
    page.keyboard.press("Control+V")
    expect(app.counts).to_have_text("50,001")
    expect(app.editor).not_to_be_editable()
    app.press("Clear the text")
    expect(app.editor).to_have_value("")
    app.editor.press("a")
    app.wait_for_text(1)


@pytest.mark.slow
def test_an_uploaded_rank_file_asks_for_its_pattern(app, page):
    app.open(t="bytes", text="hi")
    tokens = [bytes([byte]) for byte in range(256)] + [b"hi"]
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    page.get_by_text("Upload a tokenizer").click()
    file = {"name": "mine.tiktoken", "mimeType": "text/plain", "buffer": ranks}
    page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(file)
    app.press("Add tokenizer")
    app.choose("Split pattern", "cl100k")
    app.press("Add tokenizer")
    expect(app.counts).to_have_text(["2", "1"])


@pytest.fixture
def show(page, tmp_path):
    """The view alone, with no server."""

    def show(panels):
        (tmp_path / "view.html").write_bytes(splits_html(panels))
        page.goto((tmp_path / "view.html").as_uri())
        expect(page.locator(".card")).to_have_count(len(panels))

    return show


def test_token_boundaries_do_not_change_shaping(page, show, tokenizer):
    show([Panel(tokenizer("bytes").split("مستشفيات\nक्षत्रिय\n👨‍👩‍👧‍👦"), "red")])
    widths = page.locator(".line").evaluate_all("""lines => lines.map(line => {
        const range = new Range();
        const width = () => (range.selectNodeContents(line), range.getBoundingClientRect().width);
        const cut = width();
        line.textContent = line.textContent;
        return [cut, width()];
    })""")
    assert len(widths) == 3
    assert all(cut == pytest.approx(whole, abs=1) for cut, whole in widths)


def test_aligned_lines_stay_in_step_and_toggles_work(page, show, tokenizer):
    text = "Unbelievable\u200b tokenization"
    show([Panel(tokenizer(spec).split(text, add_special=True), "red") for spec in ("gpt2", "t5", "bert")])
    page.get_by_role("button", name="Aligned").click()
    page.get_by_role("button", name="Whitespace").click()
    expect(page.locator(".line")).to_have_text(["Unbelievable‹200B›·tokenization"] * 3)
    ends = page.locator(".line > :last-child").evaluate_all("cells => cells.map(c => c.getBoundingClientRect().right)")
    assert max(ends) - min(ends) < 1
    page.get_by_role("button", name="Ids").click()
    expect(page.locator(".ids").first.locator(".id")).to_have_text([str(i) for i in tokenizer("gpt2").encode(text)])


def test_eight_panels_scroll_together_and_marks_show(page, show, tokenizer):
    split = tokenizer("bytes").split("abcd" + "\n" * 200 + "z")
    show([Panel(split, "red", marks=[Mark(0, 3, "red", "one"), Mark(2, 4, "blue", "two")])] * 8)
    expect(page.locator(".overlap")).to_have_text(["c"] * 8)
    page.locator(".scroller").first.evaluate("node => { node.scrollTop = node.scrollHeight }")
    expect(page.locator(".scroller").nth(1).locator(".cell").last).to_have_text("z")
