import csv
import io

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe import InputError
from tokenloupe.documents.fields import UnclearTextFieldError
from tokenloupe.documents.inputs import bytes_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs

TEXTS = ['Café, "yes"; no', "two\nlines", "text", "NA"]
ROWS = [["ID", " Text ", "lang"], *[[number, text, "en"] for number, text in enumerate(TEXTS, 1)]]
UNTIDY = [["Survey, 2024"], [], *ROWS[:3], ["", "", ""], *ROWS[3:]]


def as_csv(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def save_book(name, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_untidy_tables_equal_clean_ones(read, delimiter, encoding):
    result = read("a.csv", as_csv(UNTIDY, delimiter).encode(encoding))
    assert (result.texts, result.ids, result.lines) == (TEXTS, ["1", "2", "3", "4"], [4, 5, 8, 9])


@given(st.lists(st.text('ab ,;|\t"\r\n')), st.sampled_from(",;\t"))
def test_any_cell_survives(texts, delimiter):
    content = as_csv([["id", "text"], *enumerate(texts)], delimiter).encode()
    assert [document.text for document in read_inputs(bytes_inputs(content, "a.csv"), ReadOptions())] == texts


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "sep=;\nid;text\n1;a,b\n", ["a,b"]),
        ("a.csv", "text\nHello, world\nplain\n", ["Hello, world", "plain"]),
        ("a.csv", 'text\n"Hello, world"\nplain\n', ["Hello, world", "plain"]),
        ("a.csv", 'id, text\n1, "a, b"\n', ["a, b"]),
        ("a.csv", "1,First one\n2,Second one\n", ["First one", "Second one"]),
        ("a.csv", "id,review,kind\n1,Very good,1\n2,article,2\n", ["Very good", "article"]),
        ("a.csv", "Time,What do you think?\n9:30,It is fine.\n", ["It is fine."]),
        ("a.csv", "id,text\n1,a\nid,text\n2,b\n", ["a", "b"]),
        ("a.csv", f"id,text\n1,{'a' * 200_000}\n", ["a" * 200_000]),
        ("a.tsv", 'id\ttext\n1\t"Hi," she said\n2\t"Open\n', ['"Hi," she said', '"Open']),
        ("a.csv", "id,text\n", []),
        ("a.csv", "", []),
    ],
    ids=range(12),
)
def test_tables_as_people_write_them(read, name, content, texts):
    assert read(name, content).texts == texts


@pytest.mark.parametrize("row", ["2,one, two", '2,"a" b', "2", '2,"cut'])
def test_a_bad_row_names_its_line(read, row):
    with pytest.raises(InputError, match=r"a\.csv, line 3: "):
        read("a.csv", f"id,text\n1,a\n{row}\n3,c\n")


def test_a_total_row_and_an_empty_file_are_mentioned(read):
    assert "empty in 1 record, first at a.csv, line 3" in read("a.csv", "id,text,n\n1,a,5\nTotal,,5\n").notes
    assert "no documents" in read("a.csv", "").notes


def test_twin_columns_are_not_guessed(read):
    with pytest.raises(UnclearTextFieldError):
        read("a.csv", "text,Text\na,b\n")
    assert read("a.csv", text_field="Text (2)").texts == ["b"]


def test_workbooks(read):
    save_book("a.xlsx", About=[["Made in 2024"]], First=UNTIDY, Second=[["text"], [12.0], ["a_x000D_\nb"]])
    result = read("a.xlsx")
    assert result.texts == [*TEXTS, "12", "a\r\nb"]
    assert result.ids == ["1", "2", "3", "4", "a.xlsx:Second:2", "a.xlsx:Second:3"]
    assert "2 of 3 sheets" in result.notes


def test_parquet(read):
    meta = [{"lang": "en"}] * 4
    pandas.DataFrame({"id": range(4), "Content": TEXTS, "meta": meta}).to_parquet("a.parquet", row_group_size=3)
    result = read("a.parquet", keep_fields=("meta.lang",))
    assert (result.texts, result.ids, result.lines) == (TEXTS, ["0", "1", "2", "3"], [1, 2, 3, 4])
    assert result.documents[3].fields == {"meta.lang": "en"}
    pandas.DataFrame({"text": ["a", None]}).to_parquet("a.parquet")
    with pytest.raises(InputError, match=r"a\.parquet, row 2: .*null"):
        read("a.parquet")


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_a_table_cut_short_is_an_error(read, tmp_path, name):
    frame = pandas.DataFrame({"text": TEXTS})
    (frame.to_excel if name.endswith("xlsx") else frame.to_parquet)(name)
    assert read(name).texts == TEXTS
    with pytest.raises(InputError, match=f"{name} is damaged"):
        read(name, (tmp_path / name).read_bytes()[:-30])


def test_text_that_pandas_saved_as_a_formula_is_kept(read):
    texts, saved = ["High water", "== Tides ==", "Low water", "=1+1"], io.BytesIO()
    pandas.DataFrame({"text": texts}).to_excel(saved, index=False)
    result = read("a.xlsx", saved.getvalue())
    assert result.texts == texts
    assert result.report.notes == ["a.xlsx: a formula with no saved value was read as its own text."]
