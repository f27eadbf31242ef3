import io
import shlex
import zipfile

import pytest
import tokenizers
from playwright.sync_api import expect

from tokenloupe import load


def test_a_run_downloads_as_the_command_writes_it(app, page, cli, tmp_path):
    app.visit("train", t=["bytes"])
    app.pick("Regex")
    page.get_by_label("Cut before and after each match").fill("(")
    expect(page.get_by_role("alert")).to_contain_text("is not valid")
    expect(page.get_by_role("button", name="Train")).to_be_disabled()
    app.pick("Rules")
    page.get_by_label("Try the cuts on").fill("<b>aB1")
    expect(page.locator(".loupe-cuts").first).to_have_text("<b>aB1")
    expect(page.locator(".loupe-cuts").first.locator(".loupe-cut")).to_have_count(2)
    expect(page.get_by_text("The cuts also hold when encoding")).to_be_visible()

    app.click_text("The same on the command line")
    command = shlex.split(page.locator("code", has_text="tokenloupe train").inner_text())
    assert command[2:4] == ["--name", "my-bpe"]
    command[2:4] = ["--out", tmp_path]
    app.press("Train")
    printed = cli(*command[1:]).out
    rows = page.locator(".loupe-scores tr")
    own = next(line.split() for line in printed.splitlines() if line.split()[:1] == ["2,000"] and "tokens" not in line)
    expect(page.get_by_role("button", name="Download zip")).to_be_visible()
    expect(rows.nth(1).locator("td")).to_have_text(["● my-bpe", *own[:2], "none"])
    expect(rows.nth(2).locator("td")).to_have_text(["● bytes", "256", "1.00", "none"])
    expect(page.locator(".js-plotly-plot .scatterlayer .point")).to_have_count(7)

    archive = zipfile.ZipFile(io.BytesIO(app.download("Download zip")))
    written = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert {name: archive.read(name) for name in archive.namelist()} == written
    app.press("Export with it")
    expect(page.locator(".card")).to_contain_text("my-bpe")


@pytest.mark.slow
def test_a_conversion_is_downloaded_and_cross_checked(app, page):
    app.visit("train", t=["bytes"])
    app.tab("Extend")
    page.get_by_placeholder("Search").fill("the·")
    expect(page.locator(".train-chips span").first).to_have_text("the·")
    csv = page.get_by_role("button", name="CSV of").last
    with page.expect_download() as download:
        csv.click()
    assert ",the ,116 104 101 32" in download.value.path().read_text(encoding="utf-8-sig")

    app.tab("Convert")
    expect(page.locator(".train-checks tr").first).to_contain_text("✓ tokenizers")
    app.press("Convert")
    archive = zipfile.ZipFile(io.BytesIO(app.download("Download zip")))
    converted = tokenizers.Tokenizer.from_buffer(archive.read("tokenizer.json"))
    assert converted.encode("A small loupe").ids == load("sample-bpe").encode("A small loupe")
    app.press("Cross-check it")
    expect(page.locator("h1")).to_have_text("Agreement")
    expect(page.locator(".agreement-verdict")).to_contain_text("sample-bpe and sample-bpe-json agree")
