import json
import shlex

from playwright.sync_api import expect


def test_from_t5s_two_files_to_splits_and_a_command(app, page, cli, tokenizer):
    tokenizer("google-t5/t5-small")  # downloads it, as the server is kept offline
    app.open("agreement", t=["gpt2", "bert"])
    app.press("T5's two files")
    expect(page.locator(".agreement-verdict")).to_contain_text("t5 and google-t5/t5-small differ on 2 of 21")
    expect(page.locator(".agreement-heading").first).to_contain_text("'-------'")
    expect(page.locator(".view[data-mode=aligned]")).to_have_count(2)

    command = shlex.split(page.locator(".st-key-agreement-command code").inner_text())
    done = cli(*command[1:], "--json")
    assert (done.status, done.json) == (1, json.loads(app.download("Download JSON")))

    app.press("Open on Splits")
    expect(app.editor).to_have_value("-------")
    expect(page.locator(".card")).to_contain_text(["t5", "google-t5/t5-small"])


def test_the_vectorized_encoder_and_a_list_of_ids(app, page):
    page.goto(f"{app.url}/agreement?t=gpt2&text=Hello+World")
    verdict = page.locator(".agreement-verdict")
    expect(verdict).to_contain_text("gpt2 and the vectorized encoder agree on all")
    page.get_by_role("combobox", name="Against").click()
    page.get_by_role("option", name="Ids, pasted").click()
    page.get_by_label("Ids", exact=True).fill("tensor([28254, 78, 2159])")
    expect(page.locator(".agreement-ids")).to_contain_text("28254")
    expect(page.locator(".view[data-mode=aligned] .line .cell")).to_have_text(
        ["Hello", " World", "Hell", "o", " World"]
    )
    app.upload("ids.txt", b"15496\n2159\n")
    expect(verdict).to_contain_text("agree on 1 document")
