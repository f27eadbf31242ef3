"""`chunk --out` and `--keep-field`, read back by other people's readers."""

import datetime as dt
import json
import math
import os
import random
import signal
import subprocess
import sys
from decimal import Decimal

import datasets
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from tiktoken.model import MODEL_TO_ENCODING

import tokenloupe
from tokenloupe.chunking.output import parquet as parquet_output

CHUNK = ["chunk", "-t", "bytes", "--size", "8"]
POSTS = [
    {"text": "One two three four", "url": "a.org", "meta": {"lang": "en", "tags": ["x"]}},
    {"text": "Één", "meta": {"lang": "nl"}},
]


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def lines(text):
    return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


@pytest.fixture
def posts(tmp_path):
    return save(tmp_path / "posts.jsonl", POSTS)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(parquet_output, "BATCH_BYTES", 1)


def test_each_chunk_has_its_records_fields(cli, posts):
    done = cli(*CHUNK, posts, "--keep-field", "url", "--keep-field", "meta.lang", "--keep-field", "url")
    first, second = {"url": "a.org", "meta.lang": "en"}, {"url": None, "meta.lang": "nl"}
    assert [row["fields"] for row in lines(done.out)] == [first, first, first, second] and not done.err
    assert "fields" not in lines(cli(*CHUNK, posts).out)[0]
    frame = tokenloupe.chunk("bytes", POSTS, size=8, keep_field=["url", "meta.lang"])
    assert frame["fields"].tolist() == [first, first, first, second]


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.parquet"])
def test_a_field_that_no_record_has_is_named_beside_those_that_exist(cli, posts, name):
    parquet.write_table(pa.Table.from_pylist(POSTS), posts.with_suffix(".parquet"))
    said = cli(*CHUNK, posts.with_name(name), "--keep-field", "link", "--keep-field", "url").err
    assert "a value for 'link', so" in said and "'text', 'url', 'meta', 'meta.lang', 'meta.tags'" in said


def test_plain_text_has_no_fields_to_keep():
    [note] = tokenloupe.chunk("bytes", texts="Hello", size=8, keep_field="url").attrs["notes"]
    assert note.startswith("keep_field: no record") and "Only records" in note


ODD = {
    "day": (dt.date(2024, 2, 29), "2024-02-29"),
    "at": (dt.datetime(2024, 2, 29, 1, 2, 3, 4, dt.UTC), "2024-02-29T01:02:03.000004+00:00"),
    "raw": (b"\xff\x00", "/wA="),
    "price": (Decimal("12345678901234567890.10"), "12345678901234567890.10"),
    "scores": ([1.5, math.inf], [1.5, None]),
    "took": (dt.timedelta(seconds=90), "0:01:30"),
}


def test_values_that_json_lacks_are_announced_there_and_unchanged_in_parquet(cli, tmp_path):
    given = {name: value for name, (value, _) in ODD.items()}
    parquet.write_table(pa.Table.from_pylist([{"text": "a", **given}]), tmp_path / "odd.parquet")
    command = [*CHUNK, tmp_path / "odd.parquet", *(f"--keep-field={name}" for name in ODD)]
    done = cli(*command)
    assert lines(done.out)[0]["fields"] == {name: written for name, (_, written) in ODD.items()}
    assert all(f"In the field '{name}'" in done.err for name in ODD)
    assert "field" not in cli(*command, "--out", tmp_path / "out.parquet").err.replace(str(tmp_path), "")
    assert parquet.read_table(tmp_path / "out.parquet")["fields"].to_pylist() == [given]


def test_huge_integers_and_nan_in_json(cli, tmp_path):
    source = save(tmp_path / "in.jsonl", [{"text": "a", "n": 10**30 + 1}, {"text": "b", "n": math.nan}])
    done = cli(*CHUNK, source, "--keep-field", "n")
    assert [row["fields"]["n"] for row in lines(done.out)] == [10**30 + 1, None] and "NaN" in done.err


