import datetime
import itertools
import json
import pickle
import subprocess
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenloupe
from tokenloupe import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import named_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport

PROSE = (Path(__file__).resolve().parents[2] / "sample_data" / "prose.md").read_text("utf-8")
RECORDS = [{"id": n, "body": f"Grüße {n}. {PROSE[n : n + 80]}", "meta": {"lang": f"l{n % 3}"}} for n in range(600)]
HOLDERS = {
    "list": lambda records: records,
    "generator": lambda records: (record for record in records),
    "frame": pd.DataFrame,
    "frame by id": lambda records: pd.DataFrame(records).set_index("id"),
    "arrow frame": lambda records: pa.Table.from_pylist(records).to_pandas(types_mapper=pd.ArrowDtype),
    "series": pd.Series,
    "table": pa.Table.from_pylist,
    "dataset": datasets.Dataset.from_list,
    "numpy dataset": lambda records: datasets.Dataset.from_list(records).with_format("numpy"),
    "pandas dataset": lambda records: datasets.Dataset.from_list(records).with_format("pandas"),
    "iterable dataset": lambda records: datasets.Dataset.from_list(records).to_iterable_dataset(),
}


def stored(file):
    """As an export keeps it, and hands it to a worker."""
    with file.open() as stream:
        data = stream.read()
    return pickle.loads(pickle.dumps(replace(file, kind="bytes", data=data, size=len(data), fingerprint="1")))


@pytest.fixture(params=["direct", "stored"])
def take(request):
    def run(*inputs, texts=None, report=None, **options):
        files = named_inputs(*inputs, texts=texts)
        files = [stored(file) for file in files] if request.param == "stored" else files
        return list(read_inputs(files, ReadOptions(**options), report))

    return run


def texts_of(documents):
    return [document.text for document in documents]


@pytest.mark.parametrize("holder", HOLDERS)
def test_records_in_any_holder(take, holder):
    documents = take(HOLDERS[holder](RECORDS), keep_fields=("meta.lang",))
    assert [(each.id, each.text, each.line, each.fields) for each in documents] == [
        (str(each["id"]), each["body"], each["id"] + 1, {"meta.lang": each["meta"]["lang"]}) for each in RECORDS
    ]


@pytest.mark.parametrize(
    "holder", [list, iter, np.array, pd.Series, pa.array, lambda x: pd.Series(x, dtype="category")]
)
def test_texts_in_any_holder(take, holder):
    texts = ["README.md", "", '{"text": "a"}', "a\r\nb"]
    assert texts_of(take(texts=holder(texts))) == texts


def test_one_text_is_cut_as_typed_text_is(take):
    assert texts_of(take(texts="a\nb", per="line")) == ["a", "b"]
    assert texts_of(take(texts="")) == [""]


def test_a_dataset_keeps_its_transform(take):
    dataset = datasets.Dataset.from_dict({"text": ["a", "b"]})
    loud = dataset.with_transform(lambda batch: {"text": [text.upper() for text in batch["text"]]})
    assert texts_of(take(loud)) == ["A", "B"]
    assert texts_of(take(texts=dataset["text"])) == ["a", "b"]


@pytest.mark.parametrize("cell", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, 7, pd.Timestamp(0), b"\xff", ["a"]])
@pytest.mark.parametrize("place", [0, 49, 50, 299])
def test_a_bad_cell_is_named_by_row_and_label(take, cell, place):
    cells = ["a b"] * place + [cell] + ["a b"] * (299 - place)
    series = pd.Series(cells, index=[f"r{n}" for n in range(300)], dtype=object)
    for holder in (series, series.to_frame("text")):
        with pytest.raises(InputError, match=rf"row {place + 1}: at index 'r{place}', .*(null|not a string)"):
            take(holder)
    report = ReadReport()
    assert len(take(texts=series, skip_bad=True, report=report)) == 299
    assert report.skipped == 1


def test_other_columns_do_no_harm(take):
    when, key = pd.Timestamp("2024-05-06 07:08", tz="UTC"), uuid.UUID(int=5)
    cells = {
        "when": when,
        "key": key,
        "big": 2**70,
        "vector": np.ones(3),
        "thing": object(),
        "span": datetime.timedelta(1),
    }
    frame = pd.DataFrame([{"remark": "Two words", **cells}])
    assert texts_of(take(frame)) == ["Two words"]
    assert [take(frame, id_field=name)[0].id for name in ("when", "key", "big")] == [str(when), str(key), str(2**70)]
    assert take(frame, keep_fields=("vector",))[0].fields == {"vector": [1, 1, 1]}


def test_ids_in_a_column_with_gaps(take):
    assert [each.id for each in take(pd.DataFrame({"id": [7, None], "text": ["a", "b"]}))] == ["7", "DataFrame:2"]


def test_column_names(take):
    twins = pd.DataFrame([["a b", "c d"]], columns=["text", "text"])
    with pytest.raises(InputError, match=r"text \(1\).*text \(2\)"):
        take(twins)
    assert texts_of(take(twins, text_field="text (2)")) == ["c d"]
    assert texts_of(take(pd.DataFrame([["a b", "c d"]]), text_field="1")) == ["c d"]
    levels = pd.DataFrame([["a b", "c d"]], columns=pd.MultiIndex.from_tuples([("en", "text"), ("de", "text")]))
    assert texts_of(take(levels, text_field="de.text")) == ["c d"]


