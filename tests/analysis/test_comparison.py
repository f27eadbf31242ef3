import csv
import random

import pytest

from tokenloupe import Document, read_documents
from tokenloupe.analysis.corpora.comparison import compare
from tokenloupe.analysis.corpora.metrics import gini
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.workspace.paths import SAMPLE_FOLDER

PUBLISHED = {"GPT-2": "gpt2", "cl100k_base": "cl100k_base", "XLM-RoBERTa": "FacebookAI/xlm-roberta-base"}


@pytest.mark.slow
def test_the_published_flores_figures(shared, tokenizer):
    folder = shared / "flores200"
    published = list(csv.DictReader((folder / "published-counts.csv").read_text().splitlines()))

    def text(code):
        return " ".join(
            line for part in ("dev", "devtest") for line in (folder / part / f"{code}.{part}").read_text().split("\n")
        )

    documents = [Document(row["code"], text(row["code"]), row["code"]) for row in published]
    rows = compare(documents, list(map(tokenizer, PUBLISHED.values()))).rows(baseline="eng_Latn")
    assert [row["tokens"] for row in rows] == [int(row[name]) for name in PUBLISHED for row in published]
    figures = [
        round(rows[0][name], 4) for name in ("bytes_per_token", "tokens_per_word", "renyi_seen", "renyi_vocabulary")
    ]
    assert figures == [4.9346, 1.2266, 0.4657, 0.3969]
    assert rows[1]["premium"] == 112_600 / 52_567
    assert [row["source"] for row in rows[:12] if row["tokens_per_word"] is None] == [
        "tha_Thai",
        "zho_Hans",
        "jpn_Jpan",
    ]


@pytest.mark.parametrize("spec", ["gpt2", "pythia", "smollm2", "sample-unigram", "t5", "bert"])
def test_array_counts_equal_a_plain_loop_over_splits(spec, tokenizer):
    rng, subject = random.Random(0), tokenizer(spec)
    texts = ["", *(" ".join(rng.sample(list(HARD_CASES.values()), 2)) for _ in range(40))]
    rows = compare([Document("", text, str(number)) for number, text in enumerate(texts)], [subject]).rows()
    for text, row in zip(texts, rows, strict=True):
        split, position, whole, broken = subject.split(text), 0, 0, 0
        for word in text.split():
            start = split.data.index(word.encode(), position)
            position = start + len(word.encode())
            touching = [
                end for begin, end in zip(split.starts, split.ends, strict=True) if begin < position and end > start
            ]
            is_lost = any(begin < position and end > start for begin, end in split.lost)
            whole += len(touching) == 1 and not is_lost
        for place in range(len(text)):
            start, end = len(text[:place].encode()), len(text[: place + 1].encode())
            broken += any(start < cut < end for cut in split.ends)
        assert (row["tokens"], row["lost"]) == (len(split), split.lost_bytes)
        assert round((row["split_characters"] or 0) * len(text)) == broken
        assert row["whole_words"] is None or round(row["whole_words"] * len(text.split())) == whole, text


def test_a_tokenizer_that_loses_text_is_flagged_and_never_best(tokenizer):
    documents = read_documents(
        *(SAMPLE_FOLDER / f"languages/{code}.txt" for code in ("eng_Latn", "zho_Hans")), per="line"
    )
    result = compare(documents, [tokenizer("t5"), tokenizer("gpt2")])
    _, t5, _, gpt2 = result.rows(baseline="eng_Latn")
    assert t5["tokens"] < gpt2["tokens"] and t5["premium"] < 1 and t5["lost_share"] > 0.8
    assert t5["flagged"] and not t5["best"] and "tokens" in gpt2["best"]
    assert "zho_Hans" in result.ledger.documents.contested[0].document.source
    assert result.most_frequent(0, 1)[0][0] in (2, 3) and 2 not in result.unused(0)


def test_gini():
    assert (gini([5, 5, 5]), gini([0, 0, 0, 8]), gini([1, 3])) == (0, 0.75, 0.25)


