"""A new option, column, format or kind of storage, each really added."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pyarrow.parquet as pq
import pytest

from tokenloupe import InputError, export
from tokenloupe.chunking.packing import STRATEGIES
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.columns import Column
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.export import run
from tokenloupe.shards.export.encoding import DocumentEncoder
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.formats.parquet import ParquetWriter
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter

SPEC = "sample-bpe"
LABELS = Column("labels", np.int32, -100)


class LaterExport(ExportOptions, frozen=True, kw_only=True):
    flavour: str = "plain"


class LaterReading(ReadOptions, frozen=True, kw_only=True):
    sheets: tuple[str, ...] = ()


@pytest.mark.parametrize("state", ["killed", "whole"])
def test_new_options_count_only_when_set(state, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "stored/version-1/unfinished", tmp_path / "old"))
    for path in Path().glob("*.jsonl"):
        os.utime(path, ns=(0, 0))  # as they were, since git keeps no times
    real, arguments = run.make_tasks, Path("dolma/arguments.txt").read_text().split()

    def resume(read_with, export_with):
        def make_tasks(work, files, reading, options, *rest):
            reading = LaterReading(**msgspec.structs.asdict(reading), **read_with)
            return real(work, files, reading, LaterExport(**msgspec.structs.asdict(options), **export_with), *rest)

        monkeypatch.setattr(run, "make_tasks", make_tasks)
        return cli(*arguments, "--out", f"dolma/{state}")

    assert "export of other" in resume({"sheets": ("a",)}, {}).err
    assert "export of other" in resume({}, {"flavour": "other"}).err
    assert resume({}, {}).status == 0
    shards = [[path.read_bytes() for path in sorted(Path("dolma", each).rglob("*.npy"))] for each in (state, "whole")]
    assert shards[0] == shards[1] != []


def label(document_id, position):
    return int(document_id[1:]) * 1000 + position


@pytest.fixture
def labelled(monkeypatch):
    """Each id gets a label that tells its document and its place there, and Parquet takes them."""
    real = DocumentEncoder.encode

    def encode(self, batch):
        sequences, lost = real(self, batch)
        return [
            replace(sequence, columns={LABELS: label(document.id, np.arange(len(sequence.ids), dtype=np.int32))})
            for document, sequence in zip(batch, sequences, strict=True)
        ], lost

    monkeypatch.setattr(DocumentEncoder, "encode", encode)
    monkeypatch.setattr(DocumentEncoder, "columns", staticmethod(lambda options: (LABELS,)))
    monkeypatch.setitem(FORMATS, "parquet", replace(FORMATS["parquet"], columns=(*FORMATS["parquet"].columns, LABELS)))


@pytest.mark.parametrize(
    "way",
    [
        {"shuffle": True, "validation": 0.2},
        {"max_size": 2200, "oversize": "split"},
        {"sequence_length": 24, "overlap": 5},
        {"sequence_length": 24, "cut": "trim"},
        *({"sequence_length": 24, "pack": strategy} for strategy in STRATEGIES),
    ],
    ids=lambda way: "-".join(map(str, way.values())),
)
def test_a_column_stays_with_its_ids(way, labelled, corpus, tmp_path, tokenizer):
    subject, way = tokenizer(SPEC), {"max_size": 30_000} | way
    manifest = export(subject, corpus[0], tmp_path / "out", format="parquet", **way)
    assert max(shard["bytes"] for shard in manifest["shards"]) <= way["max_size"]
    assert "oversize" not in way or manifest["sequences"] > 120
    found = set()
    for shard in manifest["shards"]:
        for row in pq.read_table(tmp_path / "out" / shard["path"]).to_pylist():
            if "pack" in way:
                assert [each == -100 for each in row["labels"]] == [each == 0 for each in row["segment_ids"]]
            found |= {pair for pair in zip(row["labels"], row["input_ids"], strict=True) if pair[0] != -100}
    rows = [[*subject.encode(text), subject.eos_id][: 24 if "cut" in way else None] for text in corpus[1]]
    assert found == {(label(f"d{n}", place), each) for n, row in enumerate(rows) for place, each in enumerate(row)}


def test_a_column_survives_a_resume_inside_a_document(labelled, corpus, tmp_path, monkeypatch, contents):
    options = {"format": "parquet", "sequence_length": 8, "max_size": 6000}
    export(SPEC, corpus[0], tmp_path / "whole", **options)
    real = ParquetWriter._finish
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ParquetWriter, "_finish", lambda self: 1 / 0 if self.number == 2 else real(self))
        export(SPEC, corpus[0], tmp_path / "out", **options)
    [saved] = tmp_path.glob("out/.partial/*/checkpoint")
    assert msgspec.json.decode(saved.read_bytes())["state"]["tokens_done"] > 0
    export(SPEC, corpus[0], tmp_path / "out", **options)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_format_refuses_a_column_that_it_cannot_hold(labelled, corpus, tmp_path):
    with pytest.raises(InputError, match=r"megatron has no place for labels.*parquet"):
        export(SPEC, corpus[0], tmp_path / "out", format="megatron")
    assert not (tmp_path / "out").exists()


def test_a_format_is_one_row_of_the_table(corpus, tmp_path, monkeypatch):
    class Writer(ShardWriter):
        suffix = ".tok"

        def _finish(self):
            self.write_companion(".count", str(self.tokens).encode())

    class Reader(Shard):
        format = "tok"

    row = ShardFormat("tok", Writer, Reader, lambda path: path.suffix == ".tok", {"uint32": 2**32 - 1}, "")
    monkeypatch.setitem(FORMATS, "tok", row)
    export(SPEC, corpus[0] / "0.jsonl", tmp_path / "out", format="tok")
    shards = Shards(tmp_path / "out")
    assert shards.verify().ok and shards.text(3) == corpus[1][3] + "<|endoftext|>"
    assert (tmp_path / "out/part-0-00000.count").read_text() == str(shards.tokens)
