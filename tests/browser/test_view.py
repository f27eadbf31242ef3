"""The token view: incomplete panels, its saved state, Find, the strip, and its downloads."""

import csv
import io
import json
import random
import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from sweeps import slow_except
from tokenloupe.ui.parts import assets
from tokenloupe.ui.viewer.downloads import splits_html
from tokenloupe.ui.viewer.payload import Panel, pack
from tokenloupe.ui.viewer.token_view import WEB_FOLDER
from tokenloupe.ui.viewer.view_state import cleaned, enclosed

LINES = [f"{n} café{' ÉTÉ 🦊' if n % 700 == 0 else ''} of the line\r\n" for n in range(1, 3001)]
LONG = "".join(LINES)
SITE = "http://127.0.0.1/view-test"  # never reached: Playwright answers for it
LIT = "name => [...CSS.highlights.get(name) ?? []].map(String).join('')"


class View:
    """The view with no server. The test sends it panels, and takes its reports."""

    def __init__(self, page):
        self.page, self._data = page, b""
        self.tally, self.outcome = page.locator(".tally"), page.locator(".outcome")

    def answer(self, route):
        script, css = assets.joined_script(WEB_FOLDER / "view.js"), assets.read(WEB_FOLDER / "view.css")
        html = f"<meta charset=utf-8><style>{css}</style><body><script type=module>{script}"
        html += "window.view = new TokenView(document.body)</script>"
        route.fulfill(body=self._data if route.request.url.endswith("data") else html, content_type="text/html")

    def send(self, panels, state=None, epoch="first", height="max(330px, 100vh - 170px)"):
        payload = pack(panels, mode="side", height=height).data
        self._data = enclosed(payload, cleaned(state), address=f"{SITE}/report", epoch=epoch)
        self.page.evaluate("async () => view.open(new Uint8Array(await (await fetch('data')).arrayBuffer()))")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def find(self, query, kind="Text"):
        self.page.get_by_label("What to find").select_option(kind)
        self.page.get_by_role("textbox", name="Find").fill(query)

    def go(self, unit, number):
        self.page.get_by_label("Where to go").select_option(unit)
        self.page.get_by_role("textbox", name="Go to").fill(str(number))
        self.page.keyboard.press("Enter")

    def scroll(self, share):
        self.page.locator(".scroller").first.evaluate(
            "(node, share) => new Promise(done => { node.addEventListener('scroll', done);"
            "node.scrollTop = node.scrollHeight * share })",
            share,
        )

    @property
    def current(self):
        """The highlighted text, of all panels in turn."""
        return self.page.evaluate(LIT, "tokenloupe-current")

    @property
    def current_start(self):
        return self.page.locator(".current").first.evaluate("node => node.cell.start")

    @property
    def on_screen(self):
        """The bytes of the cells that are drawn."""
        spans = self.page.locator(".rows .cell").evaluate_all("all => all.map(({cell}) => [cell.start, cell.end])")
        return range(min(start for start, _ in spans), max(end for _, end in spans))


@pytest.fixture
def view(page):
    view = View(page)
    with page.route(f"{SITE}/*", view.answer):
        page.goto(f"{SITE}/")
        yield view


@pytest.fixture
def panels(tokenizer):
    return lambda text, *specs, **more: [Panel(tokenizer(spec).split(text), "red", **more) for spec in specs]


def offset_of_line(number):
    return len("".join(LINES[: number - 1]).encode())


