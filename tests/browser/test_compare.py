import csv

from playwright.sync_api import expect


def test_compare_flags_loss_and_opens_a_document_in_splits(app, page):
    page.goto(f"{app.url}/compare?t=gpt2&t=t5")
    gpt2, t5 = (page.locator(".scores tr", has_text="zho_Hans").locator("td").nth(place) for place in (0, 1))
    expect(t5).to_contain_text("lost ⚠ 0.")
    expect(gpt2).to_contain_text("★")
    rows = csv.DictReader(app.download("CSV").decode("utf-8-sig").splitlines())
    chinese = next(row for row in rows if "zho_Hans" in row["source"])
    expect(gpt2).to_contain_text(f"{float(chinese['premium']):.2f}")
    page.keyboard.press("Escape")

    page.get_by_role("tab", name="Where they differ most").click()
    tokens = page.get_by_role("tabpanel").locator(".loupe-legend").first.inner_text().split()[0]
    app.press("Open in Splits")
    expect(app.counts.first).to_contain_text(tokens)
    assert page.url.endswith("?t=gpt2&t=t5")


def test_vocabulary_cells_open_and_search_is_live(app, page):
    page.goto(f"{app.url}/vocabulary?t=gpt2&t=t5&t=bytes")
    page.locator(".st-key-overlap-2-0 button", has_text="256 · 100%").click()
    expect(page.get_by_text("From bytes to gpt2")).to_be_visible()
    expect(page.get_by_text("Only in the second (added) 50,001")).to_be_visible()

    page.get_by_role("tab", name="Search").click()
    page.get_by_role("searchbox", name="Search").fill("SolidGold")
    expect(page.get_by_role("tabpanel").locator(".loupe-legend small")).to_have_text(
        ["1 token", "0 tokens", "0 tokens"]
    )
    expect(page.locator("td", has_text="·SolidGoldMagikarp")).to_be_attached()
