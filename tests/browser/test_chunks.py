import gzip
import json

import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from playwright.sync_api import expect


def test_trim_shows_what_goes_a_lost_eos_and_a_cut_character(app, page):
    # GPT-2's tokens: one, two, three, then two for the emoji, then more.
    app.open("chunks", t="gpt2", text="one two three😀 more")
    app.choose("Documents", "The text from Splits")
    app.wait_for_text(22)
    app.pick("Trim")
    finding = page.locator(".loupe-findings")
    expect(finding).to_contain_text("fits")
    app.fill("Size, in tokens", 4)
    expect(page.locator(".cell[data-tag]")).to_have_attribute("data-tag", "1 ✂")
    expect(page.locator(".line .struck").last).to_have_text(" more")
    assert "".join(page.locator(".line .struck").all_text_contents()) == "😀 more"
    app.press("Options")
    app.click_text("Add EOS")
    expect(finding).to_contain_text("keeps 4 of 7 tokens ⚠ EOS lost")
    expect(page.locator(".empty.struck")).to_have_count(1)
    app.close_menu()
    app.pick("Window")
    expect(page.locator(".loupe-error")).to_contain_text("The overlap is 8")
    app.fill("Overlap", 1)
    expect(finding).to_contain_text("2 chunks")


@pytest.mark.slow
def test_an_upload_is_asked_about_and_follows_the_user(app, page):
    texts = ["One two three four.", "Five six seven, and so on."]
    records = [json.dumps({"id": "<b>*x*</b>", "ask": "Why is it so?", "reply": text}) for text in texts]
    data = gzip.compress("\n".join([records[0], "{broken", records[1]]).encode())
    app.open("chunks", t="gpt2")
    app.choose("Documents", "Uploaded files")
    app.upload("qa.jsonl.gz", data)
    app.press("Use reply")
    app.press("Skip bad records")
    expect(page.locator(".loupe-warning")).to_contain_text("line 2")
    app.go_to("Splits")
    expect(app.editor).to_be_visible()
    app.upload("two.jsonl.gz", gzip.compress(b'{"text": "a"}\n{"text": "b"}'))
    expect(app.editor).to_have_value("a\n\nb")
    expect(page.locator(".status")).to_contain_text("Joined all 2 documents")
    app.click_text("The same on the command line")
    expect(page.get_by_test_id("stCode")).to_have_text("tokenloupe split -t gpt2 splits-text.txt")
    assert app.download("Download splits-text.txt") == b"a\n\nb"
    app.go_to("Chunks")
    app.wait_for_text(len(texts[0]))
    chunks = [json.loads(line) for line in app.download("JSON Lines").splitlines()]
    reference = tokenizers.Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    assert [chunk["ids"] for chunk in chunks] == [reference.encode(text).ids for text in texts]


@pytest.mark.slow
def test_a_large_corpus_is_sampled_for_the_charts_and_downloaded_whole(app, page, tmp_path):
    # Empty documents count towards the sample's 20,000, and cost next to nothing.
    texts = ["ab"] * 100 + [""] * 19_900 + ["cd"] * 50
    (tmp_path / "many.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    app.open("chunks", t="bytes")
    app.choose("Documents", "A path or glob")
    app.fill("File, folder or glob", tmp_path / "*.csv")
    expect(page.locator(".loupe-error")).to_contain_text("No file matches")
    app.fill("File, folder or glob", tmp_path / "*.jsonl")
    expect(page.locator(".loupe-warning")).to_contain_text("only the first 20,000 documents")
    app.press("Download")
    app.press("Cut all documents")
    chunks = [json.loads(line)["text"] for line in app.download("JSON Lines").splitlines()]
    assert chunks == list(filter(None, texts))
    app.close_menu()
    app.click_text("Document lengths, and packing for training")
    expect(page.get_by_text("5 rows: 16.7% padding, 0.0% dropped")).to_be_visible()  # 200 tokens, 48 a row
    expect(page.locator(".js-plotly-plot")).to_have_count(4)


@pytest.mark.slow
def test_a_bad_record_beyond_the_sample_is_skipped_from_the_download(app, page, tmp_path):
    lines = ['{"text": "ab"}', *['{"text": ""}'] * 20_100, "{broken", '{"text": "cd"}']
    (tmp_path / "many.jsonl").write_text("\n".join(lines))
    app.open("chunks", t="bytes")
    app.choose("Documents", "A path or glob")
    app.fill("File, folder or glob", tmp_path / "many.jsonl")
    app.press("Download")
    app.press("Cut all documents")
    app.press("Skip bad records")
    menu = page.get_by_test_id("stPopoverBody")
    expect(menu).to_contain_text("Skipped 1 bad record")
    expect(menu).to_contain_text("--skip-bad")
    assert [json.loads(line)["text"] for line in app.download("JSON Lines").splitlines()] == ["ab", "cd"]


@pytest.mark.slow
def test_plain_text_outlasts_a_reload_but_not_the_next_upload(app, page):
    table = b"title,review\nSome words,More words\n"
    app.open("chunks", t="bytes")
    app.choose("Documents", "Uploaded files")
    app.upload("a.csv", table)
    app.press("Read it as plain text")
    app.wait_for_text(len(table))
    page.reload()
    app.wait_for_text(len(table))
    app.upload("a.csv", b"id,text\n1,Hello\n")
    app.wait_for_text(len("Hello"))


@pytest.mark.slow
def test_each_panel_of_a_fitted_model_has_its_own_download(app, page):
    text = "One two three, and so on. " * 60
    app.open("chunks", t=["gpt2", "bytes"], text=text)
    app.choose("Documents", "The text from Splits")
    app.choose("Or fit a model", "minilm")
    app.press("Download")
    for spec, first_id in (("bytes", ord("O")), ("gpt2", 3198), ("minilm", 101)):
        app.choose("The chunks of", spec)
        app.close_menu()  # the choice must outlast the menu
        app.settle()
        ids = [json.loads(line)["ids"] for line in app.download("JSON Lines").splitlines()]
        assert ids[0][0] == first_id
        sizes = list(map(len, ids))
        card = page.locator(".loupe-findings .loupe-card", has_text=f"{spec}: {len(sizes)} chunks")
        expect(card).to_contain_text(f"{min(sizes)} to {max(sizes)} tokens")
