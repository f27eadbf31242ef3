import json

import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_weights_from_the_export_page_to_the_sources_in_shards(app, page, tmp_path):
    for name, count in {"web/a.jsonl": 900, "web/b.jsonl": 900, "code.jsonl": 400, "*books*.jsonl": 40}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows = [json.dumps({"text": f"{name} says {'word ' * (n % 20)}"}) + "\n" for n in range(count)]
        (tmp_path / name).write_text("".join(rows))
    app.open("export", t="gpt2")
    app.choose("Documents", "A path or glob")
    app.fill("File, folder or glob", tmp_path)
    app.click_text("Mix by weight")
    expect(page.get_by_text("*books*.jsonl").first).to_be_visible()
    app.fill("Weight of input 3", 6)
    app.click_text("Options")
    app.fill("Most tokens", 40_000)
    expect(page.get_by_text("75.0% ·")).to_be_visible()
    page.reload()
    expect(page.get_by_text("75.0% ·")).to_be_visible()
    app.press("Start export")
    expect(page.get_by_text("Repeated to fill its share")).to_be_visible()
    app.press("Open in Shards")
    expect(page.get_by_text("web (75.0%)")).to_be_visible()
    assert b"code.jsonl" in app.download("Download sources as CSV")
