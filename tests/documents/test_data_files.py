import gzip
import json
import shutil
import tracemalloc
from pathlib import Path

import pandas
import pyarrow
import pyarrow.parquet
import pytest

from tokenloupe import InputError, read_documents
from tokenloupe.documents.fields import UnclearTextFieldError

TEXTS = ["The tide came in early today", "The pier was empty by noon", "The boats stayed in the harbour"]
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS)
WRITERS = {
    "a.csv": lambda frame, name: frame.to_csv(name, index=False),
    "a.xlsx": lambda frame, name: frame.to_excel(name, index=False),
    "a.jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "a.json": pandas.DataFrame.to_json,
    "a.parquet": pandas.DataFrame.to_parquet,
    "a.feather": pandas.DataFrame.to_feather,
}


@pytest.mark.parametrize(
    "name",
    [
        "a.jl",
        "a.jl.gz",
        "a.jsonl.1",
        "a.jsonl.2.gz",
        "a.jsonl-00000-of-00002",
        "c4-train.00000-of-01024.json.gz",
        "a.jsonl.bak",
        "a.jsonl~",
        "a.jsonl.2024-01-31",
        "a.json.gz.1",
        "a.jsonl.aa",
        "a.jsonl_part3",
        "shard.00001",
    ],
)
def test_names_with_additions(read, name):
    assert read(name, gzip.compress(LINES.encode()) if ".gz" in name else LINES).texts == TEXTS


def test_other_names_stay_text(read):
    assert read("a.csv.1", "id,text\n1,a\n").texts == ["a"]
    for name, content in [("a.jl", 'd = Dict("text" => 1)\n'), ("a.json.py", LINES), ("a.txt.1", LINES)]:
        assert read(name, content).texts == [content]
    assert "--input-format jsonl" in read("a.log", LINES).notes
    assert "--input-format tsv" in read("a.txt", "id\ttext\r\n1\ta\r\n".encode("utf-16")).notes
    assert read("a.txt", text_field="text").texts == ["a"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("\n".join(TEXTS), TEXTS),
        ("good,Fine film\nbad,Dull plot\ngood,Great cast", ["Fine film", "Dull plot", "Great cast"]),
        ("今日は潮が早く満ちてきた\n桟橋には誰もいなかった", ["今日は潮が早く満ちてきた", "桟橋には誰もいなかった"]),
        ("0,First one\n1,Second one", ["First one", "Second one"]),
    ],
    ids=range(4),
)
def test_a_missing_header_is_noticed(read, content, texts):
    column = "2" if "," in content else None
    result = read("a.csv", content, text_field=column)
    assert result.texts == texts and "no header row" in result.notes


def test_a_label_that_equals_the_column_number_is_no_header(read):
    assert read("a.csv", "3,Tides,It came in\n1,Piers,It was empty\n", text_field="3").texts == [
        "It came in",
        "It was empty",
    ]
    assert read("a.csv", "0,1\nx,It came in\n", text_field="1").texts == ["It came in"]
    assert read("a.csv", TEXTS[0]).texts == TEXTS[:1]


def test_merged_rows_are_noticed_though_their_texts_have_commas(read):
    with pytest.raises(InputError, match="--quoting none"):
        read("a.csv", 'id,text\n1,"Hold on, she said\n2,The tide\n3,he left"\n')
    assert "--quoting none" in read("a.csv", 'id,text\n17,"Hold on\n4,The tide, it came\n9,he left"\n').notes
    assert not read("a.csv", 'id,text\n1,"Hold on, she said\nThen, he left"\n').notes


@pytest.mark.parametrize(
    "table",
    [
        {"n": [1, 2], "review": ["a b", "c d"]},
        {"x": {"n": 1, "review": "a b"}, "y": {"n": 2, "review": "c d"}},
        {"n": {"x": 1, "y": 2}, "review": {"x": "a b", "y": "c d"}},
        {"n": {"0": 1}, "review": {"0": "a b", "1": "c d"}},
    ],
)
def test_json_tables_without_a_usual_name(read, table):
    assert read("a.json", json.dumps(table)).texts == ["a b", "c d"]


def test_options_settle_the_header(read):
    result = read("a.csv", "Hello\ntext me\nGood day\n")
    assert result.texts == ["text me", "Good day"] and "--no-header" in result.notes
    assert read("a.csv", "text\nHello, you\ntext\n", no_header=True).texts == ["text", "Hello, you", "text"]
    assert read("a.csv", "\n".join(TEXTS), text_field=TEXTS[0]).texts == TEXTS[1:]
    pandas.DataFrame([["x", "text"], ["y", "b"]]).to_excel("a.xlsx", index=False, header=False)
    assert [each.text for each in read_documents("a.xlsx", no_header=True, text_field="2")] == ["text", "b"]


def test_quoting_settles_rows_that_a_quote_would_merge(read):
    with pytest.raises(InputError, match=r"line 2: a quote .* line 3.*--quoting none"):
        read("a.tsv", 'id\ttext\nx\t"Hold on\ny\the left"\n', skip_bad=True)
    assert read("a.tsv", quoting="none").texts == ['"Hold on', 'he left"']
    assert read("a.tsv", quoting="csv").texts == ["Hold on\ny\the left"]
    for name, text in [("a.tsv", "def f():\n\treturn"), ("a.csv", "Total:\n1,000 people")]:
        pandas.DataFrame({"id": [7], "text": [text]}).to_csv(name, sep="\t" if "tsv" in name else ",", index=False)
        assert read(name).texts == [text]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("hint", "between"), [("sep=;\r\n", ";"), ("", ";"), ("", "\t")])
