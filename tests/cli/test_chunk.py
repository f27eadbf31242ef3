import json


def rows(done):
    return [json.loads(line) for line in done.out.splitlines()]


def test_chunks_of_json_lines_carry_ids_and_offsets(cli, tmp_path):
    (tmp_path / "d.jsonl").write_text('{"id": 7, "text": "één twee drie"}\n')
    found = rows(cli("chunk", "-t", "bytes", tmp_path / "d.jsonl", "--size", 11))
    keys = ("id", "index", "start", "end", "char_start", "char_end", "text")
    assert [[row[key] for key in keys] for row in found] == [
        ["7", 0, 0, 10, 0, 8, "één twee"],
        ["7", 1, 10, 15, 8, 13, " drie"],
    ]


def test_fit_needs_neither_size_nor_tokenizer(cli):
    assert [len(row["ids"]) for row in rows(cli("chunk", "--fit", "minilm", "--text", "word " * 300))] == [256, 48]


def test_trim_says_what_it_threw_away(cli):
    done = cli("chunk", "-t", "gpt2", "--text", "a b c", "--size", 2, "--mode", "trim", "--eos")
    assert rows(done)[0]["ids"] == [64, 275] and "2 tokens" in done.err


def test_an_overlap_as_large_as_the_size_is_refused(cli):
    assert cli("chunk", "-t", "bytes", "--text", "a", "--size", 2, "--overlap", 2).status == 2


def test_an_error_midway_says_that_the_output_is_incomplete(cli, tmp_path):
    (tmp_path / "d.jsonl").write_text('{"text": "a"}\n{"text": "b"}\n{bad\n{"text": "c"}\n')
    done = cli("chunk", "-t", "bytes", tmp_path / "d.jsonl", "--size", 9)
    assert done.status == 2 and len(rows(done)) == 2
    assert "incomplete: it stops after 2 chunks" in " ".join(done.err.split())
