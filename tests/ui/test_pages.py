"""What the pages say and refuse, where no browser is needed."""

import html
import json
import re
import shlex
import shutil
from types import SimpleNamespace

import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from tokenizers.pre_tokenizers import ByteLevel

from tokenloupe import load
from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.cost import Chat
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.ui.chunks import download
from tokenloupe.ui.inputs import extra_tokenizers, tokenizer_upload
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.splits.chat import models
from tokenloupe.workspace import paths
from ui.frame import page_test

PROSE = paths.SAMPLE_FOLDER / "prose.md"


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)


def visit(name, specs, **state):
    app = page_test(name)
    app.query_params["t"] = specs
    for key, value in state.items():
        app.session_state[key] = value
    assert not app.run().exception
    return app


def words(app):
    return html.unescape(re.sub("<[^>]+>", "", " ".join(element.proto.body for element in app.get("html"))))


def on_prose(specs, **state):
    own = {"corpus_origin": "path", "corpus-path": str(PROSE), "chunk-download": True}
    return visit("chunks", specs, **own, **state)


def test_one_set_of_chunks_fits_every_tokenizer(cli):
    app = on_prose(["gpt2", "t5"], **{"chunk-together": True})
    chunks = [json.loads(line) for line in cli(*shlex.split(app.code[0].value)[1:]).out.splitlines()]
    assert f"gpt2 + t5: {len(chunks)} chunks" in words(app)
    assert f"{len(chunks)} chunks from all the documents" in words(app)
    for repository in ("openai-community/gpt2", "google-t5/t5-small"):
        reference = tokenizers.Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
        assert 40 < max(len(reference.encode(chunk["text"], add_special_tokens=False)) for chunk in chunks) <= 48


@pytest.mark.parametrize("room", [-1, 1], ids=["by its input", "by its output"])
def test_a_download_too_large_for_a_page_is_left_to_the_command(room, monkeypatch):
    monkeypatch.setattr(download, "MOST_BYTES", PROSE.stat().st_size + room)
    app = on_prose(["bytes"])
    assert "too much for a page" in words(app) and not app.get("download_button")
    assert app.code[0].value.startswith("tokenloupe chunk -t bytes")


def test_chunks_says_when_there_is_nothing_to_cut(tmp_path):
    (file := tmp_path / "empty.jsonl").touch()
    assert (
        "no text to cut" in visit("chunks", ["bytes"], corpus_origin="path", **{"corpus-path": str(file)}).info[0].value
    )


@pytest.mark.parametrize("free", [1_000, 10**9])
def test_export_warns_of_a_disk_without_room(free, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert ("The disk lacks room" in words(visit("export", ["sample-bpe"]))) == (free == 1_000)


def test_compare_by_a_field_names_documents_shortly_and_counts_tokens(tmp_path):
    (file := tmp_path / "a.jsonl").write_text('{"text": "the the", "language": "en"}')
    app = visit("compare", ["bytes", "sample-bpe"], corpus_origin="path", **{"corpus-path": str(file)})
    next(box for box in app.selectbox if box.label == "Group by field").select("language")
    app.session_state["compare-tab"] = "Where they differ most"
    assert "a.jsonl:1" in words(app.run()) and str(file) not in words(app)
    app.session_state["compare-tab"] = "Frequent and unused tokens"
    counts = app.run().dataframe[0].value
    assert dict(zip(counts["Token"], counts["Count"], strict=True)) == {"t": 2, "h": 2, "e": 2, "·": 1}


def test_shards_lists_tokens_as_their_text():
    listed = set(visit("shards", ["bytes"]).dataframe[0].value["Token"])
    assert {"·the", "↵"} <= listed  # Ġthe and Ċ in the tokenizer's file


@pytest.mark.slow
def test_agreement_offers_t5s_two_files(tokenizer):
    tokenizer("t5")  # on disk, so that the offer does not depend on the network
    app = visit("agreement", ["bytes"])
    next(button for button in app.button if button.label == "T5's two files").click().run()
    assert "t5 and google-t5/t5-small differ on 2 of 21" in words(app)


def test_agreement_opens_on_an_example_until_the_user_chooses(tokenizer):
    tokenizer("t5")
    assert "An example: T5 ships" in words(visit("agreement", ["bytes"], starting_specs=["bytes"]))
    assert "An example" not in words(visit("agreement", ["bytes"]))


def test_chatml_stands_in_where_no_template_can_be_had(tokenizer, monkeypatch):
    monkeypatch.setattr(extra_tokenizers, "can_be_had", lambda name: False)
    shown = models.lineup([Chosen("bytes", tokenizer("bytes"), "red")], "")
    prompt = (
        Chat(shown.models[0].tokenizer, shown.template).prompt(Conversation([{"role": "user", "content": "Hi"}])).text
    )
    assert prompt == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n" and "stands in" in shown.remark


@pytest.mark.parametrize(
    ("name", "content", "fields"),
    [
        ("a.jsonl", '{"text": "one two", "url": "a.b/c", "meta": {"language": "en"}}', ["meta.language", "url"]),
        ("a.csv", "language,text\nen,one two\n", ["language"]),
        ("a.txt", "one two", []),
        ("a.jsonl", "{broken", []),
    ],
)
def test_the_fields_offered_for_grouping(name, content, fields, tmp_path):
    (file := tmp_path / name).write_text(content)
    assert Corpus("path", find_inputs([file]), ReadOptions(), [str(file)]).other_fields() == fields


def test_an_upload_of_a_models_folder_gives_each_tokenizer_in_it():
    files = {
        "config.json": b"{}",
        "added_tokens.json": json.dumps({f"<extra_{n}>": 257 + n for n in range(200)}).encode(),
        "merges.txt": b"#version: 0.2\na b\n",
        "vocab.json": json.dumps({piece: n for n, piece in enumerate(["ab", *ByteLevel.alphabet()])}).encode(),
        "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nab\n",
    }
    specs = [tokenizer_upload.save(*each) for each in tokenizer_upload.separate(list(files.items()), "mine")]
    assert {spec: load(spec).encode("ab") for spec in specs} == {"mine-vocab-json": [0], "mine-vocab-txt": [5]}
    del files["vocab.txt"]
    assert [name for _, name in tokenizer_upload.separate(list(files.items()))] == ["vocab"]


def test_the_example_ids_are_in_every_chosen_vocabulary():
    app = visit("splits", ["gpt2", "t5", "bert"])
    app.segmented_control[0].set_value("Ids to text").run()
    assert len(app.session_state["latest_splits"].panels) == 3
