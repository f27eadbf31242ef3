import csv
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

import tokenloupe

EIGHT = ["gpt2", "t5", "bert", "smollm2", "google-t5/t5-small", "sample-bpe", "sample-unigram", "sample-wordpiece"]
_BADLY_PLACED_LABELS = """svg => {
    const frame = svg.closest("figure").getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 4 < b.bottom && b.top + 4 < a.bottom;
    const outside = a => a.left < frame.left - 1 || a.right > frame.right + 1;
    const bad = a => outside(a) || labels.some(([, b]) => a != b && meet(a, b));
    return labels.filter(([, box]) => bad(box)).map(([text]) => text);
}"""


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_bytes()


@pytest.mark.slow
def test_a_click_or_a_key_lists_the_tokens_and_the_list_downloads_whole(app, page):
    names = ["gpt2", "t5", "bytes"]
    gpt2, t5, single = (set(tokenloupe.load(name).vocabulary.id_by_bytes) for name in names)
    app.visit("vocabulary", t=names)
    title = page.locator(".loupe-set")
    expect(page.locator(".loupe-answer")).to_contain_text(f"All 3 share {len(gpt2 & t5 & single)} of")

    app.press("Only in t5:")
    expect(title).to_have_text(f"Only in t5: {len(t5 - gpt2):,} tokens")
    rows = csv.DictReader(io.StringIO(downloaded(page, "CSV of all").decode("utf-8-sig")))
    assert {bytes.fromhex(row["hex"]) for row in rows} == t5 - gpt2

    app.press("bytes shares with gpt2")
    expect(title).to_have_text("In gpt2 and bytes: 256 tokens")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(title).to_have_text(f"In gpt2 and t5: {len(gpt2 & t5):,} tokens")
    expect(page.get_by_role("button", name="t5 shares with gpt2")).to_be_focused()
    app.settle()
    page.reload()
    expect(title).to_have_text(f"In gpt2 and t5: {len(gpt2 & t5):,} tokens")

    app.tab("Changes")
    app.choose("From", "bytes")
    app.choose("To", "gpt2")
    app.pick("Added 50,001")
    expect(page.get_by_text("In gpt2, and not in bytes.")).to_be_visible()


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.slow
def test_eight_can_be_read_and_saved_and_the_smallest_intersection_is_reached(app, page, theme):
    page.emulate_media(color_scheme=theme)
    app.visit("vocabulary", t=EIGHT)
    expect(page.get_by_role("button", name="shares with")).to_have_count(56)
    for name, chart in (("intersections", "Intersections"), ("heat map", "Heat map of overlaps")):
        assert page.get_by_role("group", name=chart).evaluate(_BADLY_PLACED_LABELS) == []
        picture = Image.open(io.BytesIO(downloaded(page, f"Save as a picture: {name}"))).convert("LA")
        (darkest, lightest), opacity = picture.getextrema()
        assert darkest < 70 and lightest > 200 and opacity == (255, 255)
        assert (picture.getpixel((2, 2))[0] < 128) == (theme == "dark")

    while (smaller := page.get_by_role("button", name="Smaller")).is_enabled():
        smaller.click()
    page.get_by_role("button", name="Only in").last.click()
    names, size = tokenloupe.vocab(EIGHT).intersections.iloc[-1]
    expect(page.locator(".loupe-set")).to_contain_text(f"{names[-1]}: {size} token")

    app.tab("Composition")
    expect(tables := page.locator(".loupe-shares")).to_have_count(2)
    assert not tables.evaluate_all("all => all.some(table => table.offsetWidth > table.parentNode.clientWidth + 1)")


def test_search_is_live_and_reads_spellings(app, page):
    app.visit("vocabulary", t=["gpt2", "t5", "bytes"])
    app.tab("Search")
    counts = page.get_by_role("tabpanel").locator(".loupe-legend small")
    page.get_by_role("searchbox", name="Search").fill("▁SolidGold")
    expect(counts).to_have_text(["1 token", "0 tokens", "0 tokens"])
    expect(page.locator("td", has_text="·SolidGoldMagikarp").first).to_be_attached()
    expect(page.get_by_text("was read as SentencePiece spelling")).to_contain_text("“By: literal”")
    app.pick("literal")
    expect(counts).to_have_text(["0 tokens"] * 3)

    app.tab("Composition")
    # Ten of the 256 bytes are digits.
    expect(page.locator(".loupe-shares tr", has_text="digits").locator("td").last).to_have_text("3.9%")
    expect(page.locator(".js-plotly-plot")).to_have_count(1)
