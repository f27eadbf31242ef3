import csv
import re

import pytest
from playwright.sync_api import expect


def heat_cells(page):
    return page.get_by_role("tabpanel").locator(".textpoint text")


def test_compare_gives_a_verdict_and_a_cell_leads_to_splits(app, page):
    app.visit("compare", t=["gpt2", "t5"])
    expect(page.locator(".loupe-verdict")).to_contain_text("Take gpt2: it is the only one that keeps the text")
    rows = list(csv.DictReader(app.download("CSV").decode("utf-8-sig").splitlines()))
    app.close_menu()
    gpt2, t5 = (f"{int(row['tokens']):,}" for row in rows if "deu_Latn" in row["source"])
    expect(heat_cells(page).nth(2)).to_have_text(f"★ {gpt2}")
    expect(heat_cells(page).nth(3)).to_have_text(f"⚠ {t5}")

    heat_cells(page).nth(2).click(force=True)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("gpt2 on deu_Latn.txt")
    expect(dialog).to_contain_text("Words that cost gpt2 most against t5")
    expect(dialog).to_contain_text(f"{gpt2} against {t5}")
    app.press("Open on Splits")
    expect(app.counts.first).to_contain_text(gpt2)
    expect(page.locator(".status")).to_contain_text(re.compile(r"^deu_Latn\.txt:1 · .*From Compare"))


@pytest.mark.slow
def test_the_metric_stays_and_the_report_draws_offline(app, page, tmp_path):
    app.visit("compare", t=["gpt2", "bytes"])
    app.choose("Metric", "Bytes per token")
    app.fill("Price of a million tokens", 2)
    app.choose("Baseline", "deu_Latn")
    expect(heat_cells(page).nth(1)).to_have_text("1.00")
    expect(heat_cells(page).nth(2)).not_to_have_text("1.00")  # as the baseline's premium would be
    shown = heat_cells(page).all_text_contents()
    with page.expect_download() as picture:
        page.get_by_role("tabpanel").locator(".modebar-btn").first.click()
    assert picture.value.path().read_bytes().startswith(b"\x89PNG")

    (report := tmp_path / "report.html").write_bytes(app.download("HTML report"))
    asked = []
    page.goto("about:blank")
    page.on("request", lambda request: asked.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.locator(".chart").nth(2).locator(".textpoint text")).to_have_text(shown)
    assert [url for url in asked if url.startswith("http")] == []


@pytest.mark.slow
def test_a_table_with_a_column_for_each_language(app, page, tmp_path):
    (table := tmp_path / "parallel.csv").write_text("en,de\nGood day,Guten Tag\nThe train,Der Zug\n")
    app.visit("compare", t=["bytes"])
    app.choose("Documents", "A path or glob")
    app.fill("File, folder or glob", table)
    page.get_by_role("combobox", name="A column for each language").click()
    page.get_by_role("option", name="Every column").click()
    page.keyboard.press("Escape")
    expect(heat_cells(page)).to_have_text(["16", "17"])


@pytest.mark.slow
def test_the_example_is_of_the_larger_harm_and_the_report_says_what_was_skipped(app, page, tmp_path):
    (data := tmp_path / "thai.jsonl").write_text('{"text": "a\\nb and more"}\n{bad\n{"text": "ประเทศไทย"}\n')
    app.visit("compare", t=["gpt2", "t5"])
    app.choose("Documents", "A path or glob")
    app.fill("File, folder or glob", data)
    app.press("Skip bad records")
    expect(page.locator(".loupe-verdict")).to_contain_text("t5 turns ประเทศไทย into <unk>")
    assert b"Skipped 1 bad record" in app.download("HTML report")
