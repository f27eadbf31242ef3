"""Where one step of the work leads to the next, and nothing on a page sends the user to a terminal."""

import html
import re
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers

from tokenloupe import export, load, prune
from tokenloupe.core.errors import InputError
from tokenloupe.jobs import queue
from tokenloupe.ui.parts import sources
from tokenloupe.ui.parts.page_wording import for_page
from tokenloupe.workspace import paths
from ui.frame import page_test

LINES = ["Bir varmış bir yokmuş.", "Evvel zaman içinde", "kalbur saman içinde bir köy varmış."]


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setattr("tokenloupe.ui.parts.exposure.exposed", lambda: False)


@pytest.fixture
def tale(tmp_path):
    (path := tmp_path / "tale.txt").write_text("\n".join(LINES) + "\n", encoding="utf-8")
    return path


def visit(page, path, spec="sample-bpe", **state):
    app = page_test(page)
    app.query_params["t"] = [spec]
    for key, value in {"corpus_origin": "path", "corpus-path": str(path), **state}.items():
        app.session_state[key] = value
    assert not app.run().exception
    return app


def words(app):
    return html.unescape(re.sub("<[^>]+>", "", " ".join(element.proto.body for element in app.get("html"))))


def press(app, label):
    assert not next(each for each in app.button if each.label == label).click().run().exception
    deadline = time.monotonic() + 120
    while any(job.active for job in queue.jobs()) and time.monotonic() < deadline:
        time.sleep(0.1)


@pytest.mark.slow
def test_prune_and_convert_start_on_what_was_just_made(tale):
    press(visit("train", paths.SAMPLE_FOLDER / "prose.md", **{"train-task": "Extend"}), "Extend")
    assert visit("train", tale, **{"train-task": "Prune"}).selectbox("prune-base").value == "bytes-extended"
    assert visit("train", tale, **{"train-task": "Convert"}).selectbox("convert-source").value == "bytes-extended"


def test_an_export_of_other_options_stands_below_the_preview(tale):
    def order(app):
        said = words(app.run())
        return sorted(["1 dolma shard", "as they will be written"], key=said.index)

    press(app := visit("export", tale), "Start export")
    assert order(app)[0] == "1 dolma shard"
    app.selectbox("export-format").select("parquet")
    assert order(app)[1] == "1 dolma shard"


def test_shards_list_a_table_s_longest_rows_without_a_click_on_the_chart(tmp_path):
    pq.write_table(pa.table({"text": LINES}), tmp_path / "tale.parquet")
    export("sample-bpe", tmp_path / "tale.parquet", tmp_path / "out")
    app = visit("shards", "", shards_wanted="path", **{"shards-path": str(tmp_path / "out")})
    assert "tale.parquet, row 1" in words(app)
    press(app, "List the longest")
    longest_first = sorted(range(3), key=lambda number: -len(load("sample-bpe").encode(LINES[number])))
    assert re.findall(r"· document (\d)\S*tale.parquet, row (\d)", words(app)) == [
        (str(number), str(number + 1)) for number in longest_first
    ]


@pytest.mark.parametrize(
    ("source", "read_as", "unit"),
    [("a.csv.gz", None, "row"), ("a.jsonl", None, "line"), ("a.csv", "text", "line"), ("a.txt", "tsv", "row")],
)
def test_a_place_counts_rows_in_a_table(source, read_as, unit):
    assert sources.place(source, 1200, read_as) == f"{source}, {unit} 1,200"


def test_ids_with_a_list_for_each_line_get_a_way_to_be_read_so(tale):
    app = visit("agreement", tale, "sample-wordpiece")
    ported = [load("sample-wordpiece").encode(line) for line in LINES]
    ported[1].pop()
    app.session_state["agreement_ids"].replace("\n".join(map(str, ported)))
    assert "a list for each of the 3 lines" in words(app.run())
    press(app, "Read each line as a document")
    assert "differ on 1 of 3 documents" in words(app) and "a list for each" not in words(app)


def test_conversations_on_a_page_for_text_lead_to_export(tmp_path):
    (chats := tmp_path / "chats.jsonl").write_text('{"messages": [{"role": "user", "content": "Selam"}]}\n')
    app = visit("chunks", chats)
    assert "the Export page reads them whole" in words(app) and "`count`" not in words(app)
    assert "Export as fine-tuning data" in [each.label for each in app.button]


def test_a_tokenizer_that_pruning_would_harm_is_sent_to_extend(tmp_path, tale):
    unigram = tokenizers.models.Unigram([(text, -1.0) for text in ["[UNK]", "a", "aa", "aaa", "ab"]], 0)
    (old := tokenizers.Tokenizer(unigram)).add_special_tokens(["[UNK]"])
    with pytest.raises(InputError, match="tokenloupe train") as caught:
        prune(load(old), tale, vocab_size=4, out=tmp_path / "out")
    assert "under “Your own words” in Train › Extend, then prune the result: 'b'" in for_page(str(caught.value))


def test_samples_below_the_working_folder_go_by_their_names(monkeypatch):
    monkeypatch.chdir(paths.SAMPLE_FOLDER.parents[1])
    named = paths.SAMPLE_FOLDER.relative_to(paths.SAMPLE_FOLDER.parents[1]) / "prose.md"
    assert for_page(f"The first is {named}, line 1.") == "The first is prose.md, line 1."