def test_an_empty_frame_is_like_an_empty_file(take):
    report = ReadReport()
    assert take(pd.DataFrame({"text": []}), report=report) == []
    assert report.notes == ["DataFrame: it holds no documents."]


def test_conversations_from_parquet_by_way_of_pandas(take):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    frame = pa.Table.from_pylist([{"messages": messages}]).to_pandas()
    for holder in (frame, frame["messages"], [messages]):
        assert take(holder, conversations=True)[0].fields == {
            "messages": messages,
            "tools": None,
            "chat_template_kwargs": None,
        }


def test_documents_keep_their_places(take):
    document = Document("a", "Tides", "a.pdf", 3, {"title": "T"}, (0, 2), ((0, 1, "Tides"),))
    assert take([document]) == take(document) == [document]
    assert texts_of(take([document], text_field="title")) == ["T"]
    for mixed in ([document, {"text": "a"}], [{"text": "a"}, document], [document, Document("b", None, "b")]):
        with pytest.raises(InputError, match="row 2"):
            take(mixed)


def test_surrogates_are_replaced_and_counted(take):
    report = ReadReport()
    assert texts_of(take([{"text": "a\ud800", "\ud800": 1}], report=report)) == ["a\ufffd"]
    assert report.replaced_surrogates == 1


def test_a_record_that_holds_itself(take):
    record = {"text": "a"}
    record["self"] = record
    with pytest.raises(InputError, match=r"row 1: .*nested"):
        take([record])


@pytest.mark.slow
@given(st.lists(st.text()))
def test_any_texts_survive_storing(texts):
    assert texts_of(read_inputs(map(stored, named_inputs(texts=texts)), ReadOptions())) == texts


def test_paths_stay_paths_beside_objects(tmp_path):
    (path := tmp_path / "a.txt").write_text("a")
    frame = pd.DataFrame({"text": ["b"]})
    files = named_inputs([str(path), frame], tmp_path.glob("*"), iter([str(path)]), frame)
    assert [file.name for file in files] == [str(path), "DataFrame", str(path), str(path), "DataFrame 2"]


def test_a_generator_streams_and_is_read_once():
    numbers, record = itertools.count(), {}
    files = named_inputs(record.update(text=str(n)) or record for n in numbers)
    assert texts_of(itertools.islice(read_inputs(files, ReadOptions()), 100)) == [str(n) for n in range(100)]
    assert next(numbers) == 100
    with pytest.raises(InputError, match="only once"):
        next(read_inputs(files, ReadOptions()))


@pytest.mark.parametrize(
    ("inputs", "texts", "message"),
    [
        ([], None, "at least one"),
        ([iter([])], None, "at least one"),
        (["a.txt"], ["a"], "not both"),
        ([itertools.repeat("Hello")], None, "'Hello' does not exist.*texts="),
        (["How are you?"], None, "texts="),
        ([7], None, "type int"),
        ([b"a.txt"], None, "type bytes"),
        ([[None]], None, "NoneType"),
        ([{"text": ["a"]}], None, "dict is not an input"),
        ([datasets.DatasetDict(train=datasets.Dataset.from_dict({"text": ["a"]}))], None, r"dataset\['train'\]"),
        ([], pd.DataFrame({"text": ["a"]}), "one column"),
        ([], b"a", "not bytes"),
        ([], ["a", {"text": "b"}], "row 2: it is a record"),
    ],
)
def test_wrong_inputs(inputs, texts, message):
    with pytest.raises(InputError, match=message):
        list(read_inputs(named_inputs(*inputs, texts=texts), ReadOptions()))


def test_no_table_library_is_imported():
    code = """import sys, tokenloupe
assert [each.text for each in tokenloupe.read_documents([{"text": "a", "other": object()}])] == ["a"]
assert not {"pandas", "datasets", "pyarrow", "chardet"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture
def lines(tmp_path):
    (path := tmp_path / "records.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    return path


@pytest.mark.slow
@pytest.mark.parametrize(("holder", "processes"), [("frame", 1), ("generator", 2)])
def test_export_gives_the_shards_of_the_equal_file(tmp_path, lines, holder, processes):
    def shards(inputs, name):
        options = {"format": "nanogpt", "validation": 0.1, "processes": processes}
        tokenloupe.export(tokenloupe.load("gpt2"), inputs, tmp_path / name, **options)
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.bin")}

    expected = shards(lines, "file")
    assert len(expected) == 2
    assert shards(HOLDERS[holder](RECORDS), "objects") == expected
    assert shards(HOLDERS[holder](RECORDS), "objects") == expected
    with pytest.raises(InputError, match="other inputs"):
        shards(HOLDERS[holder]([*RECORDS[:-1], {**RECORDS[-1], "body": "Other"}]), "objects")


@pytest.mark.parametrize("holder", ["frame", "generator"])
def test_train_gives_the_tokenizer_of_the_equal_file(tmp_path, lines, holder):
    def trained(inputs, name):
        tokenloupe.train(inputs, tmp_path / name, vocab_size=400)
        return (tmp_path / name / "tokenizer.json").read_bytes()

    assert trained(HOLDERS[holder](RECORDS), "objects") == trained(lines, "file")
