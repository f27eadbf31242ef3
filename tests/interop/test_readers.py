"""Our shards in the readers that trainers use, and their shards in ours. Run by `make test-interop`."""

import json
import struct
from itertools import accumulate, chain, pairwise

import grain
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers
import torch
from datatrove.data import Document
from datatrove.pipeline.tokens.tokenizer import DocumentTokenizer
from datatrove.utils.dataset import DatatroveFileDataset
from megatron.core.datasets.indexed_dataset import IndexedDataset, IndexedDatasetBuilder
from olmo_core.data import NumpyFSLDataset
from olmo_core.data.utils import iter_document_indices, write_array_to_disk

from tokenloupe import export
from tokenloupe.shards.export.summary import loading_code
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.manifest import read_manifest
from tokenloupe.workspace.paths import SAMPLE_FOLDER

TEXTS = [line for line in (SAMPLE_FOLDER / "prose.md").read_text().splitlines() if line.strip()] + ["日本語 🙂"]


@pytest.fixture(scope="module", params=["uint16", "uint32"])
def words(request, tmp_path_factory):
    """A tokenizer whose ids are of this width, and the documents as its own library encodes them."""
    first = 300 if request.param == "uint16" else 70_000
    vocabulary = [f"<{number}>" for number in range(first)] + sorted({word for text in TEXTS for word in text.split()})
    library = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: i for i, w in enumerate(vocabulary)}, "<0>"))
    library.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    library.add_special_tokens(["<eos>"])

    class Words:
        dtype, eos = np.dtype(request.param), library.token_to_id("<eos>")
        path = tmp_path_factory.mktemp("words") / "tokenizer.json"
        rows = tuple(library.encode(f"{text} <eos>").ids for text in TEXTS)
        ids = tuple(chain.from_iterable(rows))

    library.save(str(Words.path))
    return Words


@pytest.fixture
def shards(words, tmp_path):
    """Exports the documents, and gives the shards' paths."""
    # OLMo-core's index reader is the one that awkward ids break.
    lines = [json.dumps({"id": f'{number},"a"\nb', "text": text}) + "\n" for number, text in enumerate(TEXTS)]
    (tmp_path / "in.jsonl").write_text("".join(lines))

    def run(name, **options):
        manifest = export(words.path, tmp_path / "in.jsonl", tmp_path / "out", format=name, eos_id=words.eos, **options)
        return [tmp_path / "out" / shard["path"] for shard in manifest["shards"]]

    return run