def test_a_frames_own_values_are_kept(tmp_path):
    moments = pd.to_datetime(["2024-01-01 00:00:00.000000001", None])
    frame = pd.DataFrame({"text": ["a", "b"], "n": pd.array([2**60 + 1, None], "Int64"), "at": moments})
    frame["day"] = pd.to_datetime(["2024-01-02", None])
    for name in ("out.jsonl", "out.parquet"):
        done = tokenloupe.chunk("bytes", frame, size=8, keep_field=["n", "at", "day"], out=tmp_path / name)
        assert done.to_dict("records") == [{"out": str(tmp_path / name), "chunks": 2}]
    first = {"n": 2**60 + 1, "at": "2024-01-01T00:00:00.000000001", "day": "2024-01-02T00:00:00"}
    assert [row["fields"] for row in lines((tmp_path / "out.jsonl").read_text())] == [first, dict.fromkeys(first)]
    stored = first | {"at": json.dumps(first["at"]), "day": dt.datetime(2024, 1, 2)}
    assert parquet.read_table(tmp_path / "out.parquet")["fields"].to_pylist() == [stored, dict.fromkeys(first)]


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst", ".bz2", ".xz"])
def test_a_json_lines_file_holds_what_is_printed(cli, posts, tmp_path, suffix):
    out = tmp_path / "new" / f"out.jsonl{suffix}"
    assert json.loads(cli(*CHUNK, posts, "--out", out, "--json").out) == {"out": str(out), "chunks": 4}
    data = out.read_bytes()
    if suffix == ".xz":
        assert pd.read_json(out, lines=True)["text"].tolist() == [row["text"] for row in lines(cli(*CHUNK, posts).out)]
    else:
        assert pa.input_stream(out).read().decode() == cli(*CHUNK, posts).out
    assert data.startswith(b"{") == (not suffix)


def test_parquet_is_read_by_pyarrow_pandas_and_datasets(cli, posts, tmp_path, small_batches):
    command, out = [*CHUNK, posts, "--keep-field", "url", "--keep-field", "meta.tags"], tmp_path / "out.parquet"
    assert "Wrote 4 chunks" in cli(*command, "--out", out).err
    printed = lines(cli(*command).out)
    assert parquet.read_table(out).to_pylist() == printed and parquet.ParquetFile(out).num_row_groups == 4
    assert pd.read_parquet(out)["ids"].map(list).tolist() == [row["ids"] for row in printed]
    assert datasets.Dataset.from_parquet(str(out), cache_dir=str(tmp_path / "cache")).to_list() == printed


def test_the_columns_for_headings_come_only_when_asked_for(cli, tmp_path):
    command = ["chunk", "-t", "gpt2", "--size", 30, "--text", "# Tides\n\n" + "High water is at six. " * 20]
    cli(*command, "--with-headings", "--out", tmp_path / "out.parquet")
    printed = lines(cli(*command, "--with-headings").out)
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == printed
    assert printed[0].keys() - lines(cli(*command).out)[0].keys() == {"context", "context_shortened", "embed_text"}


def test_no_chunks_make_a_parquet_file_with_columns(cli, tmp_path):
    out = tmp_path / "out.parquet"
    assert cli(*CHUNK, "--text", "", "--keep-field", "url", "--out", out).status == 0
    frame = pd.read_parquet(out)
    assert frame.empty and {"text", "ids", "fields"} <= set(frame)
    assert datasets.Features.from_arrow_schema(parquet.read_schema(out))["text"].dtype == "string"


def stored_in_parquet(values, out):
    """The values as they are read back, and whether the user was told that they are JSON text."""
    records = [{"text": "a", "x": value} for value in values]
    notes = tokenloupe.chunk("bytes", records, size=8, keep_field="x", out=out).attrs["notes"]
    return [row["x"] for row in parquet.read_table(out)["fields"].to_pylist()], "JSON text" in " ".join(notes)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, None, 3], [None, None, 3]),
        ([None], [None]),
        ([1, 2.5], [1.0, 2.5]),
        ([[], [None], ["a"]], [[], [None], ["a"]]),
        ([{"a": 1}, {"b": "c"}], [{"a": 1, "b": None}, {"a": None, "b": "c"}]),
        ([Decimal("100"), Decimal("0.001")], [Decimal("100"), Decimal("0.001")]),
    ],
)
def test_a_type_that_widens_late(tmp_path, small_batches, values, expected):
    assert stored_in_parquet(values, tmp_path / "out.parquet") == (expected, False)


@pytest.mark.parametrize(
    "values", [[1, "1"], [1.5, True], [2**53 + 1, 0.5], [2**64], [{}], [[1], 1], [{str(n): n} for n in range(201)]]
)
def test_values_without_a_common_type_become_json_text(tmp_path, small_batches, values):
    stored, told = stored_in_parquet(values, tmp_path / "out.parquet")
    assert told and repr(list(map(json.loads, stored))) == repr(values)


