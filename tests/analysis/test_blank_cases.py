"""Empty and whitespace-only texts are cases too, however they are given."""

import csv
import io
import json

import openpyxl
import pytest

import tokenloupe

CASES = ["a b", "", " ", "c", "\t", "d"]


def as_csv(*, header, row):
    text = io.StringIO()
    csv.writer(text).writerows([header, *map(row, CASES)])
    return text.getvalue().encode()


def as_xlsx():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for text in ["text", *CASES]:
        book.active.append([text])
    book.save(data)
    return data.getvalue()


WAYS = {
    "lines": ("cases.txt", "".join(f"{text}\n" for text in CASES).encode(), ["--per", "line"]),
    "windows lines": ("cases.txt", "\r\n".join(CASES).encode(), ["--per", "line"]),
    "between separators": ("cases.txt", "|".join(CASES).encode(), ["--separator", "|"]),
    "before separators": ("cases.txt", ("|".join(CASES) + "|\n").encode(), ["--separator", "|"]),
    "one column": ("cases.csv", as_csv(header=["text"], row=lambda text: [text]), []),
    "two columns": ("cases.csv", as_csv(header=["note", "text"], row=lambda text: ["", text]) + b"\r\n", []),
    "xlsx": ("cases.xlsx", as_xlsx(), []),
    "jsonl": ("cases.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in CASES).encode(), []),
    "json": ("cases.json", json.dumps(CASES).encode(), []),
}


def listing(texts):
    return "".join(" ".join(map(str, text.encode())) + "\n" for text in texts).encode()


@pytest.fixture(params=WAYS)
def given(request, tmp_path):
    name, data, flags = WAYS[request.param]
    (tmp_path / name).write_bytes(data)
    return ["agree", "-t", "bytes", tmp_path / name, *flags, "--json"]


def test_every_case_has_its_line(given, cli):
    right = cli(*given, "--ids", "-", stdin=listing(CASES))
    assert (right.status, json.loads(right.out)["documents"]) == (0, len(CASES))
    stripping = cli(*given, "--ids", "-", stdin=listing(map(str.strip, CASES)))
    assert (stripping.status, json.loads(stripping.out)["differing"]) == (1, 2)


def test_a_strict_check_gives_them_to_any_side(given, cli):
    assert json.loads(cli(*given, "-t", "bytes", "--strict").out)["documents"] == len(CASES)


def test_what_the_first_release_passed_over_is_said(cli):
    given = ["agree", "-t", "bytes", "--text", "a\n \nb\n\n", "--per", "line"]
    result = cli(*given, "--ids", "-", stdin=b"97\n98\n")
    assert (result.status, "2 blank texts went unchecked" in result.err) == (0, True)
    result = cli(*given, "--ids", "-", "--strict", stdin=b"97\n98\n")
    assert (result.status, "2 lists of ids for 4 documents, 2 of them blank" in result.err) == (2, True)
    result = cli(*given, "-t", "bytes")
    assert "agree on all 2 documents" in result.out
    assert "Passed over 2 blank texts" in result.err


@pytest.mark.parametrize(
    ("text", "ids", "documents"),
    [
        ("a|", "[[97], []]", 2),
        ("a|", "97\n", 1),
        ("|a", "\n97", 2),
        ("a|b||", "97\n98\n", 3),
        (" ", "32", 1),
        ("", "", 1),
    ],
)
def test_blank_cases_at_the_ends(text, ids, documents, cli):
    result = cli("agree", "-t", "bytes", "--text", text, "--separator", "|", "--ids", "-", "--json", stdin=ids.encode())
    assert (result.status, json.loads(result.out)["documents"]) == (0, documents)


def test_blank_files_and_texts(tmp_path):
    (tmp_path / "cases").mkdir()
    for number, text in enumerate(CASES):
        (tmp_path / f"cases/{number}.txt").write_text(text)
    (tmp_path / "ids").write_bytes(listing(map(str.strip, CASES)))
    for given in ({"inputs": tmp_path / "cases"}, {"texts": CASES}):
        result = tokenloupe.agree("bytes", ids=tmp_path / "ids", **given)
        assert (result.documents, result.differing) == (len(CASES), 2)


def test_the_cases_of_llama_cpp(shared, cli):
    folder = shared / "gguf"
    separator, ids = r"\n__ggml_vocab_test__\n", folder / "ggml-vocab-gpt-2.gguf.out"
    result = cli("agree", "-t", "gpt2", folder / "cases.inp", "--separator", separator, "--ids", ids, "--strict")
    assert result.status == 0
    assert f"agree on all {ids.read_text().count(chr(10))} documents" in result.out
    assert "6 of 6 parts could not be checked" in result.out


def test_ids_for_each_line_of_one_document_are_pointed_out(cli, tmp_path):
    (text := tmp_path / "cases.txt").write_text("ab\nc\n")
    (ids := tmp_path / "ids.txt").write_text("97 98\n99\n")
    whole = cli("agree", "-t", "bytes", text, "--ids", ids)
    assert whole.status == 1 and "each of the 2 lines" in whole.out + whole.err
    assert cli("agree", "-t", "bytes", text, "--ids", ids, "--per", "line").status == 0
    ids.write_text("97 98 10\n99 10\n")  # one list that was wrapped
    wrapped = cli("agree", "-t", "bytes", text, "--ids", ids)
    assert wrapped.status == 0 and "each of the 2 lines" not in wrapped.out + wrapped.err
