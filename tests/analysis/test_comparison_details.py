"""What lies behind a comparison's figures, against plain loops."""

import json
import os
import pickle
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tokenloupe
from sweeps import slow_except
from tokenloupe import Document, InputError
from tokenloupe.analysis.corpora import comparison, costly_documents, costly_words, ledger
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.workspace.paths import SAMPLE_FOLDER

LANGUAGES = SAMPLE_FOLDER / "languages"
RECORDS = [
    {"id": f"{code}{at}", "text": line, "language": code}
    for code in ("deu_Latn", "rus_Cyrl", "eng_Latn")
    for at, line in enumerate((LANGUAGES / f"{code}.txt").read_text().splitlines())
]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(comparison, "_BATCH_BYTES", 1500)


@pytest.fixture
def pair(tokenizer):
    return [tokenizer("gpt2"), tokenizer("cl100k_base")]


def texts_in(group):
    return [record["text"] for record in RECORDS if group in (None, record["language"])]


def extra_by_word(pair, group):
    extra = Counter()
    for text in texts_in(group):
        for at, word in enumerate(text.split(" ")):
            ours, theirs = (len(each.encode(f" {word}" if at else word)) for each in pair)
            extra[word] += ours - theirs
    return extra


@pytest.mark.parametrize("group", ["deu_Latn", "rus_Cyrl", None])
def test_words_documents_and_spread(pair, group):
    result, texts = tokenloupe.compare(pair, RECORDS, by="language"), texts_in(group)
    words, extra = result.table("words", group=group, against="cl100k_base"), extra_by_word(pair, group)
    assert words["extra_tokens"].tolist() == [count for _, count in extra.most_common(25)]
    assert words["extra_tokens"].tolist() == [extra[word] for word in words["word"]] and words["complete"].all()

    gaps = sorted((len(pair[0].encode(text)) - len(pair[1].encode(text)) for text in texts), reverse=True)
    documents = result.table("documents", group=group, against="cl100k_base")
    assert documents["extra_tokens"].tolist() == gaps[:10]
    assert documents["tokens"].tolist() == [len(pair[0].encode(text)) for text in documents["text"]]

    rates = [round(1000 * len(pair[0].encode(text)) / len(text.encode())) for text in texts]
    expected = np.percentile(rates, [0, 5, 50, 95, 100], method="inverted_cdf").tolist()
    assert result.table("spread", group=group).loc[0, ["min", "p5", "p50", "p95", "max"]].tolist() == expected
    assert result.table("sizes", group=group).loc[0, "vocabulary_size"] == 50257


def test_indentation_is_listed_by_itself(pair):
    words = tokenloupe.compare(pair, texts=["if x:\n        return y"] * 3, table="words", against="cl100k_base")
    assert words[["word", "occurrences"]].iloc[0].tolist() == ["\n        ", 3]


def test_a_full_table_of_words_says_which_counts_are_whole(pair, monkeypatch):
    monkeypatch.setattr(costly_words, "MOST_WORDS", 150)
    result = tokenloupe.compare(pair, RECORDS, by="language")
    seen = set()
    for group in ("deu_Latn", "rus_Cyrl", None):
        extra = extra_by_word(pair, group)
        for row in result.table("words", group=group, against="cl100k_base").itertuples():
            assert row.extra_tokens == extra[row.word] if row.complete else row.extra_tokens <= extra[row.word]
            seen.add(row.complete)
    assert seen == {True, False}


def test_kept_texts_shrink_to_their_budget(pair, monkeypatch):
    monkeypatch.setattr(costly_documents, "_ALL_TEXTS", 2000)
    documents = tokenloupe.compare(pair, texts=["поезд " * 200] * 30, table="documents")
    assert documents["text"].str.len().sum() <= 2000 and set(documents["characters"]) == {1200}


def test_a_late_group_has_details_if_it_is_named(pair, monkeypatch):
    monkeypatch.setattr(ledger, "DETAILED_GROUPS", 1)
    with pytest.raises(InputError, match="Compare again"):
        tokenloupe.compare(pair, RECORDS, by="language").table("words", group="rus_Cyrl")
    words = tokenloupe.compare(pair, RECORDS, by="language", table="words", group="rus_Cyrl")
    assert words["extra_tokens"][0] == extra_by_word(pair, "rus_Cyrl").most_common(1)[0][1]


