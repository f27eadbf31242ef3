import errno
import gzip
import json
import os
import random
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

from tokenloupe import InputError, export, pack
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.export import folder, run
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.output import LocalFolder
from tokenloupe.shards.verify import verify

SPEC = "sample-bpe"


def ids_on_disk(out, manifest):
    """With NumPy and pyarrow alone."""
    paths = [out / shard["path"] for shard in manifest["shards"]]
    if manifest["format"] == "parquet":
        return [i for path in paths for row in pq.read_table(path)["input_ids"].to_pylist() for i in row]
    header = 1024 * (manifest["format"] == "llmc")
    return [i for path in paths for i in np.fromfile(path, manifest["dtype"], offset=header).tolist()]


def texts_in(out):
    dataset = Shards(out)
    decoded = [dataset.tokenizer.decode(dataset.entry(number).ids) for number in range(dataset.entries)]
    return [text.replace("<|endoftext|>", "") for text in decoded]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_holds_the_ids_within_its_size_and_reads_back(name, corpus, tmp_path, tokenizer):
    (inputs, texts), subject, out = corpus, tokenizer(SPEC), tmp_path / "out"
    manifest = export(subject, inputs, out, format=name, max_size=None if name == "nanogpt" else 2500)
    eos = [subject.eos_id]
    rows = [eos + subject.encode(text) if name == "llmc" else subject.encode(text) + eos for text in texts]
    assert ids_on_disk(out, manifest) == [i for row in rows for i in row]
    assert (manifest["documents"], manifest["tokens"]) == (120, sum(map(len, rows)))
    sizes = [(out / shard["path"]).stat().st_size for shard in manifest["shards"]]
    assert len(sizes) == 1 if name == "nanogpt" else (len(sizes) > 3 and max(sizes) <= 2500)

    dataset = Shards(out)
    assert verify(dataset).problems == []
    assert dataset.lengths().tolist() == list(map(len, rows))
    assert [dataset.entry(number).ids.tolist() for number in range(dataset.entries)] == rows
    found = dataset.at(sum(map(len, rows[:45])) + 1)
    assert (found.entry, found.origin[2:]) == (45, ("d45", str(inputs / "1.jsonl"), 6))

    (out / "manifest.json").unlink()
    foreign = Shards(out, tokenizer=subject)
    assert (verify(foreign).problems, foreign.entries, foreign.shards[0].format) == ([], 120, name)


def write(tmp_path, *texts, name="in.jsonl"):
    (tmp_path / name).write_text("".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts)))
    return tmp_path / name


@pytest.mark.parametrize(("dtype", "size"), [("uint8", 4), ("uint16", 8), ("uint32", 16)])
def test_max_size_is_bytes_and_an_exact_fit_is_accepted(dtype, size, tmp_path):
    source, options = write(tmp_path, "", "abc", "d", "e"), {"dtype": dtype, "eos_id": 0}
    manifest = export("bytes", source, tmp_path / "a", max_size=size, **options)
    assert [shard["bytes"] for shard in manifest["shards"]] == [size, size]
    assert manifest["skipped"]["empty_documents"] == 1
    with pytest.raises(InputError, match=r"in.jsonl, line 2 \(id '1'\) has 4 tokens"):
        export("bytes", source, tmp_path / "b", max_size=size - 1, **options)
    assert not list((tmp_path / "b").glob("[!.]*"))
    # The failed run's folder takes the corrected command.
    skipping = export("bytes", source, tmp_path / "b", max_size=size - 1, oversize="skip", **options)
    assert (skipping["documents"], skipping["skipped"]["oversize_documents"]) == (2, 1)
    splitting = export("bytes", source, tmp_path / "c", max_size=size - 1, oversize="split", **options)
    assert (splitting["documents"], bytes(ids_on_disk(tmp_path / "c", splitting))) == (3, b"abc\0d\0e\0")


@pytest.mark.slow
@pytest.mark.parametrize("packing", [None, "pad"])
def test_parquet_stays_within_its_size_on_ids_that_do_not_compress(packing, tmp_path, tokenizer):
    rng, subject = random.Random(0), tokenizer("gpt2")
    texts = [subject.decode(rng.choices(range(300, 50000), k=rng.choice([1, 2, 9, 40]))) for _ in range(600)]
    for size in (3000, 9000):
        options = {"format": "parquet", "max_size": size, "pack": packing, "sequence_length": 50}
        shards = export(subject, write(tmp_path, *texts), tmp_path / str(size), **options)["shards"]
        assert max(shard["bytes"] for shard in shards) <= size


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("cl100k_base", {"dtype": "uint16"}, "cannot hold .* 100276. Use uint32"),
        ("cl100k_base", {"format": "nanogpt"}, "no larger type"),
        ("t5", {"add_bos": True}, "t5 has no BOS"),
        ("bytes", {}, "no EOS"),
        (SPEC, {"format": "megatron", "dtype": "uint32"}, "takes uint16, int32"),
        (SPEC, {"format": "nanogpt", "max_size": 100}, "nanogpt is one file"),
        (SPEC, {"format": "llmc", "max_size": 1025}, "no room"),
        (SPEC, {"max_size": "big"}, "not a size"),
        (SPEC, {"pack": "pad"}, "need sequence_length="),
    ],
)
def test_refusals(spec, options, message, corpus, tmp_path, tokenizer):
    with pytest.raises(InputError, match=message):
        export(tokenizer(spec), corpus[0], tmp_path / "out", **options)
    assert not list(tmp_path.glob("out/[!.]*"))


