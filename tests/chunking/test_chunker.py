import random
from itertools import pairwise

import pytest
import regex
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe import Chunker, Document, InputError
from tokenloupe.chunking.fit import model_length
from tokenloupe.chunking.outline import Outline
from tokenloupe.workspace.paths import SAMPLE_FOLDER

FAMILY = "👨\u200d👩\u200d👧\u200d👦"
PARTS = [
    "word",
    " ",
    " the",
    ". ",
    "\n",
    "\r\n",
    "\n\n",
    "# Title\n",
    "。",
    "中文",
    "हिन्दी",
    "e\u0301",
    "🇯🇵",
    "\u200b",
    "👍🏽",
]
texts = st.lists(st.sampled_from(PARTS), max_size=80).map("".join)


def check(text, chunks, tokenizers, size, **switches):
    covered, data = 0, text.encode()
    for index, chunk in enumerate(chunks):
        assert chunk.index == index and chunk.char_start <= covered < chunk.char_end
        assert chunk.text == text[chunk.char_start : chunk.char_end] == data[chunk.start : chunk.end].decode()
        assert chunk.ids == tokenizers[0].encode(chunk.text, **switches)
        assert all(len(each.encode(chunk.text, **switches)) <= size for each in tokenizers)
        covered = chunk.char_end
    assert covered == len(text)


@pytest.mark.parametrize("specs", [["gpt2"], ["t5"], ["bert"], ["bert", "gpt2", "t5"]], ids=str)
@given(text=texts, size=st.integers(12, 40), overlap=st.integers(0, 9), add=st.booleans())
def test_text_chunks_fit_cover_and_keep_graphemes(specs, tokenizer, text, size, overlap, add):
    tokenizers = [tokenizer(spec) for spec in specs]
    chunks = list(Chunker(tokenizers, size, overlap=overlap, add_special=add).chunks(text))
    check(text, chunks, tokenizers, size, add_special=add)
    graphemes = {match.end() for match in regex.finditer(r"\X", text)}
    assert all(chunk.char_end in graphemes or chunk.boundary == "code point" for chunk in chunks)
    for before, after in pairwise(chunks):
        assert before.char_start < after.char_start
        assert len(tokenizers[0].encode(text[after.char_start : before.char_end])) <= overlap


def test_a_novel_on_t5_never_goes_over_and_fills_its_chunks(tokenizer, shared):
    text = (shared / "texts/botchan.txt").read_bytes().decode("utf-8-sig")
    chunks = list(Chunker(tokenizer("t5"), 128, overlap=16).chunks(text))
    check(text, chunks, [tokenizer("t5")], 128)
    assert sum(len(chunk.ids) for chunk in chunks) / len(chunks) > 96
    assert sum(after.start < before.end for before, after in pairwise(chunks)) > 0.9 * len(chunks)


def test_hindi_windows_show_broken_characters_and_text_chunks_have_none(tokenizer, shared):
    text, subject = (shared / "flores200/dev/hin_Deva.dev").read_text()[:20_000], tokenizer("cl100k_base")
    check(text, list(Chunker(subject, 256).chunks(text)), [subject], 256)
    cut = list(Chunker(subject, 256, mode="window").chunks(text))
    assert [token_id for chunk in cut for token_id in chunk.ids] == subject.encode(text)
    broken = [chunk.boundary == "byte" for chunk in cut]
    assert any(broken) and broken == [subject.decode(chunk.ids).endswith("\ufffd") for chunk in cut]


@pytest.mark.parametrize(
    ("text", "first", "boundary"),
    [
        ("aaaa bbb\n# H\ncc\n\ndd ee ff gg", "aaaa bbb\n", "heading"),
        ("aaaa bbbb cc\n\nDd. Ee ff gg", "aaaa bbbb cc\n\n", "paragraph"),
        ("aaaa bbbb cc. Dd\nee ff gg", "aaaa bbbb cc.", "sentence"),
        ("aaaa bbbb cc\nDd ee ff gg", "aaaa bbbb cc\n", "line"),
        ("aaaa bbbb Dr. Dd ee ffffff", "aaaa bbbb Dr. Dd ee", "word"),
        ("a" * 19 + "e\u0301", "a" * 19, "grapheme"),
        ("a" * 20, "a" * 20, "end"),
    ],
)
def test_the_best_boundary_wins(text, first, boundary, tokenizer):
    chunk = next(Chunker(tokenizer("bytes"), 20).chunks(text))
    assert (chunk.text, chunk.boundary) == (first, boundary)


def test_size_wins_over_a_grapheme_and_one_code_point_is_the_end(tokenizer):
    chunks = list(Chunker(tokenizer("gpt2"), 8).chunks(FAMILY))
    check(FAMILY, chunks, [tokenizer("gpt2")], 8)
    assert chunks[0].boundary == "code point"
    with pytest.raises(InputError, match=r"a.txt, line 3: .*at byte 1 takes 3 tokens"):
        list(Chunker(tokenizer("gpt2"), 2).chunks(Document(id="x", text="a🦊", source="a.txt", line=3)))


@pytest.mark.parametrize("mode", ["text", "window"])
def test_no_chunk_is_only_overlap(mode, tokenizer):
    assert [chunk.text for chunk in Chunker(tokenizer("bytes"), 4, mode=mode, overlap=2).chunks("abc")] == ["abc"]


