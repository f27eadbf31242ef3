import io
import shlex
import zipfile

from playwright.sync_api import expect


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
    expect(rows.nth(1).locator("td")).to_have_text(["● my-bpe", *printed.split()[-3:-1], "none"])
    expect(rows.nth(2).locator("td")).to_have_text(["● bytes", "256", "1.00", "none"])
    expect(page.locator(".js-plotly-plot .point")).to_have_count(7)

    archive = zipfile.ZipFile(io.BytesIO(app.download("Download zip")))
    written = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert {name: archive.read(name) for name in archive.namelist()} == written
    app.press("Export with it")
    expect(page.locator(".card")).to_contain_text("my-bpe")
