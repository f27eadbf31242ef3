"""Whatever an export did to the documents, each comes back whole."""

import json
import random

import numpy as np
import pytest

from tokenloupe import InputError, export
from tokenloupe.chunking.packing import STRATEGIES
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.formats import FORMATS

SPEC = "sample-bpe"
WAYS = [
    {},
    {"sequence_length": 24},
    {"sequence_length": 24, "overlap": 7, "validation": 0.3, "shuffle": True},
    {"sequence_length": 24, "cut": "trim"},
    {"sequence_length": 24, "cut": "trim", "pack": "best-fit"},
    {"sequence_length": 24, "overlap": 5, "pack": "first-fit"},
    {"sequence_length": 5, "pack": "concatenate", "bos_id": 1},
    *({"sequence_length": 24, "pack": strategy} for strategy in STRATEGIES),
]


def expected_ids(subject, manifest, text):
    ids = [*manifest["before"], *subject.encode(text), *manifest["after"]]
    return ids[: manifest["options"]["sequence_length"]] if manifest["options"]["cut"] == "trim" else ids


def write(tmp_path, texts):
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return tmp_path / "in.jsonl"


@pytest.mark.parametrize(
    ("name", "way"),
    [(name, way) for name in FORMATS for way in (WAYS if name in ("dolma", "llmc", "parquet") else WAYS[:6:2])]
    + [("megatron", WAYS[5])],
    ids=lambda each: each if isinstance(each, str) else "-".join(map(str, each.values())),
)
def test_documents_come_back_whole(name, way, corpus, tmp_path, tokenizer):
    subject, size = tokenizer(SPEC), {"nanogpt": None, "parquet": 20_000}.get(name, 3500)
    manifest = export(subject, corpus[0], tmp_path / "out", format=name, max_size=size, **way)
    shards = Shards(tmp_path / "out", tokenizer=subject)
    found = {shards.origin(number).id: ids.tolist() for number, ids in enumerate(shards)}
    assert len(shards) == 120
    assert found == {f"d{n}": expected_ids(subject, manifest, text) for n, text in enumerate(corpus[1])}
    assert shards[77].tolist() == list(found.values())[77]


@pytest.mark.slow
@pytest.mark.parametrize("way", [{}, {"sequence_length": 40, "overlap": 30}, {"format": "llmc", "max_size": 1060}])
def test_documents_larger_than_a_shard_also_from_one_shard(way, corpus, tmp_path, tokenizer):
    subject, texts, out = tokenizer(SPEC), corpus[1][:4], tmp_path / "out"
    manifest = export(subject, write(tmp_path, texts), out, **{"max_size": 70, "oversize": "split"} | way)
    expected = [expected_ids(subject, manifest, text) for text in texts]
    assert [ids.tolist() for ids in Shards(out)] == expected
    assert [ids.tolist() for shard in manifest["shards"] for ids in Shards(out / shard["path"])] == expected


def test_it_acts_as_a_sequence(corpus, tmp_path, cli):
    export(SPEC, corpus[0], tmp_path / "out", validation=0.2)
    shards, held_out = Shards(tmp_path / "out"), Shards(tmp_path / "out/val")
    rows = [ids.tolist() for ids in shards]
    assert len(held_out) + len(Shards(tmp_path / "out/train")) == len(rows) == 120
    assert (shards[-1].tolist(), shards[np.uint8(3)].tolist(), shards[0].dtype) == (rows[-1], rows[3], np.int64)
    for part in (slice(2, 9, 3), slice(None, None, -7), slice(500, None)):
        assert [ids.tolist() for ids in shards[part]] == rows[part]
    for number in (120, -121):
        with pytest.raises(IndexError, match="holds 120 documents"):
            shards[number]
    with pytest.raises(TypeError):
        shards["3"]
    assert shards.text(-2) == corpus[1][int(shards.origin(-2).id[1:])] + "<|endoftext|>"
    assert f"120 documents, {sum(map(len, rows)):,} tokens, 6 shards, dolma uint16" in repr(shards)
    assert shards.table().to_dict("records") == cli("shards", tmp_path / "out", "--json").json["shards"]
    seen = []
    assert shards.verify().ok and shards.verify(lambda *done: seen.append(done)).ok
    assert seen[-1] == ("Verifying", shards.tokens, shards.tokens)


def test_another_tools_long_document_is_not_cut_short(tmp_path):
    ids = np.random.default_rng(0).integers(300, 50_000, 1_200_000, dtype=np.uint16)
    ids[[4, -1]] = 7
    np.save(tmp_path / "a.npy", ids)
    shards = Shards(tmp_path / "a.npy", eos_id=7)
    assert len(shards) == 2 and np.array_equal(shards[1], ids[5:]) and shards.origin(1) is None
    with pytest.raises(InputError, match="no manifest to name its tokenizer"):
        shards.text(0)
    with pytest.raises(InputError, match="no usable index"):
        len(Shards(tmp_path / "a.npy"))
    with pytest.raises(InputError, match="8 never occurs"):
        len(Shards(tmp_path / "a.npy", eos_id=8))


@pytest.mark.parametrize("way", [{"format": "parquet", "add_eos": False}, {"eos_id": 10, "pad_id": 0}])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_text_that_looks_like_padding_is_kept(way, strategy, tmp_path):
    rng = random.Random(0)
    texts = ["a" + "".join(rng.choices("\0\0b", k=rng.randrange(20))) for _ in range(50)]
    export("bytes", write(tmp_path, texts), tmp_path / "out", sequence_length=8, pack=strategy, **way)
    found = [bytes(ids.tolist()).decode().removesuffix("\n") for ids in Shards(tmp_path / "out")]
    assert sorted(found) == sorted(texts)


def test_it_refuses_what_it_cannot_tell(corpus, tmp_path):
    def refusal(name):
        with pytest.raises(InputError, match="cannot be told") as error:
            Shards(tmp_path / name)[0]
        return str(error.value)

    export("bytes", corpus[0], tmp_path / "padded", sequence_length=64, pack="pad", add_eos=False)
    assert "could also be text" in refusal("padded")
    export(SPEC, corpus[0], tmp_path / "bare", format="parquet", sequence_length=64, pack="pad")
    (tmp_path / "bare/manifest.json").unlink()
    assert "rows are packed" in refusal("bare")
    export(SPEC, corpus[0], tmp_path / "damaged")
    (tmp_path / "damaged/part-2-00000.npy").write_bytes(b"\1\0")
    assert "another size" in refusal("damaged")
    (tmp_path / "damaged/part-1-00000.npy").unlink()
    assert "missing" in refusal("damaged")
    export(SPEC, [write(tmp_path, ["one two three four"])] * 2, tmp_path / "twins", sequence_length=2)
    assert "tells 1 apart, and the manifest has 2" in refusal("twins")
