"""Fine-tuning data on the Export page."""

import csv
import io
import json
import shlex

import pyarrow.parquet as pq
import pytest

from sweeps import slow_except
from tokenloupe.conversations.templates import CHATML
from tokenloupe.ui.parts import page
from tokenloupe.ui.viewer import id_view
from ui.test_pages import visit, words

CHOSEN = {"export_kind": "Fine-tuning data"}
SOUND = {"prompt": "2 + 2?", "completion": "Four"}


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)


@pytest.fixture
def labels_drawn(monkeypatch):
    """By the view's key."""
    found = {}

    def record(panels, key, **_):
        if (panel := panels[0]).trained is not None:
            found[key] = [int(each) if on else -100 for each, on in zip(panel.split.ids, panel.trained, strict=True)]

    monkeypatch.setattr(id_view, "token_view", record)
    return found


def on_records(tmp_path, records, specs=("smollm2",), **state):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
    (tmp_path / "data.jsonl").write_text("\n".join(lines) + "\n")
    return visit("export", list(specs), corpus_origin="path", **{"corpus-path": str(tmp_path / "data.jsonl")}, **state)


def button(app, label):
    return next(each for each in app.button if each.label == label)


def choices(app, label):
    return next(each for each in app.selectbox if each.label == label).options


@pytest.mark.parametrize(
    "state",
    slow_except(
        [
            {},
            {"export-sample-train_on": "last", "export-sample-longer": "Leave it out"},
            {
                "export-template": CHATML,
                "export-sample-longer": "Cut it into windows",
                "export-sample-pack": "best-fit",
            },
        ],
        {},
    ),
)
def test_the_command_writes_the_labels_that_the_preview_shades(cli, tmp_path, labels_drawn, state):
    app = visit("export", ["gpt2"], command=True, **CHOSEN, **state, **{"export-out": str(tmp_path / "out")})
    assert cli(*shlex.split(app.code[0].value)[1:]).status == 0
    [shard] = (tmp_path / "out").rglob("*.parquet")
    labels = [label for row in pq.read_table(shard)["labels"].to_pylist() for label in row]
    assert labels_drawn["export-preview"] == labels
    assert f"{sum(label != -100 for label in labels):,}trained on" in words(app)
    assert "megatron" not in choices(app, "Format")
    assert "Add EOS" not in [box.label for box in app.checkbox]


def test_the_sample_shows_each_risk_at_its_line(monkeypatch, labels_drawn):
    downloads = {}
    monkeypatch.setattr(page, "download", lambda _, name, make, **__: downloads.update({name: make}))
    app = visit("export", ["smollm2"], **CHOSEN)
    rows = csv.DictReader(io.StringIO(downloads["at-risk.csv"]().decode("utf-8-sig")))
    found = {int(row["line"]): row["risks"] for row in rows}
    assert found == {5: "over the limit; end of turn lost", 7: "nothing to train on", 9: "special-token text"}
    assert "among all 12 records" in words(app)
    assert not app.button(key="open-example-1").click().run().exception
    assert set(labels_drawn["export-example"]) == {-100}


def test_it_is_offered_by_itself_and_stops_for_what_would_stop_the_export(tmp_path):
    records = [{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}] * 3
    app = on_records(tmp_path, [*records, "{broken", {"messages": [{"content": "?"}]}])
    assert "2 malformed records" in words(app)
    assert "data.jsonl, line 4 malformed" in words(app)
    assert "data.jsonl, line 5 malformed" in words(app)
    assert button(app, "Start export").disabled
    assert not button(button(app, "Skip bad records").click().run(), "Start export").disabled
    app.number_input(key="export-chat-sequence_length").set_value(8).run()
    assert "3 examples over the limit" in words(app)
    assert button(app, "Start export").disabled


def test_records_that_export_as_text_still_do_until_asked(tmp_path, labels_drawn):
    app = on_records(tmp_path, [SOUND | {"text": "2 + 2? Four"}])
    assert not labels_drawn
    button(app, "Export as fine-tuning data").click().run()
    assert labels_drawn


def test_pairs_get_only_what_suits_them(tmp_path):
    app = on_records(tmp_path, [{"prompt": "2 + 2?", "chosen": "Four", "rejected": "Five"}], **CHOSEN)
    assert (choices(app, "Format"), choices(app, "Train on")) == (["parquet"], ["assistant", "last"])
    assert not button(app, "Start export").disabled


@pytest.mark.slow
def test_a_large_data_set_is_sampled_until_asked(tmp_path, labels_drawn):
    long = SOUND | {"prompt": "word " * 2000}
    app = on_records(tmp_path, [*[long] * 99, long | {"completion": "<|im_start|>"}, "{broken"], **CHOSEN)
    assert "Only this sample was looked at" in words(app)
    button(app, "Look at every record").click().run()
    assert "among all 101 records" in words(app)
    assert "line 100 special-token text" in words(app)
    assert "line 101 malformed" in words(app)
    app.button(key="open-example-0").click().run()
    assert [label for label in labels_drawn["export-example"] if label != -100] == [1, 2]  # <|im_start|><|im_end|>


def test_a_tokenizer_with_no_template_is_offered_one(tmp_path):
    app = on_records(tmp_path, [SOUND], ["gpt2"], **CHOSEN, **{"export-chat-tokenizer": "gpt2"})
    assert button(app, "Start export").disabled
    assert not button(button(app, "Use plain ChatML").click().run(), "Start export").disabled


def test_a_template_file_passes_the_guard(tmp_path, monkeypatch):
    (tmp_path / "own.jinja").write_text(CHATML)
    state = {"export-template": str(tmp_path / "own.jinja"), **CHOSEN}
    assert not button(visit("export", ["smollm2"], **state), "Start export").disabled
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: True)
    app = visit("export", ["smollm2"], **state)
    assert button(app, "Start export").disabled
    assert "outside the workspace" in words(app)