def test_another_window_or_price_needs_no_new_pass(pair):
    result = tokenloupe.compare(pair, iter(RECORDS), add_special=True)
    lengths = np.array([len(pair[0].encode(text)) for text in texts_in(None)])
    sizes = np.array([len(text.encode()) for text in texts_in(None)])
    for window in (1, 12, 40, 10**30):
        row, fits = result.table(window=window, price=3).iloc[0], np.array([n <= window for n in lengths.tolist()])
        kept = sum(min(n, window) for n in lengths.tolist())
        expected = [fits.mean(), sizes[fits].sum() / sizes.sum(), kept / lengths.sum(), lengths.sum() * 3e-6]
        assert row[["fit_documents", "fit_text", "fit_truncated", "cost"]].tolist() == pytest.approx(expected)
    assert pickle.loads(pickle.dumps(result)).attrs["verdict"] == result.verdict


@pytest.mark.parametrize(
    "table", slow_except(["totals", "changes", "documents", "words", "spread", "sizes"], "totals", "words")
)
def test_the_command_gives_the_tables_of_python(cli, table, tmp_path):
    inputs = [LANGUAGES / "deu_Latn.txt", LANGUAGES / "vie_Latn.txt"]
    command = ["compare", "-t", "gpt2", "-t", "bert", *inputs, "--table", table]
    frame, rows = tokenloupe.compare(["gpt2", "bert"], inputs, table=table), cli(*command, "--json").json
    assert (list(frame.columns), frame["tokenizer"].tolist()) == (list(rows[0]), [row["tokenizer"] for row in rows])
    assert rows[0]["tokenizer"] in cli(*command, "--csv", tmp_path / "t.csv").out.rpartition("Take gpt2")[0]
    assert len(pd.read_csv(tmp_path / "t.csv")) == len(rows)


def test_charts_draw_the_tables(pair):
    result = tokenloupe.compare(pair, RECORDS, by="language")
    assert [box.median[0] for box in result.chart("spread").data] == result.table("spread")["p50"].tolist()
    assert [dot.y[0] for dot in result.chart("sizes").data] == result.table("sizes")["tokens_per_1000_bytes"].tolist()
    shown = [int(text.lstrip("★ ").replace(",", "")) for text in result.chart().data[1].text]
    assert shown[::2] + shown[1::2] == result["tokens"].tolist()


def test_a_real_none_is_not_a_missing_value():
    records = [{"text": "a", "g": "(none)"}, {"text": "bb"}, {"text": "cccc", "g": None}]
    frame = tokenloupe.compare("bytes", records, by="g", baseline="(none)")
    assert frame[["source", "tokens", "premium"]].to_numpy().tolist() == [["(none)", 1, 1], ["(none)", 6, 6]]
    assert frame["group"].isna().tolist() == [False, True]


@pytest.mark.parametrize("column", [["de", "en"], "*"])
@pytest.mark.parametrize("form", ["frame", "csv", "jsonl", "parquet"])
def test_a_column_for_each_language(form, column, tmp_path):
    frame = pd.DataFrame(
        {"id": list("abc"), "de": ["Zug", "eins", "Hallo"], "en": ["train", None, "hi"], "n": [1, 2, 3]}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "t.parquet")
    given = frame if form == "frame" else tmp_path / f"t.{form}"
    result = tokenloupe.compare("bytes", given, column=column, baseline="en")
    assert result[["group", "documents", "premium"]].to_numpy().tolist() == [["de", 2, 8 / 7], ["en", 2, 1]]
    assert "1 row with an empty cell" in result.attrs["notes"][-1]


def test_wrong_columns_and_options_are_named(cli, tmp_path):
    (table := tmp_path / "t.csv").write_text("en,de\nhello,hallo\n")
    for flags, message in [
        ("--column en --column fr", "'fr'"),
        ("--column fr --column en", "'fr'"),
        ("--column x*", "'de', 'en'"),
        ("--column en --by de", "Give only one"),
        ("--column en --table words", "at least two"),
        ("--column en --table words --against t5", "not one of the tokenizers"),
    ]:
        result = cli("compare", "-t", "bytes", table, *flags.split())
        assert result.status and message in result.err, flags
    assert cli("compare", "-t", "bytes", LANGUAGES / "eng_Latn.txt", "--column", "en").status


def doubts(texts, tokenizer):
    documents = [Document(name, text, name) for name, text in texts.items()]
    return Tables(comparison.compare(documents, [tokenizer("bytes")]), next(iter(texts))).warnings


