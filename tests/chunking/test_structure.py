"""The structure mode and --with-headings. Python's `ast`, markdown-it and the engines' own libraries are the judges."""

import argparse
import ast
import dataclasses
import inspect
import json.decoder
import pickle
import random
from itertools import accumulate, pairwise

import pytest
import tiktoken
import tokenizers
from markdown_it import MarkdownIt

from tokenloupe import Chunker, Document, InputError
from tokenloupe.chunking.outline import Outline
from tokenloupe.documents.document import Block

MARKDOWN = MarkdownIt("commonmark").enable("table")
WORDS = ["tide", "harbour", "μg", "中文", "👍🏽", "Boats.", "pier,", "`x`", "<é", "42"]


def cut(tokenizer, text, size, source="", **options):
    return list(Chunker(tokenizer, size, **{"mode": "structure", **options}).chunks(Document("", text, source)))


def line_starts(text):
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


def is_whole(text, start, end, chunks):
    end = start + len(text[start:end].rstrip())
    return any(chunk.char_start <= start and end <= chunk.char_end for chunk in chunks)


def random_markdown(seed):
    draw = random.Random(seed)

    def words(most):
        return "so " + " ".join(draw.choices(WORDS, k=draw.randint(1, most)))

    def several(make, most):
        return "".join(make() for _ in range(draw.randint(1, most)))

    def fence():
        return "```python\n" + several(lambda: f"# {words(3)}\ndef f():\n\n    return 1\n", 6) + "```\n"

    def indented(text, first, rest):
        return first + text[:-1].replace("\n", "\n" + rest) + "\n"

    def table():
        return "| a | b |\n|---|---|\n" + several(lambda: f"| {words(4)} | {words(9)} |\n", 9)

    makers = [
        lambda: f"{'#' * draw.randint(1, 4)} {words(6)}\n",
        lambda: f"{words(3)}\n{draw.choice('=-') * draw.randint(1, 4)}\n",
        lambda: words(60) + "\n",
        lambda: "<!--\n# no\n\n-->\n",
        lambda: "<div>\n# no\n</div>\n",
        lambda: "so\n\n    # no\n",
        lambda: several(lambda: f"- {words(12)}\n  - {words(9)}\n", 5),
        lambda: indented(words(4) + "\n" + fence(), "1. ", "   "),
        lambda: indented(fence(), "> ", "> "),
        fence,
        table,
    ]
    text = "\n".join(draw.choice(makers)() for _ in range(25))
    return text.replace("\n", "\r\n") if seed % 4 == 0 else text


@pytest.mark.parametrize("seed", range(24))
def test_blocks_rows_and_items_that_fit_stay_whole(seed, tokenizer):
    text, size, count = random_markdown(seed), 30 + 7 * seed, tiktoken.get_encoding("cl100k_base").encode_ordinary
    chunks = cut(tokenizer("cl100k_base"), text, size, "a.md", overlap=seed % 3 * 10)
    starts, fitting = line_starts(text), 0
    for token in MARKDOWN.parse(text):
        if token.type in ("fence", "table_open", "tr_open", "list_item_open"):
            start, end = starts[token.map[0]], starts[token.map[1]]
            if len(count(text[start:end])) <= size:
                fitting += 1
                assert is_whole(text, start, end, chunks), text[start:end]
    assert fitting


@pytest.mark.parametrize("seed", range(24))
def test_headings_are_those_of_commonmark(seed):
    text = random_markdown(seed)
    tokens, starts, outline = MARKDOWN.parse(text), line_starts(text), Outline(Document("", text, "a.md"))
    expected = {starts[a.map[0]]: b.content for a, b in pairwise(tokens) if a.type == "heading_open"}
    assert set(outline.starts) <= set(expected)
    assert all(title in outline.path_at(start) for start, title in expected.items())


@pytest.mark.parametrize("source", ["a.md", ""])
def test_a_comment_is_no_heading_and_a_short_underline_makes_one(source):
    text = (
        "# Setup\n\n- Run:\n  ```sh\n  # no\n  ```\n\n<!--\n# Old\n-->\n\n> # Quoted\n\nResults\n==\n\nAll is well.\n"
    )
    outline = Outline(Document("", text, source))
    assert [outline.path_at(start) for start in outline.starts] == [("Setup",), ("Results",)]


def test_plain_text_keeps_its_rules_and_underlines():
    text = "One\n===\n\nx\n\nPart\n~~~~\n\nTwo lines\nof prose\n-----\n\n# A\n%YAML\n---\n\n2. Two\n===\n"
    outline = Outline(Document("", text, "a.txt"))
    assert [outline.path_at(start) for start in outline.starts] == [("One",), ("A",), ("2. Two",)]


