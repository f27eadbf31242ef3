"""Loss masks on the Shards page."""

import datasets
from playwright.sync_api import expect


def test_shards_shades_labels_and_leads_to_a_faulty_row(app, page, tokenizer, tmp_path):
    gpt2 = tokenizer("gpt2")
    prompt, reply = gpt2.encode("Which way is north?"), [*gpt2.encode(" Uphill"), gpt2.eos_id]
    sound = {"input_ids": prompt + reply, "labels": [-100] * len(prompt) + reply}
    rows = [sound, sound, sound | {"labels": [-100] * len(prompt + reply)}]
    datasets.Dataset.from_list(rows).to_parquet(tmp_path / "train.parquet")
    app.visit("shards", t="gpt2")
    app.choose("Shards", "A path")
    app.fill("Shard or folder", tmp_path)

    trained, untrained = page.locator(".line .trained"), page.locator(".line .untrained")
    expect(trained).to_have_count(len(reply))
    assert "".join(untrained.all_text_contents()) == "Which way is north?"
    expect(trained.first).to_have_css("border-bottom-style", "solid")
    expect(untrained.first).to_have_css("border-bottom-style", "none")
    untrained.first.hover()
    expect(page.locator(".tip")).to_contain_text("not trained")
    expect(page.locator(".loupe-facts")).to_contain_text(f"{2 * len(reply) / (3 * len(prompt + reply)):.1%}")
    expect(page.get_by_text("train.parquet: all masked, in row 2.")).to_be_visible()

    app.choose("Go to a problem", "all masked")
    expect(page.get_by_label("Document, 0 to 2")).to_have_value("2")
    expect(page.locator(".legend .trained")).to_have_text("0 trained")
    expect(trained).to_have_count(0)
