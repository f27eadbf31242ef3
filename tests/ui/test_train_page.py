"""The four tasks of the Train page: their previews, their jobs and their commands."""

import html
import json
import re
import shlex
import shutil
import time
from pathlib import Path

import pytest
import tokenizers

from sweeps import slow_except
from tokenloupe import load
from tokenloupe.core.errors import InputError
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import convert, queue
from tokenloupe.training import previews
from tokenloupe.workspace import guards, paths
from ui.frame import page_test

HINDI = paths.SAMPLE_FOLDER / "languages" / "hin_Deva.txt"
PROSE = paths.SAMPLE_FOLDER / "prose.md"


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)


def visit(task, path=None, **state):
    app = page_test("train")
    app.query_params["t"] = ["bytes"]
    if path:
        state |= {"corpus_origin": "path", "corpus-path": str(path)}
    for key, value in {"train-task": task, "command": True, **state}.items():
        app.session_state[key] = value
    assert not app.run().exception
    return app


def markup(app):
    return " ".join(element.proto.body for element in app.get("html"))


def words(app):
    return html.unescape(re.sub("<[^>]+>", "", markup(app)))


def chips(app):
    return [html.unescape(each) for each in re.findall("<bdi[^>]*>(.*?)</bdi>", markup(app))]


def command(app):
    return shlex.split(app.code[0].value)[1:]


def button(app, label):
    return next(each for each in app.button if each.label == label)


def finish(app, label):
    button(app, label).click().run()
    deadline = time.monotonic() + 120
    while any(job.active for job in queue.jobs()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not app.run().exception
    return queue.jobs()[0]


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("task", slow_except(["New", "Extend", "Prune", "Convert"], "New", "Extend"))
def test_an_example_needs_no_click_and_its_command_gives_what_it_shows(task, cli, workspace):
    app = visit(task)
    assert "Nothing is kept" in words(app) and 'role="alert"' not in markup(app)
    assert not queue.jobs() and not list(workspace.glob("tokenizers/*"))
    found = cli(*command(app), "--json").json
    if task == "Convert":
        assert f"The same ids on all {found['checks'][0]['texts']:,} texts" in words(app)
        return
    assert len(app.get("plotly_chart")) == 2 and len(chips(app)) == 300
    if task == "New":
        assert f"2,000{found['held_out'][-1]['bytes_per_token']:.2f}none" in words(app)
    else:
        before, after = (sum(row[side] for row in found["gains"]) for side in ("before", "after"))
        assert f"{before:,} → {after:,}" in words(app)
        assert f"{found['reference_changed_share']:.1%}of an English" in words(app)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "chosen", "flags"),
    [(HINDI, {}, ["--pattern", "o200k"]), (PROSE, {}, []), (HINDI, {"train-pattern": "gpt2"}, [])],
)
def test_the_pattern_suits_the_documents_unless_one_is_chosen(path, chosen, flags):
    assert [word for word in command(visit("New", path, **chosen)) if word in ("--pattern", "o200k")] == flags


@pytest.mark.slow
def test_own_words_are_added_and_stay_text(cli, tmp_path, workspace):
    own = {"extend-words": "loupe\n\n", "extend-special": "<b>\n--x", "extend-only-own": True}
    app = visit("Extend", PROSE, **own, **{"extend-base": "sample-wordpiece"})
    assert [chip.lstrip("·") for chip in sorted(chips(app))] == ["--x", "<b>", "loupe"]
    assert "&lt;b&gt;" in markup(app)
    asked = command(app)
    assert cli("train", "--out", tmp_path, *asked[3:]).status == 0
    job = finish(app, "Extend")
    assert files_in(workspace / "tokenizers" / asked[2]) == files_in(tmp_path)
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert len(reference.encode("loupe<b>", add_special_tokens=False)) == 2
    assert "Nothing is kept" not in words(app) and len(chips(app)) == 3
    assert job.record.title in words(app) and job.record.title not in words(visit("New", PROSE))


