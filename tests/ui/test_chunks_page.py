"""The Chunks page against the commands that it shows, and the answers that say how to read."""

import html
import json
import re
import shlex

import pyarrow.parquet
import pytest

from sweeps import slow_except
from tokenloupe.ui.chunks import download, drawing, figures
from tokenloupe.workspace import paths
from ui.frame import page_test

PROSE = paths.SAMPLE_FOLDER / "prose.md"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_HOME", str(tmp_path / "workspace"))
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)


def on(path, specs=("bytes",), **chunk_state):
    app = page_test("chunks")
    app.query_params["t"] = list(specs)
    state = {f"chunk-{name}": value for name, value in chunk_state.items()}
    for key, value in {"corpus_origin": "path", "corpus-path": str(path), **state}.items():
        app.session_state[key] = value
    assert not app.run().exception
    return app


def words(app):
    return html.unescape(re.sub("<[^>]+>", "", " ".join(element.proto.body for element in app.get("html"))))


def press(app, label):
    next(button for button in app.button if label in button.label).click().run()
    assert not app.exception


def results_of(monkeypatch, module, name):
    """Gives a list that grows by the arguments and the result of each call."""
    calls, real = [], getattr(module, name)

    def watched(*arguments):
        calls.append((arguments, real(*arguments)))
        return calls[-1][1]

    monkeypatch.setattr(module, name, watched)
    return calls


def test_each_file_is_asked_about_once(tmp_path, cli):
    for name, header in {"a": "text,note", "b": "title,review", "c": "author,comment"}.items():
        (tmp_path / f"{name}.csv").write_text(f"{header}\nLeft of {name},Right of {name}\n")
    app = on(tmp_path / "*.csv")
    for field in ("review", "text", "comment"):
        press(app, f"Use ` {field} `")
    app.session_state["chunk-download"] = True
    printed = cli(*shlex.split(app.run().code[0].value)[1:]).out
    assert [json.loads(line)["text"] for line in printed.splitlines()] == ["Left of a", "Right of b", "Right of c"]