def test_any_json_values_come_back_from_parquet(tmp_path, small_batches):
    draw = random.Random(16)

    def value(scalars, depth):
        if depth and draw.random() < 0.9:
            inner = [value(scalars, depth - 1) for _ in range(draw.randrange(3))]
            return inner if depth % 2 else {draw.choice("ab"): each for each in inner}
        return draw.choice(scalars) if not depth else None

    def without_nulls(each):
        if isinstance(each, dict):
            return {key: without_nulls(inner) for key, inner in each.items() if inner is not None}
        if isinstance(each, list):
            return list(map(without_nulls, each))
        return repr(each) if isinstance(each, bool) else each

    outcomes = set()
    for _ in range(60):
        scalars, depth = draw.sample([None, True, 1, 0.5, -(2**63), 2**70, "é", ""], 2), draw.randrange(4)
        values = [value(scalars, depth) for _ in range(4)]
        stored, as_json = stored_in_parquet(values, tmp_path / "out.parquet")
        assert without_nulls([each and json.loads(each) for each in stored] if as_json else stored) == without_nulls(
            values
        )
        outcomes.add(as_json)
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.parquet"])
def test_an_error_leaves_the_earlier_file(cli, tmp_path, name):
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n{bad\n')
    (tmp_path / name).write_text("earlier")
    done = cli(*CHUNK, tmp_path / "in.jsonl", "--out", tmp_path / name)
    assert done.status == 2 and "Nothing was written" in done.err
    assert (tmp_path / name).read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_the_earlier_file(tmp_path, name):
    (out := tmp_path / "out.jsonl").write_text("earlier")
    command = [sys.executable, "-m", "tokenloupe", "chunk", "-t", "bytes", "--size", "9999", "-", "--out", out]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write((json.dumps({"text": "word " * 1000}) + "\n").encode() * 800)  # returns once it is read
        process.stdin.flush()
        assert len(list(tmp_path.iterdir())) == 2
        process.send_signal(getattr(signal, name))
    assert process.returncode != 0 and out.read_text() == "earlier"
    assert name == "SIGKILL" or list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.parquet"])
@pytest.mark.parametrize("pattern", ["", "**"])
def test_an_output_in_the_input_folder_is_never_read(cli, posts, tmp_path, name, pattern):
    command = [*CHUNK, tmp_path / pattern, "--keep-field", "meta", "--out", tmp_path / name]
    assert "Wrote 4 chunks" in cli(*command).err
    first = (tmp_path / name).read_bytes()
    assert "chunks of an earlier run" in cli(*command).err
    assert (tmp_path / name).read_bytes() == first


def test_an_input_is_never_overwritten(cli, posts, tmp_path):
    (link := tmp_path / "elsewhere" / "link.jsonl").parent.mkdir()
    link.symlink_to(posts)
    chunks = save(tmp_path / "chunks.jsonl", lines(cli(*CHUNK, posts).out))
    embedded = save(tmp_path / "embedded.jsonl", [row | {"vector": [0.5]} for row in lines(chunks.read_text())])
    for given, out in [(posts, posts), (tmp_path, posts), (posts, link), (chunks, chunks), (tmp_path, embedded)]:
        before = out.read_bytes()
        done = cli(*CHUNK, given, "--out", out)
        assert done.status == 2 and "one of the inputs" in done.err and out.read_bytes() == before


def test_a_file_on_standard_input_is_never_overwritten(posts):
    with posts.open() as stream:
        command = [sys.executable, "-m", "tokenloupe", *CHUNK, "-", "--out", posts]
        assert subprocess.run(command, stdin=stream, check=False).returncode == 2
    assert lines(posts.read_text()) == POSTS


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("out.csv", "ends in .parquet"), ("folder.jsonl", "is a folder"), ("posts.jsonl/a.jsonl", "cannot be written")],
)
def test_an_output_that_cannot_work_is_refused(cli, posts, tmp_path, name, complaint):
    (tmp_path / "folder.jsonl").mkdir()
    done = cli(*CHUNK, posts, "--out", tmp_path / name)
    assert done.status == 2 and complaint in done.err


@pytest.mark.parametrize("model", [name for name in MODEL_TO_ENCODING if name.startswith("text-embedding")])
def test_fit_knows_openais_embedding_models(cli, model):
    rows = lines(cli("chunk", "--fit", model, "--text", " word" * 8200).out)
    assert [len(row["ids"]) for row in rows] == [8191, 9]
    assert rows[1]["ids"] == tokenloupe.load(MODEL_TO_ENCODING[model]).encode(" word" * 9)
