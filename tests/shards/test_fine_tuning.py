"""`export --chat`. What is expected is put together here, a header and a message at a time."""

import json
import random
from collections import Counter
from datetime import datetime
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sweeps import slow_except
from tokenloupe import InputError, export, load, open_shards
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import export as export_job
from tokenloupe.shards.export.corpus_profile import take_sample
from tokenloupe.shards.export.estimate import estimate
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.survey import survey
from tokenloupe.shards.writer import ShardWriter
from tokenloupe.workspace import guards
from tokenloupe.workspace.paths import SAMPLE_FOLDER

GPT2 = load("gpt2")
END = GPT2.eos_id
TEMPLATE = (
    "{{ greeting }}{% for m in messages %}{{ m.role }}:\n{{ m.content }}<|endoftext|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant:\n{% endif %}"
)
WORDS = [word for word in (SAMPLE_FOLDER / "prose.md").read_text().split() if word.isalpha()]


def turns(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def conversations(count, seed=0):
    draw = random.Random(seed)
    return [
        turns(*(" ".join(draw.choices(WORDS, k=draw.randint(1, 12))) for _ in range(2 * draw.randint(1, 3))))
        for _ in range(count)
    ]


def expected(messages, train_on="assistant"):
    """Its ids and its labels."""
    ids, labels = [], []
    for message in messages:
        header, body = GPT2.encode(f"{message['role']}:\n"), [*GPT2.encode(message["content"]), END]
        trained = message["role"] == "assistant" and (train_on == "assistant" or message is messages[-1])
        ids += [*header, *body, *GPT2.encode("\n")]
        labels += [-100] * len(header) + (body if trained else [-100] * len(body)) + [-100]
    return tuple(ids), tuple(ids if train_on == "all" else labels)


def write(path, records):
    path.write_text(
        "".join(json.dumps({"messages": each} if isinstance(each, list) else each) + "\n" for each in records)
    )
    return path


CHATS = conversations(60)


@pytest.fixture
def run(tmp_path):
    def exported(records=CHATS, out="out", **options):
        path = tmp_path / "in.jsonl"
        path.exists() or write(path, records)
        return export(GPT2, path, tmp_path / out, **{"chat": True, "template": TEMPLATE, "format": "parquet"} | options)

    return exported


@pytest.fixture
def rows(tmp_path):
    return lambda manifest: [
        row for shard in manifest["shards"] for row in pq.read_table(tmp_path / "out" / shard["path"]).to_pylist()
    ]


def trained_in(rows):
    return sum(label != -100 for row in rows for label in row["labels"])


@pytest.mark.parametrize("train_on", ["assistant", "last", "all"])
def test_parquet_has_the_ids_and_their_labels(train_on, run, rows, tmp_path):
    found = rows(manifest := run(train_on=train_on))
    assert [tuple(map(tuple, row.values())) for row in found] == [expected(each, train_on) for each in CHATS]
    assert list(found[0]) == ["input_ids", "labels"] and manifest["trained_tokens"] == trained_in(found)
    assert manifest["examples"] == {"cut": 0, "untrained": 0, "unended": 0, "places": {}}
    assert (tmp_path / "out/chat_template.jinja").read_text() == TEMPLATE


@pytest.mark.parametrize(("name", "suffix"), [("dolma", ".mask"), ("datatrove", ".ds.loss")])
def test_a_mask_file_has_a_byte_for_each_id(name, suffix, run, tmp_path):
    shards, found = run(format=name, max_size=1500)["shards"], []
    for shard in shards:
        ids = np.fromfile(path := tmp_path / "out" / shard["path"], np.uint16).astype(int)
        found += np.where(np.fromfile(path.with_suffix(suffix), bool), ids, -100).tolist()
        assert path.with_suffix(suffix).name in shard["companions"]
    assert len(shards) > 2 and found == [label for each in CHATS for label in expected(each)[1]]


@pytest.mark.parametrize("pack", ["pad", "first-fit", "best-fit"])
@pytest.mark.parametrize("train_on", ["assistant", "all"])
def test_packed_examples_stay_apart(pack, train_on, run, rows):
    manifest = run(pack=pack, sequence_length=128, train_on=train_on, max_size=20_000, validation=0.2, shuffle=True)
    found = Counter()
    for row in rows(manifest):
        assert sum(row["seq_lengths"]) == 128
        for start, size in zip(np.cumsum([0, *row["seq_lengths"]]), row["seq_lengths"], strict=False):
            own = {name: tuple(values[start : start + size]) for name, values in row.items()}
            if own["segment_ids"][0]:
                assert len(set(own["segment_ids"])) == 1 and own["positions"] == tuple(range(size))
                found[own["input_ids"], own["labels"]] += 1
            else:
                assert set(own["labels"]) == {-100}
    assert found == Counter((ids, (-100, *labels[1:])) for ids, labels in (expected(each, train_on) for each in CHATS))
    assert manifest["trained_tokens"] == trained_in(rows(manifest))
    assert max(shard["bytes"] for shard in manifest["shards"]) <= 20_000


def test_an_over_long_example_stops_the_export_unless_told_what_to_do(run, rows, cli, tmp_path):
    over = [number for number, each in enumerate(CHATS, 1) if len(expected(each)[0]) > 40]
    with pytest.raises(InputError, match=rf"in\.jsonl, line {over[0]} has \d+ tokens.*oversize.*skip"):
        run(sequence_length=40)
    manifest = run(sequence_length=40, oversize="skip")
    assert manifest["skipped"]["oversize_documents"] == len(over) == len(CHATS) - len(rows(manifest))
    assert run(out="windows", sequence_length=40, cut="window")["examples"]["cut"] == len(over)

    command = ("export", "-t", "gpt2", tmp_path / "in.jsonl", "--chat", "--template", TEMPLATE, "--sequence-length", 40)
    assert cli(*command, "--out", tmp_path / "a").status == 2
    told = cli(*command, "--out", tmp_path / "b", "--cut", "window")
    assert told.status == 0 and f"Cut: {len(over)} examples" in told.err and "of them trained on" in told.out


@pytest.mark.parametrize("length", [12, 40])
def test_trimming_counts_what_it_spoils(length, run, rows, tmp_path):
    manifest, labels = run(sequence_length=length, cut="trim"), [expected(each)[1] for each in CHATS]
    assert [tuple(row["labels"]) for row in rows(manifest)] == [each[:length] for each in labels]
    risks = {
        "cut": [len(each) > length for each in labels],
        "untrained": [set(each[:length]) == {-100} for each in labels],
        "unended": [END in each[length:] for each in labels],
    }
    options = ExportOptions(chat=True, template=TEMPLATE, sequence_length=length, cut="trim")
    surveyed = survey(GPT2, take_sample(find_inputs([tmp_path / "in.jsonl"]), ReadOptions(chat=True)), options).examples
    for risk, flags in risks.items():
        places = [f"{tmp_path / 'in.jsonl'}, line {line}" for line, flag in enumerate(flags, 1) if flag]
        assert (manifest["examples"][risk], manifest["examples"]["places"].get(risk, [])) == (len(places), places[:10])
        assert [getattr(each, risk) for each in surveyed] == flags


@pytest.mark.parametrize("way", [{"pack": "concatenate"}, {"pack": "pad", "oversize": "split"}])
def test_an_end_that_starts_a_row_is_lost(way, run, rows):
    manifest = run(sequence_length=16, **way)
    cut = unended = start = 0
    for ids, labels in map(expected, CHATS):
        cut += start // 16 != (start + len(ids) - 1) // 16
        unended += any(label == END and place % 16 == 0 for place, label in enumerate(labels, start))
        start += len(ids) * (way["pack"] == "concatenate")
    assert (manifest["examples"]["cut"], manifest["examples"]["unended"]) == (cut, unended) and unended
    assert manifest["trained_tokens"] == trained_in(rows(manifest))


def test_only_what_was_written_is_counted(run, rows):
    manifest = run(sequence_length=12, cut="trim", max_tokens=100)
    assert manifest["examples"]["cut"] == len(rows(manifest)) == 8
    assert manifest["trained_tokens"] == trained_in(rows(manifest))


SPOILED = [*CHATS[:3], {"messages": [{"content": "no role"}]}, turns("Refuse", "No"), turns("A <|endoftext|>", "B")]
REFUSING = "{% if messages[0].content == 'Refuse' %}{{ raise_exception('never') }}{% endif %}" + TEMPLATE


def test_bad_records_are_named_and_special_text_is_reported(run, rows):
    with pytest.raises(InputError, match=r"in\.jsonl, line 4: .*skip_bad"):
        run([*SPOILED, turns("Alone")], template=REFUSING)
    manifest = run(template=REFUSING, skip_bad=True)
    assert manifest["skipped"]["bad_records"] == 2 and len(rows(manifest)) == 5
    assert any("line 5" in place and "never" in place for place in manifest["skipped"]["places"])
    assert any("line 6" in note and "<|endoftext|>" in note for note in manifest["notes"])
    assert [label for label in rows(manifest)[3]["labels"] if label != -100] == [*GPT2.encode("B"), END]
    assert manifest["examples"]["untrained"] == 1


@pytest.mark.parametrize("name", ["parquet", "dolma"])
def test_it_resumes_but_not_with_another_template(name, run, tmp_path, monkeypatch, contents):
    (template := tmp_path / "template.jinja").write_text(REFUSING)
    options = {"format": name, "max_size": 3000 if name == "parquet" else 500, "template": template}
    options |= {"sequence_length": 16, "oversize": "split", "skip_bad": True}
    run([*SPOILED, *CHATS, *SPOILED], out="whole", **options)
    real = ShardWriter.finish
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ShardWriter, "finish", lambda self: 1 / 0 if self.number == 3 else real(self))
        run(**options)
    template.write_text("Hello " + REFUSING)
    with pytest.raises(InputError, match="unfinished export of other"):
        run(**options)
    template.write_text(REFUSING)
    assert run(**options)["skipped"]["bad_records"] == 4
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.slow
def test_processes_and_a_cluster_give_the_same_bytes(run, tmp_path, contents):
    import distributed

    options = {"validation": 0.3, "template_args": {"greeting": "Hello\n"}}
    run(**options)
    run(out="pool", processes=2, **options)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        run(out="cluster", scheduler=cluster.scheduler_address, **options)
    assert contents(tmp_path / "out") == contents(tmp_path / "pool") == contents(tmp_path / "cluster")
    assert open_shards(tmp_path / "out").text(0).startswith("Hello\nuser:")