@pytest.mark.slow
@pytest.mark.parametrize(("count", "joint"), [(20, "\n"), (20, " "), (400, "\n"), (400, " ")])
def test_half_a_translation_is_noticed_and_a_whole_one_is_not(shared, tokenizer, count, joint):
    lines = {path.stem: path.read_text().splitlines()[:count] for path in sorted((shared / "flores200/dev").iterdir())}
    whole = {code: joint.join(own) for code, own in lines.items()}
    assert doubts(whole, tokenizer) == []
    for code in [*random.Random(count).sample(list(lines), 3), "tha_Thai"]:
        half = joint.join(lines[code][: count // 2])
        assert code in doubts(whole | {code: half}, tokenizer)[0]
        assert doubts({"zho_Hans": whole["zho_Hans"], code: whole[code]}, tokenizer) == []
        assert doubts({"other": whole["eng_Latn"], code: half}, tokenizer) or joint == " "


@pytest.mark.parametrize("flag", ["--html", "--csv"])
def test_a_failed_write_leaves_the_old_file(cli, tmp_path, monkeypatch, flag):
    def full(_):
        raise OSError(28, "No space left on device")

    (folder := tmp_path / "out").mkdir()
    (target := folder / "report").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in cli("compare", "-t", "bytes", "--text", "a", flag, target).err
    assert target.read_text() == "old" and list(folder.iterdir()) == [target]


def test_the_command_imports_neither_pandas_nor_plotly():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tokenloupe",
        "compare",
        "-t",
        "bytes",
        "--text",
        "a",
        "--json",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)[0]["tokens"] == 1 and "pandas" not in done.stderr and "plotly" not in done.stderr


@pytest.mark.slow
def test_the_verdict_says_where_its_choice_is_beaten():
    def verdict(**texts):
        records = [{"text": text, "language": name} for name, text in texts.items()]
        return tokenloupe.compare(["gpt2", "t5"], records, by="language").verdict

    english, german, more = "tokenizers " * 50 + "end", "Geschwindigkeit", "Entwicklung und Forschung"
    gpt2, t5 = (len(tokenloupe.load(name).encode(german)) for name in ("gpt2", "t5"))
    saved = f"{1 - t5 / gpt2:.1%}"
    assert verdict(en=english, de=german).endswith(f". On de, t5 keeps the text in {saved} fewer tokens.")
    assert verdict(en=english, at=more, de=german).endswith(
        f". In 2 of 3 groups another keeps the text in fewer tokens, most of all t5 on de ({saved} fewer)."
    )
    assert " on ja" not in verdict(en=english, ja="日本語の文章").lower()  # t5 is cheap there because it loses it


def test_a_blank_cell_is_no_translation():
    frame = pd.DataFrame({"en": ["Good day", "The train"], "de": ["Guten Tag", " "]})
    result = tokenloupe.compare("bytes", frame, column=["en", "de"])
    assert result["tokens"].tolist() == [8, 9] and "1 row with an empty cell" in result.attrs["notes"][0]


def test_the_report_and_every_table_say_what_was_skipped_or_guessed(tmp_path):
    (data := tmp_path / "<i>.jsonl").write_text('{"text": "fine"}\n{bad\n{"text": ""}\n')
    result = tokenloupe.compare("bytes", data, skip_bad=True, html=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text().split("<script>")[0]
    assert "Skipped 1 bad record" in page and "The text is empty in 1 record" in page and "<i>" not in page
    assert len(result.attrs["notes"]) == 2 and result.table("totals").attrs["notes"] == result.attrs["notes"]


def test_tables_place_a_document_and_cut_a_long_word(cli, tmp_path):
    clause = "ประเทศไทย" * 5
    (data := tmp_path / "d.jsonl").write_text(f'{{"id": 7, "text": "a"}}\n{{"id": 58, "text": "{clause}"}}\n')
    asked = ["compare", "-t", "bytes", "-t", "gpt2", data, "--table"]
    assert f"58 at {data}:2" in cli(*asked, "documents").out
    assert f"{clause[:20]}…" in cli(*asked, "words").out
    assert json.loads(cli(*asked, "words", "--json").out)[0]["word"] == clause


def test_a_name_stands_level_with_its_point_unless_another_is_there():
    names = tokenloupe.compare(["gpt2", "roberta", "bytes"], texts=["Hello world"]).chart("sizes").layout.annotations
    assert names[0].y == names[1].y and abs(names[0].ay - names[1].ay) > 100
    assert names[2].ay == names[2].y == 1000
