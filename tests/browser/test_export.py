import io
import runpy
import shlex
import subprocess
import sys
import zipfile

import numpy as np
from playwright.sync_api import expect


def fill(page, label, value):
    box = page.get_by_label(label).first
    box.fill(str(value))
    box.press("Enter")


def choose_shards(page, name):
    page.get_by_role("combobox", name="Shards").click()
    page.get_by_role("option", name=name).click()


def test_an_export_downloads_as_the_command_writes_it_and_opens_in_shards(app, page, tmp_path, monkeypatch):
    app.open("export", t="gpt2")
    page.locator("summary", has_text="Options").click()
    fill(page, "At most, documents", 3)
    expect(page.locator(".loupe-facts")).to_contain_text("3documents")
    page.get_by_text("The same on the command line").click()
    command = shlex.split(page.locator("code", has_text="tokenloupe export").inner_text())
    subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, check=True)
    app.press("Start export")
    expect(page.get_by_role("button", name="Download zip")).to_be_visible()

    app.open("export", t="gpt2")
    zipfile.ZipFile(io.BytesIO(app.download("Download zip"))).extractall(tmp_path / "zip")
    monkeypatch.chdir(tmp_path / "zip")
    assert runpy.run_path("load.py")["ids"].tobytes() == next(tmp_path.glob("shards/*.npy")).read_bytes()
    app.press("Open in Shards")
    expect(page.get_by_text("Verified: no problem found")).to_be_visible()
    expect(page.locator("[data-testid=stSidebar] .loupe-legend b")).to_have_text(["gpt2"])
    fill(page, "Document, 0 to 2", 1)
    expect(page.get_by_text("code.py, line 1")).to_be_visible()


def test_a_huge_shard_with_stray_ids_opens_unread(app, page, tmp_path):
    with (tmp_path / "train.bin").open("wb") as stream:
        stream.write(np.array([15496, 60000, 995, 50256], "<u2").tobytes())
        stream.truncate(10**10)
    app.open("shards", t="gpt2")
    choose_shards(page, "A path")
    fill(page, "Shard or folder", tmp_path / "train.bin")
    expect(page.locator(".loupe-facts")).to_contain_text("5,000,000,000")
    expect(page.get_by_text("60000 at offset 1")).to_be_visible()
    expect(app.cells().first).to_have_text("Hello")
    expect(page.get_by_text("Not verified yet")).to_be_visible()
    (tmp_path / "train.bin").unlink()
