import gzip
import json
import shlex
import subprocess
import sys

import tiktoken
from playwright.sync_api import expect


def fill(page, label, value):
    box = page.get_by_label(label, exact=True)
    box.fill(str(value))
    box.press("Enter")


def choose_documents(page, name):
    page.get_by_role("combobox", name="Documents").click()
    page.get_by_role("option", name=name).click()


def test_it_opens_on_an_example_and_the_download_is_what_the_command_prints(app, page):
    app.open("chunks", t=["gpt2", "bert"])
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.locator("[data-tag='1']")).to_have_count(2)
    expect(page.locator(".overlap").first).to_be_visible()
    app.press("Options")
    page.get_by_text("One set of chunks for all").click()
    expect(page.locator(".chunk-finding")).to_contain_text(["gpt2 + bert"])
    page.keyboard.press("Escape")
    saved = app.download("JSON Lines")
    command = shlex.split(page.get_by_test_id("stPopoverBody").locator("pre").text_content())
    assert saved == subprocess.run([sys.executable, "-m", *command], capture_output=True, check=True).stdout
    assert len({json.loads(line)["source"] for line in saved.splitlines()}) > 10


def test_trim_shows_what_goes_a_lost_eos_and_a_cut_character(app, page):
    # GPT-2's tokens: one, two, three, then two for the emoji, then more.
    app.open("chunks", t="r50k_base", text="one two three😀 more")
    choose_documents(page, "The text from Splits")
    app.wait_for_text(22)
    page.get_by_role("radio", name="Trim", exact=True).click()
    finding = page.locator(".chunk-finding")
    expect(finding).to_contain_text("fits")
    fill(page, "Size, L", 4)
    expect(page.locator(".cell[data-tag]")).to_have_attribute("data-tag", "1 ✂")
    assert "".join(page.locator(".line .struck").all_text_contents()) == "😀 more"
    app.press("Options")
    page.get_by_text("Add EOS").click()
    expect(finding).to_contain_text("keeps 4 of 7 tokens ⚠ EOS lost")
    expect(page.locator(".empty.struck")).to_have_count(1)
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="Window", exact=True).click()
    expect(page.locator(".loupe-error")).to_contain_text("The overlap is 8")
    fill(page, "Overlap", 1)
    expect(finding).to_contain_text("2 chunks")


def test_an_upload_is_asked_about_and_follows_the_user(app, page):
    texts = ["One two three four.", "Five six seven, and so on."]
    records = [json.dumps({"id": "<b>*x*</b>", "ask": "Why is it so?", "reply": text}) for text in texts]
    data = gzip.compress("\n".join([records[0], "{broken", records[1]]).encode())
    app.open("chunks", t="r50k_base")
    choose_documents(page, "Uploaded files")
    file = {"name": "qa.jsonl.gz", "mimeType": "application/gzip", "buffer": data}
    page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(file)
    app.press("Use reply")
    app.press("Skip bad records")
    expect(page.locator(".loupe-warning")).to_contain_text("line 2")
    page.get_by_role("link", name="Splits").click()
    expect(app.editor).to_be_visible()
    app.upload("two.jsonl.gz", gzip.compress(b'{"text": "a"}\n{"text": "b"}'))
    expect(app.editor).to_have_value("a\n\nb")
    expect(page.locator(".status")).to_contain_text("Joined all 2 documents")
    page.get_by_role("link", name="Chunks").click()
    app.wait_for_text(len(texts[0]))
    chunks = [json.loads(line) for line in app.download("JSON Lines").splitlines()]
    assert [chunk["ids"] for chunk in chunks] == [tiktoken.get_encoding("r50k_base").encode(text) for text in texts]


def test_a_large_corpus_is_sampled_for_the_charts_and_downloaded_whole(app, page, tmp_path):
    (tmp_path / "many.jsonl").write_text('{"text": "ab"}\n' * 20_001)
    app.open("chunks", t="bytes")
    page.get_by_role("radio", name="Window", exact=True).click()
    choose_documents(page, "A path or glob")
    fill(page, "File, folder or glob", tmp_path / "*.csv")
    expect(page.locator(".loupe-error")).to_contain_text("No file matches")
    fill(page, "File, folder or glob", tmp_path / "*.jsonl")
    expect(page.locator(".loupe-warning")).to_contain_text("only the first 20,000 documents")
    expect(page.get_by_text("834 rows: 0.1% padding, 0.0% dropped")).to_be_visible()  # 40,002 tokens, 48 a row
    app.press("Download")
    app.press("Cut all documents")
    expect(page.get_by_text("20,001 chunks")).to_be_visible()
    assert app.download("JSON Lines").count(b"\n") == 20_001
