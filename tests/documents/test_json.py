import gzip
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe import InputError, read_documents
from tokenloupe.documents import limits
from tokenloupe.documents.fields import UnclearTextFieldError
from tokenloupe.documents.inputs import bytes_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs

RECORDS = [{"id": "a", "text": "one\u2028é"}, {"id": 7, "text": ""}, {"id": "c", "text": "x\r\ny"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "A.JSON.gz", "data"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace('"text"', '"Text"').replace('"id"', '"ID"'),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"version": "one", "data": RECORDS, "rows": 3}, indent=2),
    ],
    ids=range(7),
)
def test_layouts_give_the_same_documents(read, name, content):
    result = read(name, gzip.compress(content.encode()) if name.endswith("gz") else content)
    assert (result.texts, result.ids) == ([record["text"] for record in RECORDS], ["a", "7", "c"])


@given(st.lists(st.text()), st.sampled_from([None, 1]), st.booleans())
def test_any_text_survives(texts, indent, escaped):
    records = [{"text": text} for text in texts]
    lines = "\n".join(json.dumps(record, ensure_ascii=escaped) for record in records)
    for name, content in [("a.json", json.dumps(records, indent=indent, ensure_ascii=escaped)), ("a.jsonl", lines)]:
        documents = list(read_inputs(bytes_inputs(content.encode(), name), ReadOptions()))
        assert [document.text for document in documents] == texts
        assert len({document.id for document in documents}) == len(texts)


def test_nested_fields(read):
    content = '{"doc": {"words": "a", "key": 5}, "meta": {"lang": "en"}}\n\n{"doc": {"words": "b"}}'
    result = read("a.jsonl", content, text_field="doc.words", id_field="doc.key", keep_fields=("meta.lang",))
    assert (result.texts, result.ids) == (["a", "b"], ["5", "a.jsonl:3"])
    assert [document.fields for document in result.documents] == [{"meta.lang": "en"}, {"meta.lang": None}]
    with pytest.raises(InputError, match="no id field 'kye'"):
        read("a.jsonl", text_field="doc.words", id_field="kye")


@pytest.mark.parametrize(
    ("record", "options", "candidates"),
    [
        ({"question": "Why?", "answer": "Because.", "n": 1}, {}, ("answer", "question")),
        ({"origin": "web", "turns": [{"content": "Hello"}]}, {}, ("turns.0.content", "origin")),
        ({"id": 1, "lang": "en"}, {}, ("lang",)),
        ({"text": "a"}, {"text_field": "body"}, ("text",)),
    ],
)
def test_an_unclear_text_field_lists_the_candidates(read, record, options, candidates):
    with pytest.raises(UnclearTextFieldError, match="--text-field") as raised:
        read("a.jsonl", json.dumps(record), **options)
    assert raised.value.candidates == candidates


def test_a_chosen_field_is_stated(read):
    result = read("a.jsonl", '{"id": "x", "date": "2024-01-01", "review": "Very good"}')
    assert result.texts == ["Very good"] and "'review'" in result.notes


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize(
    "bad",
    [b'{"text": "cut', b'{"text": null}', b'{"text": 5}', b"{}", b"[1]", b'{"text": "\xff"}', b"[" * 99_999],
    ids=range(7),
)
def test_the_first_bad_record_stops_the_run_unless_skipped(read, name, bad):
    content = b'{"text": "a"}\n' + bad + b'\n{"text": "c"}\nnot json\n'
    with pytest.raises(InputError, match=f"{name}, line 2: "):
        read(name, content)
    result = read(name, skip_bad=True)
    assert (result.texts, result.lines, result.report.skipped) == (["a", "c"], [1, 3], 2)


@pytest.mark.parametrize("content", ['{"text": "a\\ud800b", "n": NaN}\n{"text": "c"}', '["a\\ud800b", "c"]'])
def test_what_python_writes_is_read(read, content):
    result = read("a.json", content)
    assert result.texts == ["a\ufffdb", "c"] and "1 lone surrogate" in result.notes


@pytest.mark.parametrize(
    ("content", "cause"), [('// note\n["a"]', "comments"), ('```json\n["a"]\n```', "fence"), ('["a",]', "comma")]
)
def test_hand_edited_json_gets_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("a.json", content)


def test_nesting_up_to_the_limit_is_read(read):
    record = f'{{"text": "a\\ud800", "deep": {"[" * limits.MAX_NESTING}{"]" * limits.MAX_NESTING}}}'
    assert read("a.jsonl", record).texts == read("a.json", record).texts == ["a\ufffd"]


@pytest.mark.parametrize("content", ['[\n{"text": "a"},\n{"text": "b"}', '[\n{"text": "a"},\n{"text": "b'])
def test_an_array_cut_short_is_an_error_even_when_skipping(read, content):
    with pytest.raises(InputError, match=r"a\.json, line 3: "):
        read("a.json", content, skip_bad=True)


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), [("", ""), ('{"data": ', "}")])
def test_a_big_array_streams(tmp_path, before, after):
    record = json.dumps({"text": "word " * 4000})
    (tmp_path / "a.json").write_text(before + "[" + ",\n".join([record] * 3000) + "]" + after)
    tracemalloc.start()
    lines = [document.line for document in read_documents(tmp_path / "a.json")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lines == list(range(1, 3001)) and peak < 40_000_000  # the file has 60 MB
