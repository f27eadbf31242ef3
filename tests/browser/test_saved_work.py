"""The app keeps the user's work, and a link is the view."""

import random
import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browser.driver import PATIENCE, App, running_server
from browser.runs import Runs
from tokenloupe.workspace.links import pack_link
from tokenloupe.workspace.paths import SAMPLE_FOLDER
from tokenloupe.workspace.work import WorkStore


@contextmanager
def another_browser(browser, server):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        with Runs(page) as runs:
            yield App(page, server, runs)


def follow(app, address):
    app.page.goto(address)
    expect(app.page.locator("h1")).to_be_visible()
    app.settle()


def reload(app):
    app.settle()
    follow(app, app.page.url)


def write(app, text):
    app.editor.fill(text)
    app.wait_for_text(len(text.encode()))
    app.editor.blur()
    app.settle()


def copy_link(app):
    """What the clipboard then holds, and what the page says of it."""
    app.press("Copy link")
    said = app.page.locator(".answer [role=status]")
    expect(said).to_contain_text("Copied.")
    words, box = said.inner_text(), app.page.get_by_label("Link to this view")
    app.page.evaluate("document.body.append(Object.assign(document.createElement('input'), {id: 'pasted'}))")
    app.page.locator("#pasted").focus()
    app.page.keyboard.press("ControlOrMeta+v")
    expect(app.page.locator("#pasted")).to_have_value(box.input_value())
    app.page.evaluate("pasted.remove()")
    return box.input_value(), words


def legend(app):
    return app.page.locator("[data-testid=stSidebar] .loupe-legend")


def notes(app):
    return app.page.get_by_test_id("stToast")


@pytest.mark.slow
def test_work_survives_a_change_of_page_and_a_reload(app, page):
    app.open(t=["t5", "gpt2"], text="x")
    write(app, "a<|endoftext|>")
    app.press("Special tokens")
    app.click_text("Parse special")
    app.close_menu()
    app.pick("Ids to text")
    app.editor.fill("15496 995")
    app.pick("Chat")
    page.locator("textarea").first.fill("Answer in verse.")
    page.locator("textarea").first.blur()
    app.click_text("Template arguments")
    app.press("Turn thinking off")
    app.go_to("Chunks")
    app.choose("Documents", "Uploaded files")
    app.upload("mine.txt", b"one two three " * 40)
    expect(page.get_by_text("1 file in use")).to_be_visible()
    app.fill("Size, in tokens", 21)
    app.go_to("Vocabulary")
    app.tab("Composition")

    reload(app)
    expect(legend(app).locator("b")).to_have_text(["t5", "gpt2"])
    expect(page.get_by_role("tab", name="Composition")).to_have_attribute("aria-selected", "true")
    app.go_to("Chunks")
    reload(app)  # with the work of the other pages still unasked for
    expect(page.get_by_text("1 file in use: mine.txt")).to_be_visible()
    expect(page.get_by_label("Size, in tokens", exact=True)).to_have_value("21")
    app.go_to("Splits")
    expect(page.locator("textarea").first).to_have_value("Answer in verse.")
    expect(page.get_by_text("'enable_thinking' changes nothing")).to_be_visible()
    app.pick("Ids to text")
    expect(app.editor).to_have_value("15496 995")
    app.pick("Text to tokens")
    expect(app.editor).to_have_value("a<|endoftext|>")
    expect(app.counts.nth(1)).to_have_text("2")
    app.go_to("Vocabulary")
    expect(page.get_by_role("tab", name="Composition")).to_have_attribute("aria-selected", "true")
    expect(notes(app)).to_have_count(0)


@pytest.mark.slow
def test_work_survives_a_restart_with_or_without_a_reload(page, tmp_path):
    with Runs(page) as runs:
        with running_server(tmp_path) as url:
            app = App(page, url, runs).open(t="bytes", text="from the link")
            app.go_to("Chunks")
            reload(app)
            page.go_back()  # to an address that names the record from before the reload
            expect(app.editor).to_have_value("from the link")
            write(app, "typed since")
            app.upload("notes.txt", b"uploaded since")
            app.wait_for_text(14)
            while not any("notes.txt" in title for *_, title in WorkStore(tmp_path).titles()):
                page.wait_for_timeout(50)
            before = page.url
        with running_server(tmp_path, port=urlsplit(url).port):
            expect(page).not_to_have_url(before)
            app.settle()
            expect(app.editor).to_have_value("uploaded since")
            reload(app)
            expect(app.editor).to_have_value("uploaded since")
            expect(legend(app).locator("b")).to_have_text(["bytes"])


