import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe import InputError, load
from tokenloupe.documents import limits
from tokenloupe.documents.compression import BLOCK_BYTES
from tokenloupe.documents.document import Document, batched
from tokenloupe.documents.encoding import decode_text
from tokenloupe.documents.inputs import text_input
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.documents.streams import split_lines

SAMPLE_DATA = Path(__file__).resolve().parents[2] / "sample_data"
WESTERN = "Un café très crème – “Grüße” für 5 €\r\nEl niño\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_give_the_same_text(read, encoding):
    result = read("a.txt", WESTERN.encode(encoding))
    assert result.texts == [WESTERN] == [decode_text(WESTERN.encode(encoding), "a").text]
    assert ("guess" in result.notes) == (encoding in ("cp1252", "utf-16-le", "utf-16-be"))


@pytest.mark.parametrize(
    ("language", "encoding"),
    [
        *[(language, "cp1252") for language in ("fra_Latn", "deu_Latn", "spa_Latn")],
        *[("rus_Cyrl", "cp1251"), ("ell_Grek", "cp1253"), ("tur_Latn", "cp1254"), ("heb_Hebr", "cp1255")],
        *[("jpn_Jpan", "cp932"), ("zho_Hans", "gbk"), ("kor_Hang", "cp949")],
        *[("rus_Cyrl", "koi8_r"), ("rus_Cyrl", "cp866"), ("deu_Latn", "mac_roman"), ("jpn_Jpan", "euc_jp")],
    ],
)
def test_national_code_pages(read, language, encoding):
    data = (SAMPLE_DATA / "languages" / f"{language}.txt").read_text("utf-8").encode(encoding, "ignore")
    assert read("a.txt", data).texts == [data.decode(encoding)]


@pytest.mark.parametrize(
    ("line", "count", "damage"),
    [("café", 3, b"\xe9"), ("café", 300_000, b"\xe9"), ("plain", 3, b"\xff"), ("plain", 300_000, b"\xe9")],
)
def test_a_bad_byte_in_utf8_is_an_error_with_its_line(read, line, count, damage):
    data = f"{line}\n".encode() * count + b"a" + damage + b"b\nend\n"
    with pytest.raises(InputError, match=f"a.txt, line {count + 1}: .*UTF-8"):
        read("a.txt", data)


@pytest.mark.parametrize("language", ["fra_Latn", "rus_Cyrl", "zho_Hans", "hin_Deva"])
def test_damaged_utf8_never_becomes_another_encoding(language):
    clean, rng = (SAMPLE_DATA / "languages" / f"{language}.txt").read_bytes(), random.Random(0)
    for _ in range(30):
        data = bytearray(clean)
        for _ in range(rng.randint(1, 5)):
            place = rng.choice([at for at, byte in enumerate(data) if byte < 128])
            data[place] = rng.randrange(128, 256)
        with pytest.raises(InputError, match="not valid UTF-8"):
            decode_text(bytes(data), "a")


@pytest.mark.parametrize("shift", ["", "a"])
@pytest.mark.parametrize("encoding", ["cp932", "utf-16-le", "utf-8"])
def test_the_first_block_may_end_inside_a_character(read, encoding, shift):
    text = shift + "今日は良い天気ですね。私たちは 3 時に公園へ行きます。\n" * 25_000
    assert read("a.txt", text.encode(encoding)).texts == [text]


def test_the_whole_first_block_is_judged(read):
    text = "A plain line of text.\n" * 20_000 + WESTERN
    assert read("a.txt", text.encode("cp1252")).texts == [text]


def test_a_zero_in_utf8_is_no_reason_to_guess(read):
    text = "A log with one \0 in it.\n" + "A plain line of text.\n" * 50_000 + WESTERN
    result = read("a.txt", text)
    assert (result.texts, result.notes) == ([text], "")


def test_a_bad_line_can_be_skipped_in_any_encoding(read):
    data = "one\n".encode("utf-16") + b"\x00\xd8" + "x\nthree".encode("utf-16-le")
    result = read("a.txt", data, per="line", skip_bad=True)
    assert result.texts == ["one", "three"] and "line 2" in result.report.skipped_summary


@pytest.mark.parametrize("data", [random.Random(0).randbytes(2000), bytes(500), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0"])
def test_binary_files_are_errors(read, data):
    with pytest.raises(InputError, match="binary"):
        read("a.txt", data)


@pytest.mark.parametrize("dtype", ["<u2", "<u4", "<i8"])
@pytest.mark.parametrize("tokenizer", ["gpt2", "bert", "t5"])
def test_token_ids_are_not_taken_for_text(read, tokenizer, dtype):
    ids = load(tokenizer).encode((SAMPLE_DATA / "prose.md").read_text("utf-8"))
    with pytest.raises(InputError, match="binary"):
        read("train.bin", np.array(ids, dtype).tobytes())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_and_paragraphs(read, end):
    content = "a\u2028a\n b \n\n \nc\n".replace("\n", end)
    lines, paragraphs = read("a.txt", content, per="line"), read("a.txt", per="paragraph")
    assert (lines.texts, lines.ids) == (["a\u2028a", " b ", "c"], ["a.txt:1", "a.txt:2", "a.txt:5"])
    assert (paragraphs.texts, paragraphs.lines) == ([f"a\u2028a{end} b ", "c"], [1, 5])


def test_separators(read):
    result = read("a.txt", "a<|end|>b\n<|end|>\nc<|end|>\n", separator="<|end|>")
    assert (result.texts, result.ids) == (["a", "b\n", "\nc"], ["a.txt:1", "a.txt:1#2", "a.txt:2"])
    assert read("a.txt", "a\r\n---\r\nb", separator="\n---\n").texts == ["a", "b"]
    long = "x" * (BLOCK_BYTES - 3)
    assert read("a.txt", f"{long}<|end|>y", separator="<|end|>").texts == [long, "y"]


@given(st.lists(st.text("a\r\n\f", max_size=5).map(str.encode)))
def test_lines_do_not_depend_on_where_blocks_end(blocks):
    assert list(split_lines(blocks, "a")) == b"".join(blocks).splitlines(keepends=True)


@given(st.text() | st.sampled_from(['{"text": "a"}', "%PDF-1.4", "\ufeff\0\0"]))
def test_typed_text_is_taken_as_it_is(text):
    assert [document.text for document in read_inputs([text_input(text)], ReadOptions())] == [text]


def test_surrogates_in_typed_text_are_counted():
    report = ReadReport()
    (document,) = read_inputs([text_input("a\ud800b")], ReadOptions(), report)
    assert (document.text, report.replaced_surrogates) == ("a\ufffdb", 1)


def test_the_size_limit_says_what_to_do(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 100)
    with pytest.raises(InputError, match=r"limit.*--per line"):
        read("a.txt", "line\n" * 30)
    assert len(read("a.txt", per="line").texts) == 30


def test_batches_count_bytes():
    documents = [Document("", text, "") for text in ["é" * 100, "a" * 100, "a" * 100, "a" * 900, ""]]
    assert [len(batch) for batch in batched(documents, 300)] == [2, 1, 1, 1]
