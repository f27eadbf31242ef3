import gzip
import json
import shutil
from functools import partial

import numpy as np
import psutil
import pytest

from tokenloupe import InputError, export, train
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.verify import verify


@pytest.fixture
def theirs(shared, tmp_path):
    """What dolma itself wrote."""
    for path in (shared / "dolma/expected").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    return tmp_path / "part-0-00000.npy"


def test_another_tools_shard_opens_with_no_options(theirs):
    dataset = Shards(theirs.parent)
    assert (dataset.entries, dataset.tokens, verify(dataset).problems) == (6, 44, [])
    assert dataset.entry(2).origin[2:] == ('e,"q"', "docs.jsonl", 5)
    assert verify(dataset).frequencies[50256] == 6


def replaced(ids, place, value):
    return np.where(np.arange(len(ids)) == place, value, ids).astype(ids.dtype)


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda path, ids: ids.astype("uint32").tofile(path), {"dtype": "uint16"}, "wrong dtype"),
        (lambda path, ids: None, {"dtype": "uint32"}, "wrong dtype"),
        (lambda path, ids: np.save(path, ids), {}, "NumPy header"),
        (lambda path, ids: ids[:30].tofile(path), {}, "truncated"),
        (lambda path, ids: path.write_bytes(ids.tobytes()[:-1]), {}, "truncated"),
        (
            lambda path, ids: path.with_suffix(".csv.gz").write_bytes(gzip.compress(b"0,3,a,b,1\n4,44,a,b,2\n")),
            {},
            "does not add up",
        ),
        (lambda path, ids: path.with_suffix(".csv.gz").write_bytes(b"\x1f\x8b"), {}, "index is damaged"),
        (lambda path, ids: replaced(ids, 4, 60000).tofile(path), {}, "out of range: 1 .* 60000 at offset 4"),
        (lambda path, ids: replaced(ids, 6, 13).tofile(path), {}, "missing EOS: 1 of its 6 .* number 1"),
        (lambda path, ids: replaced(ids, 5, 50256).tofile(path), {}, "doubled EOS"),
        (lambda path, ids: np.pad(ids, (0, 100)).tofile(path), {}, "zero-filled tail of 100"),
    ],
)
def test_damage_is_found_without_a_manifest(theirs, tokenizer, damage, options, message):
    damage(theirs, np.fromfile(theirs, "uint16"))
    with pytest.raises(ValueError, match=message):
        raise ValueError(verify(Shards(theirs, tokenizer=tokenizer("gpt2"), **options)).problems)


@pytest.mark.parametrize("name", FORMATS)
def test_a_changed_byte_and_a_cut_are_found_in_every_format(name, corpus, tmp_path):
    path = tmp_path / "out" / export("sample-bpe", corpus[0], tmp_path / "out", format=name)["shards"][0]["path"]
    data = bytearray(path.read_bytes())
    data[1100] ^= 1
    path.write_bytes(data)
    assert any("hash mismatch" in problem for problem in verify(Shards(path)).problems)
    path.write_bytes(data[:-11])
    (tmp_path / "out/manifest.json").unlink()
    assert any("truncated" in problem for problem in verify(Shards(path)).problems)


def test_a_high_share_of_unknown_tokens(tmp_path, tokenizer):
    (tmp_path / "a.txt").write_text("你好 世界 " * 50)
    assert "does not know" in " ".join(export(tokenizer("t5"), tmp_path / "a.txt", tmp_path / "out")["notes"])
    assert "tokens are unknown" in verify(Shards(tmp_path / "out")).problems[0]


def test_a_name_too_long_for_the_file_system_is_a_clear_error(corpus, tmp_path):
    manifest = export("sample-bpe", corpus[0], tmp_path / "out")
    manifest["shards"][0]["path"] = "9" * 300
    (tmp_path / "out/manifest.json").write_text(json.dumps(manifest))
    for path in (tmp_path / "out", tmp_path / ("9" * 300)):
        with pytest.raises(InputError, match="name too long"):
            Shards(path)
    for run in (partial(export, "sample-bpe"), train):
        with pytest.raises(InputError, match="name too long"):
            run(corpus[0], tmp_path / ("9" * 300))


def test_a_manifest_cannot_reach_outside_its_folder(corpus, tmp_path):
    manifest = export("sample-bpe", corpus[0], tmp_path / "out")
    manifest["shards"][0]["path"] = "../corpus/0.jsonl"
    (tmp_path / "out/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="outside that folder"):
        Shards(tmp_path / "out")


@pytest.mark.parametrize("name", ["dolma", "parquet"])
def test_open_shards_hold_no_file_open(name, corpus, tmp_path):
    export("sample-bpe", corpus[0], tmp_path / "out", format=name, max_size=2000)
    before = psutil.Process().num_fds()
    dataset = Shards(tmp_path / "out")
    assert len(dataset.shards) > 5 and not verify(dataset).problems and psutil.Process().num_fds() <= before


def test_a_huge_shard_is_mapped_and_not_read(tmp_path, tokenizer):
    with (tmp_path / "train.bin").open("wb") as stream:
        stream.seek(10**10 - 4)  # sparse
        stream.write(np.array([15496, 995], "uint16").tobytes())
    dataset = Shards(tmp_path, tokenizer=tokenizer("gpt2"))
    assert (dataset.tokens, dataset.entries) == (5 * 10**9, None)
    assert dataset.at(5 * 10**9 - 2).ids.tolist() == [15496, 995]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("dolma", {"add_bos": True}),  # GPT-2's BOS is its EOS
        ("llmc", {}),
        ("llmc", {"add_special": True}),
        ("llmc", {"add_eos": False}),
        ("llmc", {"sequence_length": 16, "cut": "trim"}),
    ],
)
def test_our_own_exports_pass_and_keep_their_documents(name, options, corpus, tmp_path, tokenizer):
    gpt2 = tokenizer("gpt2")
    manifest = export(gpt2, corpus[0], tmp_path / "out", format=name, max_size=1500, **options)
    dataset, margin = Shards(tmp_path / "out"), len(manifest["before"] + manifest["after"])
    lengths = [min(len(gpt2.encode(text)) + margin, options.get("sequence_length", 1000)) for text in corpus[1]]
    assert (verify(dataset).problems, dataset.entries, dataset.lengths().tolist()) == ([], 120, lengths)
    assert [dataset.at(end - 1).entry for end in np.cumsum(lengths).tolist()] == list(range(120))


def test_packed_llmc_rows_never_run_across_shards(corpus, tmp_path):
    options = {"format": "llmc", "max_size": 1500, "sequence_length": 32, "pack": "concatenate"}
    export("sample-bpe", corpus[0], tmp_path / "out", **options)
    assert Shards(tmp_path / "out").lengths().max() == 32


@pytest.mark.parametrize("name", ["dolma", "megatron", "datatrove"])
def test_a_tokenizer_of_bytes_does_not_override_a_stated_dtype(name, corpus, tmp_path, tokenizer):
    manifest = export("bytes", corpus[0], tmp_path / "out", format=name, eos_id=10)
    (tmp_path / "out/manifest.json").unlink()
    dataset = Shards(tmp_path / "out", tokenizer=tokenizer("bytes"))
    assert (dataset.tokens, verify(dataset).problems) == (manifest["tokens"], [])


def test_a_manifest_with_its_keys_in_another_order_is_still_ours(corpus, tmp_path):
    manifest = export("sample-bpe", corpus[0], tmp_path / "out")
    (tmp_path / "out/manifest.json").write_text(json.dumps(manifest, sort_keys=True))
    assert verify(Shards(tmp_path / "out")).not_checked == []
