import csv
import re

from playwright.sync_api import expect


def test_compare_flags_loss_and_opens_a_document_in_splits(app, page):
    app.visit("compare", t=["gpt2", "t5"])
    gpt2, t5 = (page.locator(".scores tr", has_text="zho_Hans").locator("td").nth(place) for place in (0, 1))
    expect(t5).to_contain_text("lost ⚠ 0.")
    expect(gpt2).to_contain_text("★")
    rows = csv.DictReader(app.download("CSV").decode("utf-8-sig").splitlines())
    chinese = next(row for row in rows if "zho_Hans" in row["source"])
    expect(gpt2).to_contain_text(f"{float(chinese['premium']):.2f}")
    app.close_menu()

    app.tab("Where they differ most")
    tokens = page.get_by_role("tabpanel").locator(".loupe-legend").first.inner_text().split()[0]
    app.press("Open on Splits")
    expect(app.counts.first).to_contain_text(tokens)
    expect(app.counts).to_have_count(2)
    expect(page.locator(".status")).to_contain_text(re.compile(r"^\w{3}_\w{4}\.txt:1 · .*From Compare"))


def test_vocabulary_cells_open_and_search_is_live(app, page):
    app.visit("vocabulary", t=["gpt2", "t5", "bytes"])
    page.locator(".st-key-overlap-2-0 button", has_text="256 · 100%").click()
    expect(page.get_by_text("From bytes to gpt2")).to_be_visible()
    expect(page.get_by_text("Only in the second (added) 50,001")).to_be_visible()

    app.tab("Search")
    page.get_by_role("searchbox", name="Search").fill("SolidGold")
    expect(page.get_by_role("tabpanel").locator(".loupe-legend small")).to_have_text(
        ["1 token", "0 tokens", "0 tokens"]
    )
    expect(page.locator("td", has_text="·SolidGoldMagikarp")).to_be_attached()

    app.tab("Composition")
    # Ten of the 256 bytes are digits.
    expect(page.locator(".loupe-shares tr", has_text="digits").locator("td").last).to_have_text("3.9%")
    expect(page.locator(".js-plotly-plot")).to_have_count(1)
