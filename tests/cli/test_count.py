import gzip

import pyarrow.parquet

RECORDS = b'{"text": "ab", "meta": {"lang": "en"}}\n{"text": "\xc3\xa9"}\n{"text": "abcd", "meta": {"lang": "en"}}\n'


def test_a_row_for_each_tokenizer_and_file(cli, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb")
    (tmp_path / "b.jsonl").write_bytes(b"")
    rows = cli("count", "-t", "bytes", "-t", "gpt2", tmp_path / "a.txt", tmp_path / "b.jsonl", "--json").json
    assert [(row["tokenizer"], row["source"], row["documents"], row["bytes"], row["tokens"]) for row in rows] == [
        (name, str(tmp_path / file), *figures)
        for name in ("bytes", "gpt2")
        for file, figures in [("a.txt", (1, 4, 4)), ("b.jsonl", (0, 0, 0))]
    ]


def test_by_a_field_from_packed_standard_input(cli):
    rows = cli("count", "-t", "bytes", "-", "--by", "meta.lang", "--json", stdin=gzip.compress(RECORDS)).json
    assert [(row["group"], row["tokens"], row["p50"], row["max"]) for row in rows] == [("en", 6, 2, 4), (None, 2, 2, 2)]
    table = cli("count", "-t", "bytes", "-", "--by", "meta.lang", stdin=RECORDS).out
    assert table.splitlines()[-1].split() == ["Total", "3", "8", "8", "2", "2", "4", "4", "4"]
    misspelled = cli("count", "-t", "bytes", "-", "--by", "lnag", stdin=RECORDS)
    assert misspelled.status == 2 and "'lnag'" in misspelled.err


def test_added_tokens_are_counted_or_mentioned(cli):
    arguments = ("count", "-t", "t5", "--text", r"Hello;world", "--separator", ";", "--json")
    plain, added = cli(*arguments), cli(*arguments, "--add-special")
    assert (plain.json[0]["tokens"], plain.json[0]["added_left_out"], added.json[0]["tokens"]) == (2, 2, 4)
    assert "--add-special" in plain.err and "--add-special" not in added.err


def test_bad_records(cli):
    stopped = cli("count", "-t", "bytes", "-", "--json", stdin=RECORDS + b"{")
    assert (stopped.status, stopped.out) == (2, "") and "standard input, line 4" in stopped.err
    skipped = cli("count", "-t", "bytes", "-", "--json", "--skip-bad", stdin=RECORDS + b"{")
    assert skipped.json[0]["documents"] == 3 and "Skipped 1 bad record" in skipped.err and "line 4" in skipped.err


def test_split_says_when_it_shows_one_document_of_several(cli):
    first = cli("split", "-t", "bytes", "-", "--json", stdin=RECORDS)
    assert first.json[0]["ids"] == list(b"ab") and "only the first" in first.err
    assert cli("split", "-t", "bytes", "-", "--json", "--document", 2, stdin=RECORDS).json[0]["ids"] == list(b"abcd")
    for beyond in (3, 10**20):
        assert cli("split", "-t", "bytes", "-", "--document", beyond, stdin=RECORDS).status == 2


def test_the_tools_of_a_chat_count_in_parquet_too(cli, tmp_path):
    record = {"messages": [{"role": "user", "content": "Hi"}], "tools": [{"name": "clock"}]}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([record]), tmp_path / "a.parquet")
    (tmp_path / "t.jinja").write_text("{{ messages[0].content }}{% if tools %}{{ tools[0].name }}{% endif %}")
    [row] = cli("count", "-t", "bytes", tmp_path / "a.parquet", "--template", tmp_path / "t.jinja", "--json").json
    assert row["tokens"] == len("Hiclock")
