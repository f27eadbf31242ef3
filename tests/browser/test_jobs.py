"""Three whole jobs, from page to page as a new user does them. Each step ends on something seen."""

import io
import json
import re
import shlex
import zipfile

import numpy as np
import pytest
import sentencepiece
import tokenizers
from huggingface_hub import hf_hub_download
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas

from tokenloupe.workspace.paths import SAMPLE_FOLDER

MINILM, T5 = "sentence-transformers/all-MiniLM-L6-v2", "google-t5/t5-small"


@pytest.mark.slow
def test_pretraining_from_a_corpus_to_megatron_shards(app, page, cli, tmp_path, home, monkeypatch):
    records = [
        {"text": line, "language": language}
        for language in ("eng_Latn", "rus_Cyrl", "zho_Hans")
        for line in (SAMPLE_FOLDER / "languages" / f"{language}.txt").read_text().splitlines()
    ]
    app.visit("compare", t=["gpt2", "t5", "bert"])
    app.choose("Documents", "Uploaded files")
    app.upload("corpus.jsonl", "".join(f"{json.dumps(record)}\n" for record in records).encode())
    expect(page.get_by_text("1 file in use: corpus.jsonl")).to_be_visible()

    app.choose("Group by field", "language")
    app.tab("By group")
    app.click_text("As a table")
    expect(page.locator(".scores tr", has_text="zho_Hans").locator("td").nth(1)).to_contain_text("lost")

    app.go_to("Train")
    expect(page.get_by_text("1 file in use: corpus.jsonl")).to_be_visible()
    app.fill("Name", "mine")
    app.press("Train")
    expect(page.locator(".loupe-scores td:first-child")).to_have_text(["● mine", "● gpt2", "● t5", "● bert"])
    trained = zipfile.ZipFile(io.BytesIO(app.download("Download zip"))).read("tokenizer.json").decode()

    app.press("See it on Splits")
    expect(page.locator(".card")).to_contain_text(["gpt2", "t5", "bert", "mine"])

    app.go_to("Export")
    app.choose("Format", "megatron")
    app.press("Start export")
    expect(page.get_by_text(re.compile(r"corpus.jsonl \(.*\) to megatron with mine"))).to_be_visible()
    expect(page.get_by_role("button", name="Open in Shards")).to_be_visible()

    shards = zipfile.ZipFile(io.BytesIO(app.download("Download zip")))
    [name] = [name for name in shards.namelist() if name.endswith(".bin")]
    text = tokenizers.Tokenizer.from_str(trained).decode(np.frombuffer(shards.read(name), "<u2").tolist())
    assert text == "".join(record["text"] for record in records)
    app.click_text("The same on the command line")
    command = shlex.split(page.locator("code", has_text="tokenloupe export").inner_text())
    monkeypatch.setenv("TOKENLOUPE_HOME", str(home))
    monkeypatch.chdir(tmp_path)
    assert cli(*command[1:]).status == 0
    assert next(tmp_path.glob("shards/*.bin")).read_bytes() == shards.read(name)

    app.press("Open in Shards")
    expect(page.get_by_text("Verified: no problem found")).to_be_visible()
    app.fill(f"Document, 0 to {len(records) - 1}", 41)
    expect(page.get_by_text("corpus.jsonl, line 42")).to_be_visible()
    expect(page.locator(".line").first).to_contain_text(records[41]["text"][:20])


@pytest.mark.slow
def test_retrieval_from_a_pdf_to_chunks_that_fit_minilm(app, page, cli):
    canvas = Canvas(pdf := io.BytesIO())
    for _ in range(3):
        lines = canvas.beginText(40, 800)
        lines.textLines((SAMPLE_FOLDER / "languages" / "eng_Latn.txt").read_text())
        canvas.drawText(lines)
        canvas.showPage()
    canvas.save()
    app.visit("chunks", t=["gpt2", "t5"])
    expect(page.locator("[data-tag='1']")).to_have_count(2)

    app.choose("Documents", "Uploaded files")
    app.upload("manual.pdf", pdf.getvalue())
    expect(page.get_by_text("1 file in use: manual.pdf")).to_be_visible()
    app.choose("Or fit a model", "minilm")
    expect(page.locator(".loupe-findings > *").first).to_contain_text("minilm")
    expect(page.get_by_text("reads 256 tokens")).to_be_visible()

    app.go_to("Splits")
    app.pick("Chat")
    expect(page.get_by_text("No chat template: gpt2, t5.")).to_be_visible()

    app.upload("hi.json", b'[{"role": "user", "content": "Hi"}]')
    expect(app.counts).to_have_text(["31"])
    app.go_to("Chunks")
    expect(page.locator(".loupe-findings > *").first).to_contain_text("minilm")
    chunks = [json.loads(line) for line in app.download("JSON Lines").splitlines()]
    command = shlex.split(page.get_by_test_id("stPopoverBody").locator("pre").text_content())
    assert chunks == [json.loads(line) for line in cli(*command[1:]).out.splitlines()]
    reference = tokenizers.Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    reference.no_truncation()
    reference.no_padding()
    assert 200 < max(len(reference.encode(chunk["text"])) for chunk in chunks) <= 256
    assert all(chunk["source"].endswith("manual.pdf") for chunk in chunks)


@pytest.mark.slow
def test_debugging_from_t5s_two_files_to_a_command_for_ci(app, page, cli, home, monkeypatch):
    files = [hf_hub_download(T5, name) for name in ("spiece.model", "tokenizer.json")]
    app.visit("agreement", t="t5")
    app.click_text("Upload a tokenizer")
    page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(files)
    app.press("Add tokenizer")
    expect(page.locator(".agreement-verdict")).to_contain_text("spiece-model and tokenizer-json differ on 2 of 21")
    expect(page.locator(".agreement-heading").first).to_contain_text("'-------'")
    expect(page.locator(".view[data-mode=aligned]")).to_have_count(2)

    command = shlex.split(page.locator(".st-key-agreement-command code").inner_text())
    monkeypatch.setenv("TOKENLOUPE_HOME", str(home))
    done = cli(*command[1:], "--json")
    assert (done.status, done.json) == (1, json.loads(app.download("Download JSON")))
    app.press("Open on Splits")
    expect(app.editor).to_have_value("-------")
    expect(page.locator(".card")).to_contain_text(["spiece-model", "same count"])

    assert [split["ids"] for split in json.loads(app.download("JSON"))] == [
        sentencepiece.SentencePieceProcessor(files[0]).encode("-------"),
        tokenizers.Tokenizer.from_file(files[1]).encode("-------").ids[:-1],
    ]