def test_olmo_core_reads_dolma(words, shards):
    paths = shards("dolma", max_size=len(words.ids) * words.dtype.itemsize // 2)
    facts = {"pad_token_id": 0, "eos_token_id": words.eos, "vocab_size": words.eos + 1, "dtype": words.dtype.type}
    documents = []
    for path in paths:
        size = path.stat().st_size // words.dtype.itemsize
        ids = NumpyFSLDataset(path, sequence_length=size, **facts)[0]["input_ids"].tolist()
        documents += [ids[start:end] for start, end in iter_document_indices(path, use_array_if_local=False)]
    assert len(paths) > 1 and tuple(documents) == words.rows


@pytest.mark.parametrize("length", [None, 7])
def test_megatron_core_reads_megatron(length, words, shards):
    documents = []
    for path in shards("megatron", sequence_length=length):
        dataset = IndexedDataset(str(path.with_suffix("")))
        assert dataset.sequence_lengths.max() == (length or max(map(len, words.rows)))
        documents += [np.concatenate(dataset[start:end]).tolist() for start, end in pairwise(dataset.document_indices)]
    assert tuple(documents) == words.rows


def test_datatrove_reads_datatrove(words, shards):
    [path] = shards("datatrove")
    length = len(words.ids) - 1
    sample = DatatroveFileDataset(str(path), length, token_size=words.dtype.itemsize, return_positions=True)[0]
    assert tuple(sample["input_ids"].tolist()) == words.ids
    assert sample["positions"].tolist() == [place for row in words.rows for place in range(len(row))]


def test_numpy_reads_llmc_as_its_loaders_do(words, shards):
    ids, paths = [], shards("llmc", max_size=1024 + 400)
    for path in paths:
        magic, version, count, *rest = np.fromfile(path, "<i4", 256).tolist()
        assert (magic, version) == {2: (20240520, 1), 4: (20240801, 7)}[words.dtype.itemsize] and not any(rest)
        ids += (own := np.fromfile(path, words.dtype, offset=1024).tolist())
        assert len(own) == count
    assert len(paths) > 1 and ids == [words.eos, *words.ids[:-1]]


@pytest.mark.parametrize("words", ["uint16"], indirect=True)
def test_numpy_reads_nanogpt(words, shards):
    held_out, train = paths = shards("nanogpt", validation=0.3)
    assert (held_out.name, train.name) == ("val.bin", "train.bin")
    ids = np.concatenate([np.memmap(path, np.uint16, "r") for path in paths])
    rows = np.split(ids, np.flatnonzero(ids == words.eos)[:-1] + 1)
    assert sorted(row.tolist() for row in rows) == sorted(words.rows)


def test_grain_reads_parquet(words, shards):
    [path] = shards("parquet")
    assert tuple(list(row["input_ids"]) for row in grain.experimental.ParquetIterDataset(str(path))) == words.rows


@pytest.mark.parametrize("name", FORMATS)
def test_the_loading_code_runs(name, words, shards, tmp_path):
    if name == "nanogpt" and words.dtype == "uint32":
        with pytest.raises(ValueError, match="no larger type"):
            shards(name)
        return
    shards(name)
    exec(loading_code(read_manifest(tmp_path / "out"), str(tmp_path / "out")), scope := {})
    ids, expected = np.asarray(scope["ids"]).tolist(), [words.eos] * (name == "llmc") + list(words.ids)
    assert ids and ids == expected[: len(ids)]


def by_megatron(words, folder):
    builder = IndexedDatasetBuilder(str(folder / "a.bin"), np.uint16 if words.dtype == "uint16" else np.int32)
    for row in words.rows:
        builder.add_document(torch.tensor(row), [len(row)])
    builder.finalize(str(folder / "a.idx"))


def by_datatrove(words, folder):
    step = DocumentTokenizer(str(folder), str(words.path), eos_token="<eos>", shuffle_documents=False)
    step.run(Document(text, str(number)) for number, text in enumerate(TEXTS))


def by_olmo_core(words, folder):
    write_array_to_disk(np.array(words.ids, words.dtype), folder / "a.npy")


def by_pyarrow(words, folder):
    pq.write_table(pa.table({"tokens": list(words.rows)}), folder / "a.parquet", row_group_size=5)


def by_the_llmc_layout(words, folder):
    header = struct.pack("<3i1012x", *{2: (20240520, 1), 4: (20240801, 7)}[words.dtype.itemsize], len(words.ids))
    (folder / "a.bin").write_bytes(header + np.array([words.eos, *words.ids[:-1]], words.dtype).tobytes())


@pytest.mark.parametrize("write", [by_megatron, by_datatrove, by_olmo_core, by_pyarrow, by_the_llmc_layout])
def test_we_read_and_verify_theirs(write, words, cli, tmp_path):
    write(words, tmp_path)
    command = ("shards", tmp_path, "-t", words.path, "--eos-id", words.eos, "--verify", "--document", 3, "--json")
    found = cli(*command)
    assert (found.status, found.json["problems"]) == (0, [])
    assert (found.json["documents"], found.json["tokens"]) == (len(TEXTS), len(words.ids))
    assert found.json["offset"] == list(accumulate(map(len, words.rows)))[2]
    assert [i for i in found.json["ids"] if i != words.eos] == words.rows[3][:-1]

    path = tmp_path / found.json["shards"][0]["path"]
    path.write_bytes(path.read_bytes()[:-3])
    assert cli(*command).status in (1, 2)
