"""An export says when its total of tokens includes padding."""

import pytest


@pytest.mark.parametrize(
    ("options", "total"), [([], "5 tokens as"), (["--sequence-length", "8", "--pack", "pad"], "16 tokens (padding")]
)
def test_the_summary_mentions_padding(cli, tmp_path, options, total):
    (source := tmp_path / "lines.txt").write_text("High water\nLow\n")
    result = cli("export", "-t", "gpt2", source, "--per", "line", *options, "--out", tmp_path / "out")
    assert f"2 documents and {total}" in " ".join((result.out + result.err).split())