@pytest.mark.parametrize("mode", slow_except(["Side by side", "Aligned", "Table"], "Side by side"))
def test_cards_show_only_exact_figures_and_fuller_panels_keep_the_place(view, page, panels, mode):
    start, whole = "".join(LINES[:800]), panels(LONG, "gpt2", "t5", "bert")
    totals = [len(panel.split) for panel in whole]
    first = panels(start, "gpt2", whole=False) + panels(start, "t5", whole=False, count=totals[1])
    view.send(first + panels("", "bert", whole=False))
    view.press(mode)
    expect(page.locator(".figures")).to_have_text(["counting…", f"{totals[1]:,} tokens", "counting…"])
    expect(page.locator(".facts")).to_have_text([""] * 3)
    view.scroll(0.5)
    page.locator(".rows .cell").nth(5).click()
    top, details = view.on_screen.start, page.locator(".details .fact").all_inner_texts()
    assert top > 5000
    view.press("Find")
    view.find("no such words")
    expect(view.tally).to_have_text("None so far")
    expect(view.outcome).to_contain_text("Only a part has been searched")
    for fuller in ([*first, whole[2]], whole):
        view.send(fuller)
        assert view.on_screen.start == top
        assert page.locator(".details .fact").all_inner_texts() == details
        expect(page.locator(".facts").last).to_contain_text(f"{len(LONG.encode()) / totals[2]:.2f} bytes/token")
        expect(page.locator(".difference")).to_have_count(2 if fuller is whole else 0)
    expect(view.tally).to_have_text("No matches")
    expect(view.outcome).to_be_hidden()


def test_the_keyboard_starts_on_screen_and_reaches_every_panel(view, page, panels):
    view.send(panels(LONG, "gpt2", "bert"))
    view.scroll(0.5)
    top, selected = view.on_screen.start, page.locator(".cell.selected").first
    page.locator(".scroller").press("ArrowRight")
    assert selected.evaluate("({cell}) => [cell.panel.title, cell.start]") == ["gpt2", top]
    page.keyboard.press("Shift+ArrowRight")
    assert selected.evaluate("({cell}) => [cell.panel.title, cell.start]") == ["bert", top]


@pytest.mark.slow
def test_a_saved_state_waits_for_its_part_of_the_text_and_a_stale_one_is_dropped(view, page, panels):
    whole = panels(LONG, "gpt2", "t5")
    view.send(whole)
    view.press("Find")
    view.go("Token", 20_000)
    with page.expect_request(lambda request: '"ids":true' in (request.post_data or "")) as report:
        view.press("Ids")
    state = report.value.post_data_json["state"]
    assert cleaned(state) == state
    view.send(panels("", "gpt2", "t5", whole=False), state, "second")
    view.send(panels(LONG[:2000], "gpt2", "t5", whole=False), state, "second")
    expect(page.locator(".details")).to_be_hidden()
    view.send(whole, state, "second")
    expect(page.locator(".details")).to_contain_text("Token 20,000 of gpt2")
    assert state["place"] in view.on_screen
    view.send(panels("Another " + LONG, "gpt2", "t5"), state, "third")
    assert view.on_screen.start == 0
    expect(page.locator(".details")).to_be_hidden()
    expect(page.get_by_role("button", name="Ids")).to_have_attribute("aria-pressed", "true")
    broken = {"mode": "sideways", "ids": "yes", "place": -5, "token": 10**12, "table": "gone", "findKind": "toString"}
    view.send(whole, state | broken, "fourth")
    assert view.on_screen.start == 0
    expect(page.locator(".toolbar [aria-pressed=true]")).to_have_text(["Side by side"])


@pytest.mark.slow
def test_find_counts_as_python_does_and_the_keys_step(view, page, panels):
    view.send(panels(LONG, "gpt2", "t5"))
    view.press("Find")
    page.keyboard.type("été 🦊")
    expect(view.tally).to_have_text("1 of 4")
    assert view.current == "ÉTÉ 🦊" * 2
    for key, rank, line in [("Enter", 2, 1400), ("Shift+Enter", 1, 700), ("Shift+Enter", 4, 2800), ("Enter", 1, 700)]:
        page.keyboard.press(key)
        expect(view.tally).to_have_text(f"{rank} of 4")
        expect(page.locator(".current").first).to_be_in_viewport()
        assert offset_of_line(line) < view.current_start < offset_of_line(line + 1)
    view.find(r"line\n29")
    expect(view.tally).to_contain_text(f"of {LONG.count('line' + chr(13) + chr(10) + '29')}")
    rng = random.Random(0)
    for query in (rng.choice(LINES)[rng.randrange(4) : rng.randrange(4, 9)] for _ in range(8)):
        view.find(query)
        expect(view.tally).to_contain_text(f"of {len(re.findall(re.escape(query), LONG, re.IGNORECASE)):,}")
    page.keyboard.press("Escape")
    expect(page.locator(".finder")).to_be_hidden()
    assert page.evaluate(LIT, "tokenloupe-found") == ""