def test_trim_adds_bos_and_eos_before_the_cut(tokenizer):
    trim = Chunker(tokenizer("t5"), 3, mode="trim", add_eos=True)
    assert [(chunk.ids, chunk.trimmed) for chunk in trim.chunks("Hello world")] == [([8774, 296, 1], 0)]
    assert [(chunk.text, chunk.trimmed) for chunk in trim.chunks("Hello world again")] == [("Hello world again", 1)]
    with pytest.raises(InputError, match="t5 has no BOS"):
        Chunker(tokenizer("t5"), 3, mode="trim", add_bos=True)


def test_fit_takes_the_models_own_length_with_prefix_and_added_tokens(tokenizer):
    assert [model_length(tokenizer(spec)) for spec in ("minilm", "bert", "roberta", "gpt2")] == [256, 512, 512, 1024]
    minilm = tokenizer("minilm")
    chunks = list(Chunker(minilm, fit=True, prefix="passage: ").chunks("word " * 600))
    assert len(chunks[0].ids) == 256
    assert all(chunk.ids == minilm.encode("passage: " + chunk.text, add_special=True) for chunk in chunks)


def test_chunks_carry_page_and_heading_path(tokenizer):
    text = "# A\naaaa\n```\n# no\n```\n## B\nbbbbbbbbbbbbbbb\n\nC\n===\ncccccccccc"
    document = Document(id="x", text=text, source="a.pdf", line=1, page_starts=(0, text.index("## B")))
    cited = [(chunk.page, chunk.headings) for chunk in Chunker(tokenizer("bytes"), 24).chunks(document)]
    assert cited == [(1, ("A",)), (2, ("A", "B")), (2, ("C",))]


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["a", " ", "🇯🇵", "\u0301", "A few words. "])
def test_the_text_is_encoded_a_bounded_number_of_times(unit, tokenizer, monkeypatch):
    subject, seen, text = tokenizer("sample-bpe"), [], unit * (100_000 // len(unit))
    monkeypatch.setenv("TOKENLOUPE_FAST", "0")
    encode = subject.encode
    monkeypatch.setattr(subject, "encode", lambda text, **_: seen.append(len(text)) or encode(text))
    assert "".join(chunk.text for chunk in Chunker(subject, 64).chunks(text)) == text
    assert sum(seen) < 12 * len(text)


def test_sample_prose_is_cut_at_its_structure(tokenizer):
    chunks = Chunker(tokenizer("gpt2"), 256).chunks((SAMPLE_FOLDER / "prose.md").read_text())
    assert {chunk.boundary for chunk in chunks} <= {"heading", "paragraph", "sentence", "end"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base", "o200k_base", "bert", "mbert"])
def test_ids_taken_from_between_seams_are_the_engines_own(name, tokenizer):
    parts = [*PARTS, "it's", "'", "A", "  ", "\t", "123", "/", "é", "x y", "'LL ", *"Яяの中\r.,:(\\\0"]
    text = "".join(random.Random(0).choices(parts, k=20_000))  # longer than one block
    subject = tokenizer(name)
    reference = tiktoken.get_encoding(name).encode_ordinary if name.endswith("_base") else subject.encode
    for size, overlap, prefix in ((24, 0, ""), (100, 30, "passage: ")):
        for chunk in Chunker(subject, size, overlap=overlap, prefix=prefix).chunks(text):
            assert chunk.ids == reference(prefix + chunk.text) and len(chunk.ids) <= size


@pytest.mark.parametrize(
    ("source", "text", "titles"),
    [
        ("a.md", "```x``` is inline.\n\n# A\nx\n", ["A"]),
        ("a.md", "```\n```sh\n# no\n```\n# A\n", ["A"]),
        ("a.md", "1. Run:\n\n    ```sh\n    # no\n    ```\n\n # A\n", ["A"]),
        ("a.md", "---\r\nx: 1\r\n# no\r\n\r\ny: 2\r\n---\r\n# A\r\nx\r\n\r\nB\r\n---\r\n", ["A", "B"]),
        ("a.md", "~~~~sh\n# no\n~~~~\n# A\n", ["A"]),
        ("a.py.gz", "# no\n", []),
        ("src/Makefile", "# no\n", []),
    ],
)
def test_only_real_markdown_headings_count(source, text, titles):
    outline = Outline(Document(id="", text=text, source=source, line=1))
    assert [outline.path_at(start)[-1] for start in outline.starts] == titles


def test_a_section_keeps_its_headings_and_is_cited_under_them_despite_overlap(tokenizer):
    first, second = "# A\n\nsome words go here\n\n", "# B\n\n## C\n\nmore words go here"
    chunks = Chunker(tokenizer("bytes"), 40, overlap=12).chunks(first + second)
    assert [(chunk.text, chunk.headings) for chunk in chunks] == [(first, ("A",)), (second, ("B", "C"))]


def test_a_prefix_that_leaves_no_room_is_refused_before_any_document(tokenizer):
    with pytest.raises(InputError, match=r"^A size of 4 leaves no room"):
        Chunker(tokenizer("bytes"), 4, prefix="passage: ")