@pytest.mark.slow
def test_a_pruning_job_lists_every_removed_token(workspace):
    app = visit("Prune", PROSE)
    app.number_input[-1].set_value(10).run()
    assert "the minimum for sample-bpe is 257" in words(app)
    app.number_input[-1].set_value(300).run()
    job = finish(app, "Prune")
    kept = json.loads((workspace / "tokenizers/sample-bpe-pruned/id_map.json").read_text())
    gone = [data for each, data in enumerate(load("sample-bpe").vocabulary.token_bytes) if each not in kept]
    assert "CSV of 3,700 tokens" in str([each.proto.label for each in app.get("download_button")])
    app.text_input(key=f"tokens-{job.folder.name}").set_value("·TO").run()
    expected = [data.decode().replace(" ", "·") for data in gone if data.lower().startswith(b" to")]
    assert expected and sorted(chips(app)) == sorted(expected)


def test_a_format_that_cannot_hold_the_tokenizer_says_why():
    app = visit("Convert", **{"convert-to": "sentencepiece"})
    assert "cannot be converted to sentencepiece: it is byte-level BPE" in words(app)
    assert button(app, "Convert").disabled


@pytest.mark.slow
def test_differing_ids_are_kept_only_when_the_user_insists(workspace):
    app = visit("Convert", **{"convert-source": "sample-unigram"})
    assert "The smallest input that differs" in words(app)
    job, folder = finish(app, "Convert"), workspace / "tokenizers" / "sample-unigram-json"
    assert "Nothing was written" in words(app) and not folder.exists()
    finish(app, "Keep it anyway")
    assert "saved as sample-unigram-json all the same" in words(app)
    text = job.record.result["checks"][0]["smallest"]["text"]
    ours = load("sample-unigram").encode(text, add_special=True)
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids
    assert ours != theirs and re.findall(r"</bdi><small>(\d+)", markup(app)) == list(map(str, ours + theirs))
    shutil.rmtree(folder)
    assert "was deleted or replaced" in words(app.run())


def test_large_documents_get_no_preview_even_when_compressed(tmp_path):
    (tmp_path / "long.txt").write_text("a few words " * previews.MOST_BYTES)
    app = visit("New", shutil.make_archive(tmp_path / "small", "zip", tmp_path, "long.txt"))
    assert "so there is no preview" in words(app) and not button(app, "Train").disabled


@pytest.mark.slow
@pytest.mark.parametrize("task", ["New", "Extend", "Prune", "Convert"])
def test_off_loopback_no_preview_reads_outside_the_workspace(task, tmp_path, monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: True)
    (tmp_path / "private.txt").write_text("private words " * 50)
    app = visit(task, tmp_path / "private.txt", **{"convert-documents": True})
    assert 'role="alert"' in markup(app) and "Nothing is kept" not in words(app)
    assert button(app, "Train" if task == "New" else task).disabled


@pytest.mark.parametrize(
    "release", sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda each: each.name
)
def test_a_released_job_keeps_its_card(release, workspace):
    shutil.copytree(release, workspace, dirs_exist_ok=True)
    app = visit("New", PROSE)
    assert "280 tokens of bpe" in words(app) and "cannot be shown" not in words(app)
    assert button(app, "See it on Splits")


def test_a_confined_conversion_reads_nothing_outside_the_workspace(tmp_path):
    (outside := tmp_path / "private.txt").write_text("private words")
    load_from = shutil.copy(paths.SAMPLE_FOLDER / "prose.md", tmp_path / "vocab.txt")
    for spec, inputs in (("bytes", [str(outside)]), (str(load_from), [])):
        request = convert.Request("copy", spec, "tokenizer.json", False, inputs, ReadOptions())
        with pytest.raises(InputError, match="workspace"):
            convert.run(request, tmp_path, lambda progress: None, guards.require_inside)


@pytest.mark.parametrize("task", slow_except(["New", "Extend", "Prune", "Convert"], "New"))
def test_a_preview_says_what_the_reader_skipped(task, tmp_path):
    (tmp_path / "a.txt").write_text(PROSE.read_text())
    (tmp_path / "z.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    assert "z.png" in words(visit(task, tmp_path, **{"convert-documents": True}))


def test_the_shared_text_is_stored_only_for_a_job(workspace):
    app = visit("New", corpus_origin="text")
    assert "Nothing is kept" in words(app) and not list(workspace.glob("uploads/*"))
    assert finish(app, "Train").record.state == "done"
    assert "Nothing is kept" not in words(app)