def test_the_command_groups_by_a_field_and_keeps_text_as_text(cli, tmp_path):
    (tmp_path / "d.jsonl").write_text(
        '{"text": "aa", "g": "=1+1"}\n{"text": "b", "g": "<img>"}\n{"text": "cc", "g": "=1+1"}\n'
    )
    files = ["--html", tmp_path / "r.html", "--csv", tmp_path / "r.csv"]
    options = ["--by", "g", "--baseline", "<img>", "--window", 8, "--price", 2]
    first, _ = cli("compare", "-t", "bytes", tmp_path / "d.jsonl", *options, *files, "--json").json
    assert [first[key] for key in ("source", "tokens", "premium", "window_characters", "cost")] == [
        "=1+1",
        4,
        4,
        8,
        8e-6,
    ]
    assert "<img>" not in (tmp_path / "r.html").read_text() and "&lt;img&gt;" in (tmp_path / "r.html").read_text()
    assert ",'=1+1," in (tmp_path / "r.csv").read_text()


def test_a_baseline_outside_the_inputs_is_read_too(cli):
    english, german = (SAMPLE_FOLDER / f"languages/{code}.txt" for code in ("eng_Latn", "deu_Latn"))
    rows = cli("compare", "-t", "bytes", german, "--baseline", english, "--json").json
    assert [row["premium"] for row in rows] == [1, german.stat().st_size / english.stat().st_size]
    assert "Premium" in cli("compare", "-t", "bytes", english, german, "--baseline", english).out


def tables_of(texts, tokenizers, **settings):
    return Tables(compare([Document(name, text, name) for name, text in texts.items()], tokenizers), **settings)


def test_totals_count_words_only_where_there_are_spaces(tokenizer):
    texts = {"en": "one two six ten and " * 9, "zh": "火车七点出发"}
    [total] = tables_of(texts, [tokenizer("bytes")]).totals
    assert (total["tokens"], total["tokens_per_word"]) == (180 + 18, 4)
    assert tables_of({"zh": texts["zh"]}, [tokenizer("bytes")]).totals[0]["tokens_per_word"] is None


def test_loss_spoils_the_gini_and_a_baseline_spoils_only_the_premium(tokenizer):
    texts = {"zh": "火车七点出发", "en": "Go now"}
    tables = tables_of(texts, [tokenizer("t5"), tokenizer("bytes")], baseline="zh")
    (_, t5_gini, other_gini), _, (_, t5_english, _) = tables.by_group("premium").rows
    assert float(t5_gini.value) < float(other_gini.value) and other_gini.best
    assert all(cell.marked.startswith("⚠") and not cell.best for cell in (t5_gini, t5_english))
    assert tables.by_group("tokens").rows[1][1].marked == "★ 2"
    assert tables.contested().rows[0][1].aside == "100.0% lost"


def test_a_baseline_on_other_than_parallel_text_gets_a_note(cli):
    command = ["compare", "-t", "bytes", SAMPLE_FOLDER / "languages", "--baseline", "eng_Latn"]
    assert "parallel" not in cli(*command).err
    assert "not look like parallel" in cli(*command, SAMPLE_FOLDER / "welcome.txt").err
    assert "not look like parallel" in cli(*command, SAMPLE_FOLDER / "code.py", "--per", "line").err


def test_a_report_never_replaces_an_input(cli, tmp_path):
    (data := tmp_path / "d.csv").write_text("text\nhello\n")
    assert "one of the inputs" in cli("compare", "-t", "bytes", data, "--csv", data).err
    assert data.read_text() == "text\nhello\n"
    assert "folder that exists" in cli("compare", "-t", "bytes", data, "--html", tmp_path / "no/r.html").err
    assert "must be a number" in cli("compare", "-t", "bytes", data, "--price", "inf").err


def test_added_tokens_are_counted_when_asked_for(cli, tokenizer):
    text = "Hello 🦊 world"
    rows = cli("compare", "-t", "bert", "-t", "gpt2", "--text", text, "--add-special", "--json").json
    assert [row["tokens"] for row in rows] == [
        len(tokenizer(s).encode(text, add_special=True)) for s in ("bert", "gpt2")
    ]
