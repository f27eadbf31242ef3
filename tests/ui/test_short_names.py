"""Tokenizers that were given by their paths are told apart by the ends of those paths."""

import html
import shlex

import pytest

from tokenloupe import load
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import endings
from tokenloupe.ui.train.task import name_after
from ui.frame import page_test


@pytest.mark.parametrize(
    ("specs", "names"),
    [
        (["gpt2", "owner/name", "owner/name@refs/pr/1:sub/vocab.txt"], None),
        (["/models/mine.gguf", "~/runs/best/"], ["mine.gguf", "best/"]),
        (["/models/llama/tokenizer.model#pattern=a/b"], ["llama/tokenizer.model#pattern=a/b"]),
        (
            ["/runs/a/last/tokenizer.json", "/runs/b/last/tokenizer.json"],
            ["a/last/tokenizer.json", "b/last/tokenizer.json"],
        ),
        (["/models/gpt2", "gpt2"], ["models/gpt2", "gpt2"]),
        (["/a/b/c", "/b/c"], ["a/b/c", "/b/c"]),
        ([r"C:\models\mine.gguf"], ["mine.gguf"]),
    ],
)
def test_the_shortest_ending_that_tells_them_apart(specs, names):
    assert list(endings(specs).values()) == (names or specs)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["compare", "agreement", "vocabulary", "chunks"])
def test_pages_say_the_ending_and_commands_the_path(page, tmp_path, monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)
    specs = []
    for run in ("first", "second"):
        (folder := tmp_path / run / "last").mkdir(parents=True)
        for name, data in load("sample-wordpiece").source.files.items():
            (folder / name).write_bytes(data)
        specs.append(str(folder))
    app = page_test(page)
    app.query_params["t"], app.session_state["command"] = specs, True
    assert not app.run().exception
    said = html.unescape(" ".join(element.proto.body for element in app.main.get("html")))
    assert "second/last" in said
    assert str(tmp_path) not in said
    assert specs[0] in shlex.split(app.code[0].value)


@pytest.mark.parametrize("spec", ["mine", "owner/mine", "/models/mine", "/models/mine/tokenizer.model#pattern=llama3"])
def test_a_result_is_named_after_the_model_and_not_its_file(spec):
    assert name_after(Chosen(spec, load("bytes"), "red"), "pruned") == "mine-pruned"
