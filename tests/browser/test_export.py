import numpy as np
from playwright.sync_api import expect


def test_a_huge_shard_with_stray_ids_opens_unread(app, page, tmp_path):
    with (tmp_path / "train.bin").open("wb") as stream:
        stream.write(np.array([15496, 60000, 995, 50256], "<u2").tobytes())
        stream.truncate(10**10)
    app.open("shards", t="gpt2")
    app.choose("Shards", "A path")
    app.fill("Shard or folder", tmp_path / "train.bin")
    expect(page.locator(".loupe-facts")).to_contain_text("5,000,000,000")
    expect(page.get_by_text("60000 at offset 1")).to_be_visible()
    expect(app.cells().first).to_have_text("Hello")
    expect(page.get_by_text("Not verified yet")).to_be_visible()
    (tmp_path / "train.bin").unlink()