def test_answers_stay_with_their_files(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("title,review\nSome words,More words\n")
    app = on(tmp_path / "a.csv")
    press(app, "plain text")
    app.text_input("read-encoding").set_value("cp1252")
    app.text_input("read-separator").set_value(",")
    app.checkbox("read-skip_bad").check().run()

    def answers():
        return [app.session_state[f"read-{name}"] for name in ("format", "encoding", "separator", "skip_bad")]

    app.text_input("corpus-path").set_value(str(tmp_path / "b.csv")).run()
    assert answers() == [None, "", "", False] and "Which field of" in words(app)
    app.text_input("corpus-path").set_value(str(tmp_path / "a.csv")).run()
    assert answers() == ["text", "cp1252", ",", True]
    app.selectbox("corpus-origin").set_value("samples").run()
    assert app.session_state["read-separator"] == ""


def test_answers_given_before_there_are_files_apply_to_them(tmp_path):
    (tmp_path / "a.txt").write_text("one\ntwo\n")
    app = on("")
    app.selectbox("read-per").set_value("line").run()
    app.text_input("corpus-path").set_value(str(tmp_path / "a.txt")).run()
    assert app.session_state["read-per"] == "line"


@pytest.mark.parametrize(
    ("mode", "strategy"),
    slow_except(
        [*(("window", each) for each in figures.STRATEGIES), ("trim", "concatenate"), ("trim", "best-fit")],
        ("window", "pad"),
        ("trim", "best-fit"),
    ),
)
def test_waste_is_that_of_a_real_export(mode, strategy, tmp_path, cli, monkeypatch):
    for name, sizes in {"a": [0, 3, 15, 16, 70], "b": [5, 26, 27, 2]}.items():
        texts = ["x" * size for size in sizes]
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    drawn = results_of(monkeypatch, figures, "first_rows")
    app = on(tmp_path / "*.jsonl", ["sample-bpe"], mode=mode, strategy=strategy, size=16, overlap=5, add_eos=True)

    def exported(name, command):
        assert cli(*command, "--format", "parquet", "--out", tmp_path / name).status == 0
        files = sorted((tmp_path / name).rglob("*.parquet"))
        return [row for file in files for row in pyarrow.parquet.read_table(file).to_pylist()]

    command = shlex.split(app.code[0].value)[1:-2]
    repeats = mode == "window" and strategy != "concatenate"
    assert ("--overlap 5" in shlex.join(command)) == repeats
    rows = [row["segment_ids"] for row in exported("packed", command)]
    total = sum(len(row["input_ids"]) for row in exported("whole", ["export", "-t", "sample-bpe", command[-1]]))
    assert [[tokens for _, tokens in row] for row in drawn[-1][1]] == [
        [row.count(segment) for segment in range(1, max(row) + 1)] for row in rows
    ]
    places, padding = 16 * len(rows), sum(row.count(0) for row in rows)
    title = f"{len(rows)} rows: {padding / places:.1%} padding, {max(0, 1 - (places - padding) / total):.1%} dropped"
    assert title + (f", {(places - padding - total) / places:.1%} overlap" if repeats else " ") in words(app)


@pytest.mark.parametrize("fit", slow_except([None, "minilm"], None))
@pytest.mark.parametrize(
    "options",
    [
        {"mode": "text", "prefix": "passage: ", "add_special": True},
        {"mode": "text", "together": True},
        {"mode": "structure", "with_headings": True, "prefix": "passage: "},
        {"mode": "window", "parse_special": True},
        {"mode": "trim", "add_special": True},
    ],
    ids=str,
)
def test_a_panel_its_download_and_its_command_agree(fit, options, tmp_path, cli, monkeypatch):
    (file := tmp_path / "a.md").write_text("</s> 😀 " + PROSE.read_text()[:2500])
    monkeypatch.setattr(figures, "show", lambda *_: None)
    panels, written = results_of(monkeypatch, drawing, "finding"), results_of(monkeypatch, download, "_write")
    app = on(file, ["gpt2", "t5"], fit=fit, download=True, **options)
    assert f"The ids are those of {fit or 'gpt2'}." in words(app)
    assert len(panels) == (1 if "together" in options else 2 + bool(fit))
    for (chunks, _, group), _ in panels:
        if len(panels) > 1:
            app.session_state["chunk-download"] = True
            app.selectbox("chunk-group").set_value(drawing.group_name(group)).run()
        downloaded = download._read(written[-1][1][0]).decode()
        assert downloaded == cli(*shlex.split(app.code[0].value)[1:]).out
        assert [(each["text"], each["ids"]) for each in map(json.loads, downloaded.splitlines())] == [
            (each.text, each.ids) for each in chunks
        ]


def test_shared_chunks_say_whose_tokens_they_count(monkeypatch):
    drawn = results_of(monkeypatch, drawing, "draw")
    on(PROSE, ["bytes"], fit="minilm", together=True)
    [(_, (panels, *_))] = drawn
    assert len(panels) == 2
    assert all(" tokens on minilm" in panel.marks[0].label for panel in panels)


def test_a_parquet_download_with_kept_fields_is_the_commands_file(tmp_path, cli, monkeypatch):
    records = [{"text": f"Post {number}. " * 20, "url": f"/{number}", "meta": {"n": number}} for number in range(3)]
    (file := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, records)))
    written = results_of(monkeypatch, download, "_write")
    app = on(file, download=True, format="Parquet", keep_field=["url", "meta.n", "absent"])
    assert "url" in app.multiselect("chunk-keep_field").options
    assert "no record has a value for" in words(app)
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(app.code[0].value)[1:]).status == 0
    assert download._read(written[-1][1][0]) == (tmp_path / "chunks.parquet").read_bytes()
    last = pyarrow.parquet.read_table("chunks.parquet").to_pylist()[-1]
    assert last["fields"] == {"url": "/2", "meta.n": 2, "absent": None}


def test_one_press_reads_web_pages_with_their_headings(tmp_path):
    rows = "".join(f"<tr><td>Drug {number}<td>{number} mg" for number in range(20))
    (tmp_path / "a.html").write_text(f"<h1>Doses</h1><table><tr><th>Name<th>Dose{rows}</table>")
    app = on(tmp_path / "a.html", mode="structure", with_headings=True, size=80)
    press(app, "Read web pages without their markup")
    assert app.dataframe[0].value["In front"].iloc[-1] == "Doses\n\nName\tDose"
    app.session_state["chunk-download"] = True
    assert "--input-format html" in app.run().code[0].value