@pytest.mark.parametrize("mode", ["text", "structure"])
@pytest.mark.parametrize("seed", range(16))
def test_no_chunk_is_over_and_no_text_is_lost_with_any_options(mode, seed, tokenizer):
    draw, text = random.Random(seed), random_markdown(seed)
    bert = tokenizers.Tokenizer.from_buffer(tokenizer("bert").source.data)
    encoders = {
        "cl100k_base": tiktoken.get_encoding("cl100k_base").encode_ordinary,
        "bert": lambda text: bert.encode(text, add_special_tokens=False).ids,
        "t5": tokenizer("t5").encode,
    }
    specs, size = draw.sample(list(encoders), draw.randint(1, 2)), draw.choice([14, 25, 60, 200])
    overlap, prefix, with_headings = draw.choice([0, 3, size // 2]), draw.choice(["", "passage: "]), seed % 4 > 0
    options = {"mode": mode, "overlap": overlap, "prefix": prefix, "with_headings": with_headings}
    chunks = cut([tokenizer(spec) for spec in specs], text, size, draw.choice(["a.md", "a.md", "a.py"]), **options)
    covered = 0
    for chunk in chunks:
        assert chunk.char_start <= covered < chunk.char_end
        assert chunk.text == text[chunk.char_start : chunk.char_end] == text.encode()[chunk.start : chunk.end].decode()
        assert len(encoders[specs[0]](text[chunk.char_start : covered])) <= overlap
        embedded = prefix + chunk.context + chunk.text
        assert chunk.embed_text == (embedded if with_headings else None)
        assert chunk.ids == encoders[specs[0]](embedded)
        assert all(len(encoders[spec](embedded)) <= size for spec in specs)
        covered = chunk.char_end
    assert covered == len(text)


@pytest.mark.parametrize(
    ("module", "size", "overlap", "source", "frame"),
    [
        (argparse, 256, 0, "a.py", "{}"),
        (dataclasses, 100, 30, "a.py.gz", "{}"),
        (json.decoder, 300, 0, "records.jsonl", "{}"),
        (pickle, 128, 0, "a.md", "# Source\n\n````python\n{}````\n"),
    ],
)
def test_python_functions_and_classes_that_fit_stay_whole(module, size, overlap, source, frame, tokenizer):
    code, count = inspect.getsource(module), tiktoken.get_encoding("cl100k_base").encode_ordinary
    text, fitting = frame.format(code), 0
    chunks = cut(tokenizer("cl100k_base"), text, size, source, overlap=overlap)
    starts = [frame.index("{}") + start for start in line_starts(code)]
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            start = starts[min(each.lineno for each in [node, *node.decorator_list]) - 1]
            if len(count(text[start : starts[node.end_lineno]])) <= size:
                fitting += 1
                assert is_whole(text, start, starts[node.end_lineno], chunks), node.name
    assert fitting and {chunk.headings for chunk in chunks} <= {(), ("Source",)}


# Each function has something that indentation alone, or a cut at blank lines, would get wrong.
FUNCTIONS = {
    "py": '# Why.\n@cache(\n    1,\n)\ndef f(\n    a,\n):\n    x = """\ntext\n"""\n\n# old()\n    return x\n',
    "js": "/**\n * Why.\n */\nfunction f(a) {\n  a.split(/`/);\n\n  return `\ntext\n`;\n}\n",
    "ts": "// Why.\n@logged()\nexport class A {\n  f(): void {\n\n    g('/*');\n  }\n}\n",
    "java": "/** Why. */\n@Override\npublic int f(int a)\n    throws E {\n  g();\n\n  return a;\n}\n",
    "c": "/* Why.\nMore. */\nstatic int\nf(int a)\n{\n#ifdef A\n\tg('\"');\n#endif\n\nout:\n\treturn a;\n}\n",
    "cpp": '// Why.\ntemplate <class T>\nT f(T a) {\n  g(R"(\ntext\n)");\n\n  return a;\n}\n',
    "cs": '/// Why.\n[Test]\npublic int F()\n{\n    G(@"\ntext\\");\n\n    return 1;\n}\n',
    "go": "// Why.\nfunc f() string {\nloop:\n\tg()\n\n\treturn `\ntext\n`\n}\n",
    "rs": "/// Why.\n#[inline]\nfn f<'a, T>(a: &'a T)\nwhere\n    T: A,\n{\n    g('\"');\n\n    h(\"\ntext\");\n}\n",
    "rb": "# Why.\ndef f(a)\n  g(<<~TEXT)\ntext\nTEXT\n\n  a\nrescue E\n  nil\nend\n",
    "php": "/** Why. */\nfunction f($a)\n{\n    $b = <<<TEXT\ntext\nTEXT;\n\n    return $b;\n}\n",
    "sh": "# Why.\nf() {\n  echo $# ${#a}\n\n  cat <<EOF\ntext\nEOF\n}\n",
}


@pytest.mark.parametrize("suffix", FUNCTIONS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_code_is_cut_between_functions_with_their_comments(suffix, line_end, tokenizer):
    function = (FUNCTIONS[suffix] + "\n").replace("\n", line_end)
    for size in range(len(function), 2 * len(function) - 4, 3):
        assert [chunk.text for chunk in cut(tokenizer("bytes"), function * 3, size, f"a.{suffix}")] == [function] * 3


@pytest.mark.parametrize(
    ("suffix", "function"),
    [
        ("c", "int f() {\n  g(a,\n    BIT);\n\n  return 1 << BIT;\n}\n"),  # no here-document, up to the next BIT
        ("cpp", 'int f() {\n  g(R"sql(\n)"\ntext\n)sql");\n\n  return 1;\n}\n'),
        ("rs", 'fn f() {\n    g(r##"\n"#\ntext "a\n"##);\n\n    h();\n}\n'),
        ("rs", 'fn f() {\n    g(br"\\");\n\n    h("a");\n}\n'),
    ],
)
def test_shifts_and_raw_strings_do_not_hide_a_functions_end(suffix, function, tokenizer):
    function += "\n"
    for size in range(len(function), 2 * len(function) - 4, 3):
        assert [chunk.text for chunk in cut(tokenizer("bytes"), function * 3, size, f"a.{suffix}")] == [function] * 3


def test_a_class_that_is_too_large_is_cut_between_its_methods(tokenizer):
    method = "  // Why.\n  int f() {\n    g();\n\n    h();\n  }\n"
    chunks = cut(tokenizer("bytes"), "class A {\n" + method * 3 + "}\n", 2 * len(method) - 4)
    assert [chunk.text for chunk in chunks] == ["class A {\n" + method, method, method + "}\n"]
    assert [chunk.boundary for chunk in chunks] == ["statement", "statement", "end"]


@pytest.mark.parametrize("mode", ["text", "structure"])
def test_the_path_and_the_header_row_stand_in_front_but_are_not_repeated(mode, tokenizer):
    header, row = "| a | b |\n|---|---|\n", "| 1111111111 | 2222222222 |\n"
    text = f"# A\n\n{'Some words. ' * 4}\n\n## B\n\n{header}{row * 3}"
    chunks = cut(tokenizer("bytes"), text, 64, "a.md", mode=mode, with_headings=True, prefix="p: ")
    assert [chunk.context for chunk in chunks] == ["", "A\n\n", f"A > B\n\n{header}", f"A > B\n\n{header}"]
    assert chunks[-1].embed_text == f"p: A > B\n\n{header}{row}" == bytes(chunks[-1].ids).decode()
    assert not any(chunk.context_shortened for chunk in chunks)


@pytest.mark.parametrize(("size", "context"), [(32, "Inner part of it\n\n"), (20, "Inner part\n\n"), (6, "")])
def test_a_path_that_leaves_no_room_is_shortened_and_says_so(size, context, tokenizer):
    text = "# The outer heading\n\n## Inner part of it\n\n" + "word " * 20
    last = cut(tokenizer("bytes"), text, size, with_headings=True)[-1]
    assert (last.context, last.context_shortened) == (context, True)
    assert last.headings == ("The outer heading", "Inner part of it")


def test_declared_blocks_are_followed_and_the_text_is_not_read_as_markdown(tokenizer):
    text = "Intro words.\n# one\n\ntwo\nname\tage\nAnn Lee\t31\nBo Chan\t45\nCy Diaz\t27"
    code, table = text.index("#"), text.index("name")
    rows = [Block(table + 9 + 11 * number, table + 19 + 11 * number, "row") for number in range(3)]
    blocks = (Block(code, table - 1, "code"), Block(table, len(text), "table"), Block(table, table + 8, "header row"))
    document = Document("", text, "a.html", blocks=(*blocks, *rows))
    chunks = list(Chunker(tokenizer("bytes"), 22, mode="structure", with_headings=True).chunks(document))
    assert [chunk.embed_text for chunk in chunks] == [
        "Intro words.\n",
        "# one\n\ntwo\nname\tage\n",
        "name\tage\nAnn Lee\t31\n",
        "name\tage\nBo Chan\t45\n",
        "name\tage\nCy Diaz\t27",
    ]


def test_ids_are_cut_without_headings(tokenizer):
    with pytest.raises(InputError, match="window cuts ids, so it takes no with_headings"):
        Chunker(tokenizer("bytes"), 8, mode="window", with_headings=True)


@pytest.mark.parametrize(
    "sentence", ["ሰላም ነው ለዓለም።", "မင်္ဂလာပါ၊ ခင်ဗျာ။", "សួស្តី ។ល។ លោក។", "བཀྲ་ཤིས་བདེ་ལེགས། །", "Ժամը 12։30 է արդեն։"]
)
@pytest.mark.parametrize("space", ["", " "])
def test_sentences_end_in_other_scripts(sentence, space, tokenizer):
    size = len(sentence.encode()) * 17 // 10
    first = cut(tokenizer("bytes"), space.join([sentence] * 3), size, mode="text")[0]
    assert (first.text, first.boundary) == (sentence, "sentence")
