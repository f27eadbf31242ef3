"""An export that a long document ends far below --max-tokens says so."""

import pytest

from tokenloupe import export


@pytest.fixture
def inputs(tmp_path):
    """With its EOS, a document of each has 10 and 500 tokens."""
    (tmp_path / "short.txt").write_text(" cat" * 9)
    (tmp_path / "long.txt").write_text(" dog" * 499)
    return [tmp_path / "short.txt", tmp_path / "long.txt"]


def shortfalls(manifest):
    return [note for note in manifest["notes"] if "stopped at" in note]


@pytest.mark.parametrize("options", [{}, {"weight": [1, 1]}])
def test_a_shortfall_names_the_document_that_did_not_fit(inputs, tmp_path, options):
    manifest = export("gpt2", inputs, tmp_path / "out", max_tokens=400, **options)
    (note,) = shortfalls(manifest)
    assert manifest["tokens"] == 10
    assert "at 10 tokens" in note and "allows it 400" in note and "500 tokens" in note and "long.txt" in note


@pytest.mark.parametrize(
    ("options", "tokens"),
    [({"max_tokens": 11}, 10), ({"max_tokens": 5000}, 510), ({"max_tokens": 400, "max_documents": 1}, 10)],
)
def test_no_shortfall_near_the_cap_or_when_something_else_ends_the_export(inputs, tmp_path, options, tokens):
    manifest = export("gpt2", inputs, tmp_path / "out", **options)
    assert manifest["tokens"] == tokens and not shortfalls(manifest)