def test_groups_follow_the_files_and_small_texts_share_one(corpus, tmp_path):
    paths = [shard["path"] for shard in export(SPEC, corpus[0], tmp_path / "a", files_per_process=2)["shards"]]
    assert paths == ["part-0-00000.npy", "part-1-00000.npy"]
    (tmp_path / "notes").mkdir()
    for number in range(30):
        (tmp_path / f"notes/{number}.txt").write_text(f"note {number}")
    for _ in range(2):  # the second time, its own output lies among the inputs
        manifest = export(SPEC, tmp_path / "notes", tmp_path / "notes/out")
        assert (manifest["documents"], len(manifest["shards"])) == (30, 1)


def test_many_groups_sort_in_order_and_report_their_progress_cheaply(tmp_path, tokenizer, monkeypatch):
    sources = [write(tmp_path, f"text {number}", name=f"{number}.jsonl") for number in range(100)]
    reads, reports, real = [], [], run.read_progress
    monkeypatch.setattr(run, "read_progress", lambda task: reads.append(task) or real(task))
    monkeypatch.setattr(run, "time", SimpleNamespace(monotonic=lambda: len(reads)))  # only reading takes time
    files = find_inputs(sources)
    done = run.run_export(
        tokenizer(SPEC), files, tmp_path / "out", ReadOptions(), ExportOptions(), progress=reports.append
    )
    assert sorted(path.name for path in tmp_path.glob("out/*.npy")) == [shard.path for shard in done.shards]
    size = sum(file.size for file in files)
    assert reports[-1] == run.ExportProgress(size, size, done.tokens) and len(reads) < 1000


def test_text_is_kept_as_it_is_and_ids_stay_on_one_line(tmp_path, tokenizer):
    (tmp_path / "in.jsonl").write_text(json.dumps({"id": "a\nb", "text": " x<|endoftext|>"}))
    plain = export(tokenizer("gpt2"), tmp_path / "in.jsonl", tmp_path / "a")
    assert ids_on_disk(tmp_path / "a", plain) == [2124, 27, 91, 437, 1659, 5239, 91, 29, 50256]
    assert gzip.decompress((tmp_path / "a/part-0-00000.csv.gz").read_bytes()).startswith(b"0,9,a\\nb,")
    parsed = export(tokenizer("gpt2"), tmp_path / "in.jsonl", tmp_path / "b", parse_special=True)
    assert ids_on_disk(tmp_path / "b", parsed) == [2124, 50256]


def test_shuffle_and_validation_are_seeded_and_lose_nothing(corpus, tmp_path, contents):
    options = {"shuffle": True, "validation": 0.2, "max_size": 3000}
    for name, more in {"a": {}, "b": {"processes": 2}, "c": {"seed": 1}}.items():
        export(SPEC, corpus[0], tmp_path / name, **options, **more)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    train, held_out = texts_in(tmp_path / "a/train"), texts_in(tmp_path / "a/val")
    assert sorted(train + held_out) == sorted(corpus[1]) and 12 < len(held_out) < 36
    assert train != [text for text in corpus[1] if text in train] and train != texts_in(tmp_path / "c/train")


def test_caps(corpus, tmp_path):
    export(SPEC, corpus[0], tmp_path / "a", max_documents=50)
    assert texts_in(tmp_path / "a") == corpus[1][:50]
    assert 800 < export(SPEC, corpus[0], tmp_path / "b", max_tokens=1000)["tokens"] <= 1000


