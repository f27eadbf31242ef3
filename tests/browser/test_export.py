import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.mark.slow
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


@pytest.mark.slow
def test_fine_tuning_data_from_its_risks_to_its_result(app, page):
    app.open("export", t="gpt2")
    app.pick("Fine-tuning data")
    expect(page.get_by_text("At risk, among all 12 records")).to_be_visible()
    before = page.locator(".loupe-facts .loupe-card", has_text="trained on").locator("strong")
    every_reply = before.inner_text()
    app.choose("Train on", "last")
    expect(before).not_to_have_text(every_reply)
    last_reply = before.inner_text()
    page.reload()
    expect(before).to_have_text(last_reply)
    assert b"7,nothing to train on" in app.download("Download the list")
    page.locator(".st-key-open-example-0 button").click()
    expect(page.get_by_role("dialog")).to_contain_text("fine-tuning.jsonl, line 5")
    expect(page.get_by_role("dialog").get_by_text("not trained")).to_be_visible()
    page.keyboard.press("Escape")
    app.press("Start export")
    expect(page.locator(".loupe-card", has_text="tokens trained on").locator("strong")).to_have_text(last_reply)


@pytest.mark.parametrize(
    ("name", "button", "field", "good"),
    [("export", "Start export", "Seed", "3"), ("train", "Train", "Vocabulary size", "400")],
)
@pytest.mark.slow
def test_an_invalid_number_starts_no_job_and_a_double_click_one(app, page, home, name, button, field, good):
    app.visit(name, t="gpt2")
    if name == "export":
        app.click_text("Options")
    box, start = (
        page.get_by_role("spinbutton", name=field),
        page.locator(".st-key-start-job").get_by_role("button", name=button),
    )
    for bad in ("-5", "1e3") if name == "export" else ("-5",):
        box.fill(bad)
        start.click()
        app.settle()
        expect(box).to_be_focused()
        assert not list(home.rglob("job.json"))
    box.fill(good)
    start.dblclick(delay=60)
    expect(page.get_by_text("Done", exact=False).first).to_be_visible()
    assert len(list(home.rglob("job.json"))) == 1


def test_the_tokenizer_stays_chosen_when_a_namesake_lengthens_its_name(app, page, tmp_path):
    first, second = (tmp_path / run / "last" for run in "ab")
    for folder in (first, second):
        folder.mkdir(parents=True)
        (folder / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\na\n")
    app.visit("export", t=["bytes", str(first)])
    box = page.get_by_role("combobox", name="Tokenizer", exact=True)
    box.click()
    page.get_by_role("option", name="last").click()
    app.fill("Tokenizers", second)
    page.keyboard.press("Escape")
    app.choose("Format", "megatron")
    expect(box).to_have_value("a/last")
