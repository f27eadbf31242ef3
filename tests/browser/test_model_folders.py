import shutil

import pytest
from playwright.sync_api import expect

from tokenloupe.loading.catalog import BUILTIN_FOLDER


@pytest.mark.slow
def test_a_folders_tokenizers_are_buttons(app, page, tmp_path):
    for folder, file in [("tokenizer", "bytes.model"), ("tokenizer_2", "sample-unigram.model")]:
        (tmp_path / folder).mkdir()
        shutil.copy(BUILTIN_FOLDER / file, tmp_path / folder / "tokenizer.model")
    app.open(t=["gpt2", str(tmp_path)])
    page.get_by_role("button", name="tokenizer_2", exact=True).click()
    expect(page.locator(".loupe-legend").last).to_contain_text("unigram on sentencepiece")
    expect(page.get_by_text("Which do you mean?")).to_have_count(0)


@pytest.mark.slow
def test_the_export_page_names_an_end_of_turn_separator_before_the_run(app, page):
    app.open("export", t="smollm2")
    expect(page.locator(".loupe-warning")).to_contain_text("<|endoftext|>: give “EOS id: 0”")