def test_find_a_token_or_an_id(view, page, panels):
    gpt2, t5 = shown = panels(LONG, "gpt2", "t5")
    view.send(shown)
    view.press("Find")
    for kind, query, count in [("Token", "▁the", 3000), ("Token", " the", 6000)]:
        view.find(query, kind)
        expect(view.tally).to_have_text(f"1 of {count:,}")
    view.press("Table")
    view.press("Next match")
    expect(view.tally).to_have_text("2 of 6,000")
    expect(page.locator(".record.current > :nth-child(2)")).to_have_text("▁the")
    view.find("262", "Id")
    expect(view.tally).to_contain_text(f"of {(gpt2.split.ids == 262).sum() + (t5.split.ids == 262).sum():,}")
    view.find("the", "Id")
    expect(view.outcome).to_have_text("An id is a whole number.")


@pytest.mark.slow
def test_go_to_and_changing_the_view_keeps_the_place(view, page, panels):
    view.send(panels(LONG, "gpt2", "bytes"))
    view.press("Find")
    view.go("Line", "2,500")
    assert view.current_start == offset_of_line(2500)
    view.go("Byte", LONG.encode().rindex("🦊".encode()) + 2)
    assert view.current == "🦊🦊"
    view.go("Line", 3001)
    expect(view.outcome).to_have_text("Lines run from 1 to 3,000.")
    view.press("Find")
    view.scroll(0.37)
    place = view.on_screen.start
    for name in ("Aligned", "Ids", "Table", "Whitespace", "Side by side", "Ids", "Whitespace"):
        view.press(name)
        assert place - 30 <= view.on_screen.start <= place, name
    assert view.on_screen.start == place


def test_jumps_to_lost_text_and_to_differences(view, page, panels):
    text = " ".join(["the cat"] * 900 + ["🦊"] + ["the cat"] * 900 + ["tokenloupe", "the 🦊"])
    shown = panels(text, "gpt2", "bert")
    view.send(shown)
    view.press("Find")
    for start in (*shown[1].split.lost[:, 0], shown[1].split.lost[0, 0]):
        view.press("Next lost text")
        assert (view.current, view.current_start) == ("🦊", start)
    expect(view.outcome).to_contain_text("no further lost text")
    view.press("Next difference")
    assert text.encode().index(b" tokenloupe") <= view.current_start < text.encode().rindex(b" the")
    view.send(panels("the cat " * 900 + "sat", "gpt2", "bert"))
    view.press("Next difference")
    expect(view.outcome).to_have_text("There is no difference.")


