import pytest
from playwright.sync_api import expect


def test_the_vectorized_encoder_and_a_list_of_ids(app, page):
    app.visit("agreement", t="gpt2", text="Hello World")
    verdict = page.locator(".agreement-verdict")
    expect(verdict).to_contain_text("gpt2 and the vectorized encoder agree on all")
    app.choose("Against", "Ids, pasted")
    page.get_by_label("Ids", exact=True).fill("tensor([28254, 78, 2159])")
    expect(page.locator(".agreement-ids")).to_contain_text("28254")
    expect(page.locator(".view[data-mode=aligned] .line .cell")).to_have_text(
        ["Hello", " World", "Hell", "o", " World"]
    )
    app.upload("ids.txt", b"15496\n2159\n")
    expect(verdict).to_contain_text("agree on 1 document")


@pytest.mark.slow
def test_the_checklist_leads_to_the_tokens(app, page):
    app.visit("agreement", t=["t5", "google-t5/t5-small"])
    parts = page.locator(".agreement-part")
    expect(parts).to_have_count(6)
    expect(parts.filter(has_text="Vocabulary").first.get_by_role("img", name="passed")).to_be_visible()
    expect(parts.last.get_by_role("img", name="failed")).to_be_visible()
    probes = page.locator(".st-key-agreement-findings-probes")
    expect(probes).to_contain_text("'-------'")
    probes.get_by_text("See the tokens").click()
    expect(probes.locator(".view[data-mode=aligned] .line .cell").filter(has_text="---").first).to_be_visible()