@pytest.mark.slow
def test_tabs_go_on_from_the_last_work_and_never_overwrite_each_other(app, browser, server):
    app.open(t="bytes", text="x")
    write(app, "first")
    with another_browser(browser, server) as other:
        for address in (server, app.page.url):  # a new tab, and a duplicate
            follow(other, address)
            expect(other.editor).to_have_value("first")
        write(other, "the second tab")
        reload(app)
        expect(app.editor).to_have_value("first")
        write(app, "the first again")
        reload(other)
        expect(other.editor).to_have_value("the second tab")


@pytest.mark.slow
def test_starting_afresh_keeps_the_earlier_work(app, page):
    app.open(t="bytes", text="worth keeping")
    app.press("Start afresh")
    page.get_by_role("link", name="Start with the defaults").click()
    expect(app.editor).to_have_value((SAMPLE_FOLDER / "welcome.txt").read_text("utf-8"))
    app.press("Start afresh")
    page.get_by_role("link", name="worth keeping · bytes").click()
    expect(app.editor).to_have_value("worth keeping")


@pytest.mark.slow
def test_a_link_is_a_snapshot_of_the_view_and_needs_no_workspace(app, page, browser, server, home):
    hindi = (SAMPLE_FOLDER / "languages/hin_Deva.txt").read_text("utf-8")[:3000]
    app.open(t=["t5", "gpt2"], text="x")
    write(app, hindi)
    app.press("Special tokens")
    app.click_text("Add special")
    app.close_menu()
    counts = app.counts.all_inner_texts()
    colours = [each.get_attribute("style") for each in legend(app).all()]
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined})")  # as on plain http
    link, words = copy_link(app)
    assert "only on this server" not in words
    write(app, "changed later")
    shutil.rmtree(home / "saved", ignore_errors=True)
    with another_browser(browser, server) as other:
        follow(other, link)
        expect(other.editor).to_have_value(hindi)
        expect(other.counts).to_have_text(counts)
        assert [each.get_attribute("style") for each in legend(other).all()] == colours


@pytest.mark.slow
def test_a_link_and_a_reload_keep_the_view_and_the_selected_token(app, page):
    app.open(t=["gpt2", "t5"], text="one two three")
    app.cells().nth(1).click()
    details = page.locator(".details")
    expect(details).to_contain_text("734")  # the id of " two"
    app.press("Whitespace")
    app.press("Aligned")
    link, _ = copy_link(app)
    for address in (page.url, link):
        follow(app, address)
        expect(page.locator(".toolbar [aria-pressed=true]")).to_have_text(["Aligned", "Whitespace"])
        expect(details).to_contain_text("734")


@pytest.mark.slow
def test_back_goes_to_the_page_before(app, page):
    app.open(t="bytes", text="x")
    app.go_to("Chunks")
    page.go_back()
    expect(app.editor).to_have_value("x")
    app.settle()
    page.go_back()
    expect(page).to_have_url("about:blank")


@pytest.mark.slow
def test_forward_still_works_after_going_back_past_a_reload(app, page):
    app.open(t="bytes", text="x")
    app.go_to("Chunks")
    reload(app)
    page.go_back()
    expect(app.editor).to_have_value("x")
    app.settle()
    page.go_forward()
    expect(page.locator("h1")).to_have_text("Chunks")


@pytest.mark.slow
def test_a_long_text_stays_in_the_workspace_and_the_link_says_so(app):
    text = random.Random(0).randbytes(15_000).hex(" ", 4)
    app.open(t="bytes", text="x")
    write(app, text)
    link, words = copy_link(app)
    assert "only on this server" in words
    write(app, "changed later")
    follow(app, link)
    expect(app.editor).to_have_value(text)


@pytest.mark.slow
def test_a_link_to_a_job_page_fills_its_controls_and_starts_nothing(app, page, home):
    app.visit("train", t="bytes")
    app.fill("Name", "linked")
    link, _ = copy_link(app)
    app.visit()
    follow(app, link)
    expect(page.locator("h1")).to_have_text("Train")
    expect(page.get_by_label("Name", exact=True).filter(visible=True)).to_have_value("linked")
    assert not list(home.glob("jobs/*/"))


@pytest.mark.slow
def test_a_mangled_link_or_a_stale_value_gives_a_note_and_loses_nothing_else(app, page):
    app.open(t="bytes", text="my work")
    app.open(view=pack_link({"shared_text": {"text": "cut short"}})[:-9])
    expect(notes(app)).to_contain_text("The link is damaged")
    expect(app.editor).to_have_value("my work")

    stale = {"specs": ["gpt2"], "chunk-size": -4, "chunk-overlap": 3, "chunk-mode": "gone"}
    app.open("chunks", view=pack_link(stale))
    expect(notes(app)).to_have_count(2)
    expect(notes(app).filter(has_text=re.compile("chunk mode.*no longer a choice"))).to_be_visible()
    expect(page.get_by_label("Size, in tokens", exact=True)).to_have_value("48")
    expect(page.get_by_label("Overlap", exact=True)).to_have_value("3")