def test_tables_as_excel_saves_them(read, encoding, hint, between):
    rows = [["id", "text", "", ""], ["1", "Café, 1,5", "", ""], ["2", '"a\nb"', "", ""], [""] * 4, [""] * 4]
    content = hint + "".join(between.join(row) + "\r\n" for row in rows)
    assert read("a.csv", content.encode(encoding)).texts == ["Café, 1,5", "a\nb"]


@pytest.mark.parametrize("name", [*WRITERS, "DataFrame"])
def test_a_usual_name_does_not_make_numbers_or_file_names_the_text(read, name):
    def texts(**columns):
        frame = pandas.DataFrame(columns)
        if name in WRITERS:
            WRITERS[name](frame, name)
        return [each.text for each in read_documents(name if name in WRITERS else frame)]

    assert texts(sentence=["1", "2", "3"], utterance=TEXTS) == TEXTS
    assert texts(document=TEXTS, author=["Ann Lee"] * 3) == TEXTS
    for names in (["a.pdf", "résumé.docx", "Annual report.pdf"], ["doc-a", "doc-b", "doc-c"], ["Tides", "A pier", "B"]):
        with pytest.raises(UnclearTextFieldError, match="'transcript', 'document'"):
            texts(document=names, transcript=TEXTS)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table", "values"])
@pytest.mark.parametrize("index", [[0, 1, 2], ["x", "y", "z"]])
def test_every_orient_of_pandas(read, orient, index):
    pandas.DataFrame({"id": [5, 6, 7], "text": TEXTS}, index).to_json("a.json", orient=orient)
    result = read("a.json")
    assert result.texts == TEXTS and (orient == "values" or result.ids == ["5", "6", "7"])


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_pandas_tables_too_large_to_see_whole(read, orient):
    texts = [f"{number} " + "word " * 20_000 for number in range(70)]
    pandas.DataFrame({"text": texts}).to_json("a.json", orient=orient)
    assert read("a.json").texts == texts


def test_a_series_and_a_missing_cell(read):
    for orient in ("index", "split"):
        pandas.Series(TEXTS).to_json("a.json", orient=orient)
        assert read("a.json").texts == TEXTS
    pandas.DataFrame({"text": ["a", None]}).to_json("a.json")
    with pytest.raises(InputError, match=r"a\.json, row 2: "):
        read("a.json")


@pytest.mark.parametrize("content", ['[{"text": "a"}]', '{"text": "a"}', '{TAIL"text": "a"}'])
def test_a_long_tail_of_blank_lines(read, content):
    """In quadratic time, this would take hours."""
    tail = "\n" * 2_000_000
    assert read("a.json", content.replace("TAIL", tail) + tail).texts == ["a"]


def test_saved_datasets(read):
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_dict({"text": TEXTS})
    datasets.DatasetDict(test=rows.select([0]), train=rows).save_to_disk("saved", num_shards={"test": 1, "train": 2})
    datasets.load_from_disk("saved").map(lambda row: {"text": row["text"].upper()})
    assert list(Path("saved/train").glob("cache-*.arrow"))
    result = read("saved")
    assert result.texts == [TEXTS[0], *TEXTS] and "cache-" in result.notes
    assert read(shutil.make_archive("saved", "gztar", "saved/train")).texts == TEXTS


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_dates_that_python_cannot_hold(read, name):
    dates = pyarrow.array([-719_500] * 3, pyarrow.date32())
    table = pyarrow.table({"day": dates, "page": pyarrow.StructArray.from_arrays([dates, TEXTS], ["day", "body"])})
    save(table, name)
    result = read(name, keep_fields=("day",))
    assert result.texts == TEXTS and result.documents[0].fields == {"day": "0000-01-29"}


def save(table, name):
    if name.endswith("parquet"):
        pyarrow.parquet.write_table(table, name, store_schema=False)
    else:
        with pyarrow.ipc.new_stream(name, table.schema) as writer:
            writer.write_table(table)


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
@pytest.mark.parametrize("nested", [False, True])
def test_a_text_repeated_by_dictionary_is_read_a_few_rows_at_a_time(read, name, nested):
    texts = pyarrow.DictionaryArray.from_arrays([0] * 100 + [1] * 400, ["short", "word " * 100_000])
    save(pyarrow.table({"text": pyarrow.StructArray.from_arrays([texts], ["body"]) if nested else texts}), name)
    tracemalloc.start()
    count = sum(1 for _ in read_documents(name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500 and peak < 90_000_000  # all the rows take 200 MB


def test_a_text_column_of_numbers_gets_a_note(read):
    assert "only numbers" in read("a.csv", "text,message\n1,The tide came in\n2,The pier was empty\n").notes
    assert read("a.csv", text_field="text").notes == ""
    assert read("b.csv", "id,text\na,1\nb,2\n").notes == ""
