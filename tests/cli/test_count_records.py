import json
import random

import pytest
import tiktoken

import tokenloupe
from sweeps import slow_except
from tokenloupe.analysis import lengths

BOTH = ["cl100k_base", "bytes"]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n\n" for record in records))  # on lines 1, 3, 5…
    return path


@pytest.mark.parametrize(
    "asked",
    slow_except(
        [{"each": True}, {"over": 0}, {"over": 6}, {"over": 999}, {"longest": 7}, {"longest": 90, "over": 9}],
        {"each": True},
        {"longest": 90, "over": 9},
    ),
    ids=str,
)
def test_rows_equal_tiktoken_across_batches(cli, tmp_path, monkeypatch, asked):
    monkeypatch.setattr(lengths, "_BATCH_BYTES", 700)
    rng, reference = random.Random(1), tiktoken.get_encoding("cl100k_base")
    texts = [" ".join(rng.choices(["tide", "naïve", "中"], k=rng.randrange(9))) for _ in range(120)]
    path = write(tmp_path / "a.jsonl", [{"id": f"d{n}", "text": text} for n, text in enumerate(texts)])
    expected = [
        {"tokenizer": name, "source": str(path), "id": f"d{n}", "line": 2 * n + 1, "tokens": len(ids)}
        for n, text in enumerate(texts)
        for name, ids in zip(BOTH, (reference.encode_ordinary(text), text.encode()), strict=True)
        if len(ids) > asked.get("over", -1)
    ]
    if "longest" in asked:
        ranked = sorted(expected, key=lambda row: -row["tokens"])
        expected = [row for name in BOTH for row in [r for r in ranked if r["tokenizer"] == name][: asked["longest"]]]
    flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in asked.items()]
    command = ["count", "-t", BOTH[0], "-t", BOTH[1], path, *flags]
    assert cli(*command, "--json").json == expected
    shown = [line.split() for line in cli(*command).out.splitlines()[1:]]
    assert shown == [[str(row[key]) for key in ("tokenizer", "tokens", "source", "line", "id")] for row in expected]
    table = tokenloupe.count(BOTH, path, **asked)
    assert (list(table), table.to_dict("records")) == (["tokenizer", "source", "id", "line", "tokens"], expected)


def test_conversations_count_through_their_template(cli, tmp_path):
    (template := tmp_path / "t.jinja").write_text("{% for m in messages %}<{{ m.content }}>{% endfor %}")
    chats = [{"id": text, "messages": [{"role": "user", "content": text}]} for text in ("Hi", "Hello")]
    said = cli(
        "count", "-t", "bytes", write(tmp_path / "c.jsonl", chats), "--template", template, "--over", 4, "--json"
    )
    assert [(row["id"], row["line"], row["tokens"]) for row in said.json] == [("Hello", 3, len("<Hello>"))]
    assert "1 of 2 records is over 4 tokens" in said.err


def test_added_tokens_and_lost_text(cli):
    command = ["count", "-t", "t5", "--text", "if x:\n  y = {1}", "--over", 12, "--json"]
    assert cli(*command).json == []
    said = cli(*command, "--add-special")
    assert [row["tokens"] for row in said.json] == [13]
    assert "t5 loses text in 1 document" in said.err


def test_a_group_is_added_and_an_id_stays_on_its_line(cli, tmp_path):
    path = write(tmp_path / "a.jsonl", [{"id": "a\nb\x1b", "text": "x", "kind": "k"}, {"id": "c", "text": "y"}])
    command = ["count", "-t", "bytes", path, "--each", "--by"]
    assert [row["group"] for row in cli(*command, "kind", "--json").json] == ["k", None]
    assert cli(*command, "kind").out.splitlines()[1].split()[-2:] == [r"a\nb\x1b", "k"]
    assert cli(*command, "kimd").status == 2


@pytest.mark.parametrize("flag", ["--over=-1", "--longest=0"])
def test_a_bad_number_is_refused(cli, flag):
    said = cli("count", "-t", "bytes", "--text", "a", flag)
    assert said.status == 2
    assert flag.partition("=")[0] in said.err