def test_trim_window_and_packing(corpus, tmp_path, tokenizer):
    rows = [[*tokenizer(SPEC).encode(text), tokenizer(SPEC).eos_id] for text in corpus[1]]
    options = {"format": "parquet", "files_per_process": 3, "sequence_length": 32}

    def table(name, **more):
        manifest = export(SPEC, corpus[0], tmp_path / name, **options, **more)
        assert manifest["documents"] == 120 and not verify(Shards(tmp_path / name)).problems
        return pq.read_table(tmp_path / name / "part-0-00000.parquet").to_pydict()

    windows = [row[start : start + 32] for row in rows for start in range(0, len(row), 32)]
    assert table("trim", cut="trim")["input_ids"] == [row[:32] for row in rows]
    assert table("window")["input_ids"] == windows
    for strategy, sequences in (("best-fit", windows), ("concatenate", rows)):
        expected = [tuple(column.tolist() for column in row) for row in pack(sequences, 32, strategy)]
        assert list(zip(*table(strategy, pack=strategy).values(), strict=True)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"format": "megatron", "shuffle": True, "validation": 0.3, "sequence_length": 40, "overlap": 8},
        {"format": "llmc", "sequence_length": 50, "cut": "trim"},
        {"format": "dolma", "max_size": 200, "oversize": "skip", "max_documents": 30},
        {"format": "datatrove", "sequence_length": 32, "pack": "first-fit"},
    ],
    ids=lambda options: options["format"],
)
def test_a_full_disk_at_any_step_resumes_to_the_same_bytes(options, corpus, tmp_path, contents, monkeypatch, tokenizer):
    options, left = {"max_size": 2600} | options, [10**9]

    def failing(real):
        def call(*arguments):
            left[0] -= 1
            if left[0] < 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        return call

    monkeypatch.setattr(os, "fsync", failing(lambda _: None))
    monkeypatch.setattr(os, "replace", failing(os.replace))
    export(tokenizer(SPEC), corpus[0], tmp_path / "whole", **options)
    expected = contents(tmp_path / "whole")
    for step in random.Random(0).sample(range(10**9 - left[0]), 8):
        out, left[0] = tmp_path / str(step), step
        with pytest.raises(InputError, match="No space left"):
            export(tokenizer(SPEC), corpus[0], out, **options)
        assert "manifest.json" not in contents(out) and contents(out).items() <= expected.items()
        left[0] = 10**9
        export(tokenizer(SPEC), corpus[0], out, **options)
        assert contents(out) == expected


def test_it_refuses_a_folder_that_is_not_its_own(corpus, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(InputError, match=r"already holds 0\.jsonl"):
        export(SPEC, corpus[0] / "0.jsonl", corpus[0])
    with pytest.raises(InputError, match="cannot be written to"):
        export(SPEC, corpus[0], "https://127.0.0.1/out")
    with folder.claimed(LocalFolder(out)), pytest.raises(InputError, match="Another run"):
        export(SPEC, corpus[0], out)
    assert export(SPEC, corpus[0], out) == export(SPEC, corpus[0], out)
    with pytest.raises(InputError, match="finished export of other"):
        export(SPEC, corpus[0], out, shuffle=True)


def test_the_manifest_names_the_engine_and_the_fast_one_changes_no_byte(corpus, tmp_path, monkeypatch):
    source = write(tmp_path, *corpus[1] * 60)
    fast = export(SPEC, source, tmp_path / "fast")
    monkeypatch.setenv("TOKENLOUPE_FAST", "0")
    slow = export(SPEC, source, tmp_path / "slow")
    assert (fast["engine"], slow["engine"]) == ("gigatoken", "tiktoken") and fast["shards"] == slow["shards"]


def test_the_commands(cli, tmp_path):
    out, lines = tmp_path / "out", b'{"text": "Hello world"}\nbroken\n'
    done = cli(
        "export", "-t", "gpt2", "-", "--input-format", "jsonl", "--skip-bad", "--out", out, "--json", stdin=lines
    )
    assert (done.json["tokens"], done.json["dtype"], done.json["skipped"]["bad_records"]) == (3, "uint16", 1)
    shown = cli("shards", out, "--verify", "--document", 0, "--json")
    assert (shown.status, shown.json["ok"], shown.json["text"]) == (0, True, "Hello world<|endoftext|>")
    assert "standard input, line 1" in cli("shards", out, "--offset", 1).out
    (out / "part-0-00000.npy").write_bytes(b"\1\0")
    assert cli("shards", out, "--verify").status == 1


def test_blank_documents_count_towards_the_cap(tmp_path):
    (tmp_path / "a.jsonl").write_text('""\n" "\n"a"\n"b"\n')
    assert export(SPEC, tmp_path / "a.jsonl", tmp_path / "out", max_documents=2)["documents"] == 2


def test_an_eos_id_with_no_eos_is_refused(corpus, tmp_path):
    with pytest.raises(InputError, match="contradict"):
        export(SPEC, corpus[0], tmp_path / "out", add_eos=False, eos_id=3)


def test_a_size_may_be_a_whole_float(corpus, tmp_path):
    assert export(SPEC, corpus[0], tmp_path / "out", max_size=1e6)["options"]["max_size"] == 1_000_000
    with pytest.raises(InputError, match="max_size is inf"):
        export(SPEC, corpus[0], tmp_path / "other", max_size=float("inf"))


def test_dolmas_own_options_are_not_public(corpus, tmp_path):
    with pytest.raises(TypeError, match="ring_size"):
        export(SPEC, corpus[0], tmp_path / "out", ring_size=2)
