"""The estimate against the export that it describes."""

import gzip
import json
import random

import numpy as np
import pytest

from sweeps import slow_except
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.export.corpus_profile import take_sample
from tokenloupe.shards.export.estimate import estimate
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.run import run_export
from tokenloupe.workspace.paths import SAMPLE_FOLDER


def both(tokenizer, path, out, options):
    files, options = find_inputs([path]), ExportOptions(**options)
    expected = estimate(tokenizer, take_sample(files, ReadOptions()), options)
    manifest = run_export(tokenizer, files, out, ReadOptions(), options)
    first = np.concatenate([sequence.ids for sequence in expected.first])
    assert Shards(out / "train" if options.validation else out).read(0, len(first)).tolist() == first.tolist()
    return expected, manifest


@pytest.mark.parametrize(
    "options",
    [
        {"max_size": 30_000},
        {"format": "llmc", "max_size": 9_000},
        {"validation": 0.3, "shuffle": True, "max_tokens": 30_000},
        {"format": "megatron", "sequence_length": 512, "pack": "best-fit", "max_size": 20_000},
    ],
)
def test_a_small_export_is_counted_exactly(tokenizer, tmp_path, options):
    expected, manifest = both(tokenizer("sample-bpe"), SAMPLE_FOLDER / "languages", tmp_path, options)
    assert expected[:4] == (True, manifest.documents, manifest.tokens, len(manifest.shards))


@pytest.mark.parametrize("options", slow_except([{}, {"sequence_length": 256, "overlap": 64, "pack": "pad"}], {}))
def test_a_large_export_is_estimated_within_a_tenth(tokenizer, tmp_path, monkeypatch, options):
    monkeypatch.setattr("tokenloupe.shards.export.corpus_profile._READ_CHARACTERS", 500_000)
    rng, lines = random.Random(0), (SAMPLE_FOLDER / "prose.md").read_text().splitlines()
    data = "".join(json.dumps({"text": " ".join(rng.choices(lines, k=rng.randint(5, 30)))}) + "\n" for _ in range(2500))
    (corpus := tmp_path / "in").mkdir()
    (corpus / "a.jsonl").write_text(data)
    (corpus / "b.jsonl.gz").write_bytes(gzip.compress(data.encode(), 1))
    expected, manifest = both(tokenizer("bytes"), corpus, tmp_path / "out", {"eos_id": 1, **options})
    on_disk = sum(path.stat().st_size for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert not expected.exact
    assert expected[1:5] == pytest.approx((manifest.documents, manifest.tokens, 2, on_disk), rel=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"max_tokens": 1000, "sequence_length": 300, "pack": "concatenate"},
        {"max_tokens": 100},
        {"max_documents": 1, "validation": 0.01},
        {"max_size": 1020, "oversize": "skip"},
        {"sequence_length": 700, "pack": "pad", "max_size": 2700},
    ],
)
def test_an_estimate_is_one_that_an_export_could_have(tokenizer, tmp_path, monkeypatch, options):
    monkeypatch.setattr("tokenloupe.shards.export.corpus_profile.SAMPLE_CHARACTERS", 5000)
    texts = ["word " * (10 if number % 2 else 250) for number in range(1, 41)]
    (path := tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    expected, manifest = both(tokenizer("bytes"), path, tmp_path / "out", {"eos_id": 1, **options})
    assert not expected.exact and 0 < expected.tokens <= options.get("max_tokens", 10**6)
    assert expected.tokens % options.get("sequence_length", 1) == 0 and expected.documents > 0
    assert expected.shards == len(manifest.shards)
