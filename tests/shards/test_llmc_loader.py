import pytest

from tokenloupe import export
from tokenloupe.shards.formats.llmc import loader_warnings


def test_an_export_warns_of_what_llmc_rejects(corpus, tmp_path, cli):
    path = corpus[0] / "0.jsonl"
    path.write_bytes(path.read_bytes() * 3)
    tokens = export("sample-bpe", path, tmp_path / "plain", format="llmc")["tokens"]
    command = ("export", "-t", "sample-bpe", str(path), "--format", "llmc", "--out")
    assert "llm.c" not in cli(*command, str(tmp_path / "plain")).err
    assert "reject uint32" in cli(*command, str(tmp_path / "wide"), "--dtype", "uint32").err
    said = cli(*command, str(tmp_path / "runt"), "--max-size", str(1024 + 2 * (tokens - 5))).err
    assert "data_train_000001.bin has only 5 tokens" in said


@pytest.mark.parametrize(
    ("sizes", "warns"), [([4096], True), ([4097], False), ([10**8, 524_288], True), ([10**8, 524_289], False)]
)
def test_a_shard_needs_a_batch_and_one_token(sizes, warns):
    assert bool(loader_warnings("uint16", {str(size): size for size in sizes})) == warns