def test_the_strip_shows_cost_and_a_click_goes_there(view, page, panels):
    text = "the cat sat\n" * 3000 + "🦊" * 3000 + "\nthe cat sat" * 1000
    view.send(panels(text, "gpt2", "bert"))
    widths = [float(width) for width in re.findall(r"h([\d.]+)", page.locator(".costs").get_attribute("d"))]
    assert min(widths[int(0.63 * len(widths)) : int(0.77 * len(widths))]) > max(widths[: len(widths) // 2])
    track, crosses = page.locator(".track").bounding_box(), page.locator(".losses").bounding_box()
    shares = [(crosses["y"] + down - track["y"]) / track["height"] for down in (0, crosses["height"])]
    assert shares == pytest.approx([0.6, 0.8], abs=0.02)
    places = []
    for share in (0.25, 0.5, 0.9):
        page.mouse.click(track["x"] + 5, track["y"] + share * track["height"])
        assert view.on_screen.start / 60_000 == pytest.approx(share, abs=0.01)
        places.append(page.locator(".visible").bounding_box()["y"])
    assert all(above < below for above, below in pairwise(places))


def test_a_short_text_has_no_strip_and_embedded_no_find(view, page, panels):
    view.send(panels("Hello", "gpt2"), height="350px")
    expect(page.locator(".strip")).to_be_hidden()
    expect(page.locator(".toolbar button:visible")).to_have_text(["Text", "Table", "Ids", "Whitespace"])


@pytest.mark.slow
def test_settings_are_reported_without_a_rerun_and_reach_the_downloads(app, page, tmp_path):
    app.open(t=["gpt2", "t5"], text="Hello unbelievable cars")
    app.settle()
    app.press("Aligned")
    app.press("Whitespace")
    app.press("Find")
    with page.expect_response(lambda response: '"find":"car"' in (response.request.post_data or "")):
        page.keyboard.type("car")  # C and R are shortcuts of Streamlit's
    expect(page.get_by_role("dialog")).to_have_count(0)
    app.go_to("Vocabulary")
    app.go_to("Splits")
    expect(page.locator(".toolbar [aria-pressed=true]")).to_have_text(["Aligned", "Whitespace", "Find"])
    rows = list(csv.reader(io.StringIO(app.download("CSV").decode("utf-8-sig"))))
    spellings = ["Hello", " unbelievable", " cars", "▁Hello", "▁unbelievable", "▁cars"]
    assert [row[-1] for row in rows] == ["spelling", *spellings]
    assert json.loads(app.download("JSON"))[0]["spellings"] == spellings[:3]
    (tmp_path / "splits.html").write_bytes(app.download("HTML page"))
    page.goto((tmp_path / "splits.html").as_uri())
    expect(page.locator(".line")).to_have_text(["Hello·unbelievable·cars"] * 2)
    expect(page.locator(".view")).to_have_attribute("data-mode", "aligned")
    expect(page.locator(".tally")).to_have_text("1 match")


def test_an_empty_text_has_nothing_to_find(view, page, panels, tmp_path):
    (tmp_path / "empty.html").write_bytes(splits_html(panels("", "gpt2", "t5"), {"find": "a", "mode": "table"}))
    page.goto((tmp_path / "empty.html").as_uri())
    expect(view.tally).to_have_text("No matches")
    view.go("Token", 0)
    expect(view.outcome).to_have_text("gpt2 has no tokens.")


@pytest.mark.slow
def test_a_reload_keeps_the_view_the_place_and_the_selected_token(app, page):
    app.open(t=["gpt2", "t5"], text="x")
    app.upload("long.txt", LONG.encode())
    app.wait_for_text(len(LONG.encode()))
    expect(app.view).to_have_attribute("data-whole", "true")
    app.press("Table")
    app.press("Find")
    with page.expect_response(lambda response: '"token":15000' in (response.request.post_data or "")) as report:
        View(page).go("Token", 15_000)
    expect(page.locator(".why .story")).to_be_visible()
    assert page.request.post(report.value.url, data="[]").status == 422
    page.reload()
    expect(page.locator(".record.selected > :first-child")).to_have_text("15,000")
    expect(page.locator(".why .story")).to_be_visible()


@pytest.mark.parametrize("count", [4, 8])
@pytest.mark.slow
def test_many_tokenizers_fit_the_picker_and_keep_some_lines_beside_an_explained_token(app, page, count):
    specs = ["gpt2", "t5", "bert", "bytes", "minilm", "smollm2", "sample-bpe", "sample-unigram"]
    app.open(t=specs[:count], text="Some words, and a fox 🦊.\n" * 60)
    app.press("Find")
    app.cells().first.click()
    expect(page.locator(".why .story")).to_be_visible()
    assert min(each.bounding_box()["height"] for each in page.locator(".scroller").all()) >= 4 * 24
    picker = page.locator(".st-key-specs [role=group]").first.bounding_box()
    last = page.get_by_role("button", name=f"Remove {specs[count - 1]}").bounding_box()
    assert last["y"] + last["height"] <= picker["y"] + picker["height"]