PAIRS = [{"prompt": each[:-1], "chosen": each[-1:], "rejected": turns("", "Not that")[1:]} for each in CHATS]


@pytest.mark.parametrize("length", [None, 24])
def test_a_pair_is_a_prompt_and_two_replies(length, run, rows, tmp_path):
    manifest = run(PAIRS, max_size=9000, **({"sequence_length": length, "cut": "trim"} if length else {}))
    untrained = 0
    for pair, row in zip(PAIRS, rows(manifest), strict=True):
        assert row["prompt_ids"] == [*expected(pair["prompt"])[0], *GPT2.encode("assistant:\n")][:length]
        for side in ("chosen", "rejected"):
            ids, labels = (each[:length] for each in expected(pair["prompt"] + pair[side], "last"))
            assert (*row["prompt_ids"], *row[f"{side}_ids"]) == ids
            assert (*[-100] * len(row["prompt_ids"]), *row[f"{side}_labels"]) == labels
        untrained += not row["chosen_ids"]
    assert manifest["examples"]["untrained"] == untrained and bool(untrained) == bool(length)
    assert len(manifest["shards"]) > 1 and max(shard["bytes"] for shard in manifest["shards"]) <= 9000
    assert length or open_shards(tmp_path / "out").verify().problems == []


def test_pairs_and_conversations_do_not_mix(run):
    with pytest.raises(InputError, match="line 2: This is no preference pair"):
        run([PAIRS[0], CHATS[0]])


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        *((CHATS, {"format": name}, "no place for loss masks") for name in ("megatron", "llmc", "nanogpt")),
        *((CHATS, {name: True}, "template alone") for name in ("add_bos", "add_special", "parse_special")),
        (CHATS, {"eos_id": 1}, "template alone"),
        (CHATS, {"chat": False}, "for fine-tuning data"),
        (CHATS, {"template": None}, "template"),
        (CHATS, {"template": "{% broken"}, "template"),
        (CHATS, {"template": "missing.jinja"}, "cannot be read"),
        (PAIRS, {"format": "dolma"}, "no place for preference pairs.*parquet"),
        (PAIRS, {"pack": "pad", "sequence_length": 99}, "a row each"),
        (PAIRS, {"train_on": "all"}, "never trained"),
        (PAIRS, {"cut": "window", "sequence_length": 99}, "cannot be cut into windows"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(records, options, message, run, tmp_path):
    with pytest.raises(InputError, match=message):
        run(records, skip_bad=True, **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("records", [[{"messages": each} for each in CHATS], PAIRS], ids=["chats", "pairs"])
def test_objects_and_pipes_give_the_same_rows(records, run, rows, cli, tmp_path):
    wanted, flags = rows(run(records)), ("--chat", "--template", TEMPLATE, "--format", "parquet")
    export(GPT2, iter(records), tmp_path / "objects", chat=True, template=TEMPLATE, format="parquet")
    cli("export", "-t", "gpt2", "-", "--out", tmp_path / "pipe", *flags, stdin=(tmp_path / "in.jsonl").read_bytes())
    for name in ("objects", "pipe"):
        assert pq.read_table(tmp_path / name / "part-0-00000.parquet").to_pylist() == wanted


def test_a_plain_manifest_says_nothing_of_fine_tuning(tmp_path):
    manifest = export(GPT2, texts=["Hello"], out=tmp_path / "out")
    assert not {"trained_tokens", "examples", "chat", "template"} & {
        *manifest,
        *manifest["options"],
        *manifest["reading"],
    }


def test_a_confined_job_reads_no_template_from_outside(tmp_path, workspace):
    (outside := tmp_path / "template.jinja").write_text(TEMPLATE)
    inputs = [str(write(workspace / "in.jsonl", CHATS))]

    def job(template):
        request = export_job.Request("gpt2", inputs, ReadOptions(), ExportOptions(chat=True, template=template))
        return export_job.run(request, workspace, lambda _: None, guards.require_readable)

    with pytest.raises(InputError, match="outside the workspace"):
        job(str(outside))
    assert job(TEMPLATE).summary.startswith("60 examples")


@pytest.mark.parametrize("count", slow_except([60, 5000], 60))
@pytest.mark.parametrize(
    "way", [{}, {"sequence_length": 32, "cut": "trim"}, {"sequence_length": 128, "pack": "best-fit"}], ids=str
)
def test_the_estimate_agrees_with_the_export(count, way, run, tmp_path):
    manifest = run(conversations(count), **way)
    sample = take_sample(find_inputs([tmp_path / "in.jsonl"]), ReadOptions(chat=True))
    found = estimate(GPT2, sample, ExportOptions(chat=True, template=TEMPLATE, format="parquet", **way))
    assert found.exact == (count == 60)
    for name in ("documents", "tokens", "trained_tokens"):
        assert getattr(found, name) == pytest.approx(manifest[name], rel=0 if found.exact else 0.03)


def test_a_table_has_rows_where_a_file_has_lines(tmp_path):
    records = [{"messages": turns("Hi", "word " * 50)}, {"messages": turns("Hi")}, {"messages": [{"role": "user"}]}]
    pq.write_table(pa.Table.from_pylist(records), path := tmp_path / "in.parquet")
    options = {"chat": True, "template": TEMPLATE, "format": "parquet", "sequence_length": 20, "skip_bad": True}
    for number, given in enumerate((path, records)):
        with pytest.raises(InputError, match=", row 1 has"):
            export(GPT2, given, tmp_path / f"stopped{number}", **options)
        written = export(GPT2, given, tmp_path / f"out{number}", cut="trim", **options)
        assert written["examples"]["places"]["untrained"][0].endswith(", row 2")
        assert ", row 3: " in written["skipped"]["places"][0]


def test_padding_is_not_unknown_text(tmp_path):
    options = {"chat": True, "template": "{% for m in messages %}{{ m.content }}</s>{% endfor %}", "format": "parquet"}
    records, t5 = [{"messages": turns("Hi", "A \N{SNOWMAN}")}], load("t5")
    written = export(t5, records, tmp_path / "out", sequence_length=64, pack="pad", pad_id=t5.unknown_id, **options)
    assert written["shards"][0]["unknown_tokens"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "template"), [("gpt2", "{{ strftime_now('%Y-%m-%d') }}" + TEMPLATE), ("o200k_harmony", None)]
)
def test_a_resumed_export_keeps_the_date_on_which_it_began(spec, template, tmp_path, monkeypatch):
    path, out = write(tmp_path / "in.jsonl", CHATS), tmp_path / "out"
    options = {"chat": True, "template": template, "format": "dolma", "max_size": 2000}
    real = ShardWriter.finish
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("tokenloupe.shards.export.run.datetime", Mock(now=lambda: datetime(2001, 2, 3)))
        patch.setattr(ShardWriter, "finish", lambda self: 1 / 0 if self.number == 1 else real(self))
        export(spec, path, out, **options)
    export(spec, path, out, **options)
    shards = open_shards(out)
    assert ["2001-02-03" in shards.tokenizer.decode(ids) for ids in shards] == [True] * len(CHATS)
