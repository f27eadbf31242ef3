import subprocess
import sys


def test_split_json_keeps_line_ends(cli, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb")
    first, second = cli("split", "-t", "gpt2", "-t", "t5", tmp_path / "a.txt", "--json").json
    assert (first["tokenizer"], first["ids"], first["round_trip"]) == ("gpt2", [64, 201, 198, 65], True)
    assert first["spans"] == [[0, 1], [1, 2], [2, 3], [3, 4]]
    assert not second["round_trip"]


def test_split_shows_text_as_text(cli):
    out = cli("split", "-t", "gpt2", "-", stdin="[red]Hi\x1b🦊".encode()).out
    assert "[│red│]│Hi│\\x1b│🦊⁽×3⁾" in out


def test_split_is_coloured_in_a_terminal(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    out = cli("split", "-t", "gpt2", "--text", "Hello world").out
    assert "m world\x1b[0m" in out and "│" not in out


def test_decode(cli):
    assert cli("decode", "-t", "gpt2", "tensor([15496, 995])", "--json").json["text"] == "Hello world"
    assert cli("decode", "-t", "t5", "-", stdin=b"8774 296 1").out == "Hello world</s>"


def test_list_says_what_is_on_disk(cli):
    assert {row["name"]: row["on_disk"] for row in cli("list", "--json").json}["bytes"] is True
    assert "Llama" in cli("list").out


def test_bad_input_exits_with_2(cli):
    done = cli("decode", "-t", "bytes", "256")
    assert (done.status, done.out) == (2, "")
    assert "Id 256" in done.err


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tokenloupe", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "split" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "streamlit", "tiktoken", "rich", "pyarrow"}


def test_a_misspelled_baseline_is_refused_before_any_document_is_read(cli, tmp_path):
    (tmp_path / "english.jsonl").write_text('{"text": "a"}\n{broken\n')
    done = cli("compare", "-t", "bytes", tmp_path, "--baseline", "englsh")
    assert done.status == 2 and "not one of the groups" in done.err


def test_an_argument_that_is_not_utf8_is_bad_input(cli, tmp_path):
    done = cli("train", "--text", "a cat", "--out", tmp_path / "out", "--special", "<\udcff>")
    assert done.status == 2 and "is not UTF-8" in done.err


def test_a_missing_file_is_named_plainly(cli, tmp_path):
    done = cli("chat", "-t", "bytes", tmp_path / "chat.json")
    assert done.status == 2 and "chat.json cannot be read: No such file" in done.err
