"""Chunks beside LangChain's and chonkie's: the time, and the share of what fit but was cut.

python benchmarks/chunking.py CORPUS [--quick]

The folder is the standard library's Python, NumPy's C headers, the Markdown that installed packages ship, and that
Markdown as HTML. Python's `ast`, Pygments, markdown-it and BeautifulSoup say where its functions and blocks are.
"""

import argparse
import ast
import logging
import re
import sysconfig
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

import numpy
import tiktoken
import tokenizers
from bs4 import BeautifulSoup
from chonkie import RecursiveChunker, RecursiveLevel, RecursiveRules
from langchain_text_splitters import Language, RecursiveCharacterTextSplitter
from markdown_it import MarkdownIt
from pygments.lexers import CLexer
from pygments.token import Name, Punctuation

import tokenloupe

SIZE, CHECKED = 256, 25_000
MARKDOWN = MarkdownIt("commonmark").enable("table")
BLOCKS = {"fence": "code blocks", "table_open": "tables", "tr_open": "rows", "list_item_open": "items"}
TAGS = {"pre": "code blocks", "table": "tables", "tr": "rows", "li": "items"}
LANGUAGES = {"py": Language.PYTHON, "h": Language.C, "md": Language.MARKDOWN, "html": Language.MARKDOWN}


def counter(spec):
    """The engine's own tokenizer, and a function that counts with it."""
    ours = tokenloupe.load(spec)
    if ours.engine == "tiktoken":
        native = tiktoken.get_encoding(spec)
        return native, lambda text: len(native.encode_ordinary(text))
    native = tokenizers.Tokenizer.from_buffer(ours.source.data)
    native.no_padding()
    native.no_truncation()
    return native, lambda text: len(native.encode(text, add_special_tokens=False))


def contenders(spec, kind=None):
    """Each takes a document and gives texts. The others get their splitter for this kind of file."""
    native, count = counter(spec)

    def ours(mode):
        chunker = tokenloupe.Chunker(spec, SIZE, mode=mode)
        return lambda document: [chunk.text for chunk in chunker.chunks(document)]

    def chonkie_with(rules):
        chunker = RecursiveChunker(native, chunk_size=SIZE, rules=rules)
        return lambda document: [chunk.text for chunk in chunker.chunk(document.text)]

    sizes = {"chunk_size": SIZE, "chunk_overlap": 0, "length_function": count}
    langchain, rules = RecursiveCharacterTextSplitter(**sizes), RecursiveRules()
    if kind:
        langchain = RecursiveCharacterTextSplitter.from_language(LANGUAGES[kind], **sizes)
    if kind in ("md", "html", "py"):  # chonkie downloads its recipes, and the grammars of its code chunker
        starts = ["\nclass ", "\ndef ", "\n    def "] if kind == "py" else [f"\n{'#' * n} " for n in range(1, 7)]
        rules = RecursiveRules([RecursiveLevel(starts, include_delim="next"), *rules.levels])
    return {
        "tokenloupe, text": ours("text"),
        "tokenloupe, structure": ours("structure"),
        "LangChain": lambda document: langchain.split_text(document.text),
        "chonkie": chonkie_with(rules),
    }


def python_units(text):
    lines = text.split("\n")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(each.lineno for each in [node, *node.decorator_list])
            kind = "classes" if isinstance(node, ast.ClassDef) else "functions"
            yield kind, "\n".join(lines[first - 1 : node.end_lineno]) + "\n"


def c_units(text):
    """From the line that names a function to the brace that closes it."""
    start, depth = None, 0
    for offset, token, value in CLexer().get_tokens_unprocessed(text):
        if token is Name.Function and not depth:
            start = text.rfind("\n", 0, offset) + 1
        elif token is Punctuation and start is not None:
            depth += (value == "{") - (value == "}")
            if not depth and value in ";}":
                if value == "}":
                    yield "functions", text[start : offset + 2]
                start = None


def markdown_units(text):
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    for token in MARKDOWN.parse(text):
        if token.type in BLOCKS:
            yield BLOCKS[token.type], text[starts[token.map[0]] : starts[token.map[1]]].rstrip() + "\n"


def html_units(markup):
    for element in BeautifulSoup(markup, "html.parser").find_all(list(TAGS)):
        yield TAGS[element.name], element.get_text()


def letters(text):
    """Splitters drop blanks, and a reader of HTML adds bullets and bars, so texts are compared without them."""
    return re.sub(r"[\W\d]+", "", text)


def folder(most_bytes, scratch):
    """For each kind of file: its documents, each with the units that a judge finds in it."""

    def read(paths):
        texts, total = {}, 0
        for path in sorted(paths):
            text = path.read_text("utf-8", "replace")
            if text.strip() and (total := total + len(text)) <= most_bytes:
                texts[str(path)] = text
        return texts

    markdown = read(Path(sysconfig.get_path("purelib")).rglob("*.md"))
    for kind, texts, judge in [
        ("py", read(Path(sysconfig.get_path("stdlib")).glob("*.py")), python_units),
        ("h", read(Path(numpy.get_include()).rglob("*.h")), c_units),
        ("md", markdown, markdown_units),
    ]:
        yield kind, [(tokenloupe.Document(name, text, name), list(judge(text))) for name, text in texts.items()]
    pages = []
    for number, text in enumerate(markdown.values()):  # everyone cuts the text that tokenloupe reads from the page
        (path := Path(scratch, f"{number}.html")).write_text(markup := MARKDOWN.render(text), "utf-8")
        pages += [(page, list(html_units(markup))) for page in tokenloupe.read_documents(path, input_format="html")]
    yield "html", pages


def race(spec, title, judged, kind=None):
    _, count = counter(spec)
    print(f"{spec}, {title}, {sum(len(document.text.encode()) for document, _ in judged) / 1e6:.1f} MB")
    fitting = [[(name, letters(unit)) for name, unit in units if count(unit) <= SIZE] for _, units in judged]
    totals = Counter(name for units in fitting for name, _ in units)
    for name, split in contenders(spec, kind).items():
        split(tokenloupe.Document("", "Load whatever loads late. " * 200, ""))
        began = time.process_time()
        results = [split(document) for document, _ in judged]
        seconds = time.process_time() - began
        chunks = [chunk for result in results for chunk in result]
        over = sum(count(chunk) > SIZE for chunk in chunks[:CHECKED])
        cut = Counter()
        for result, units in zip(results, fitting, strict=True):
            joined = " ".join(map(letters, result)) if units else ""
            cut.update(unit_name for unit_name, unit in units if unit not in joined)
        shares = ", ".join(f"{cut[each] / total:.1%} of {total:,} {each}" for each, total in sorted(totals.items()))
        checked = f"{over} of {min(len(chunks), CHECKED):,} over"
        print(
            f"  {name:22}{seconds:6.2f} s of CPU {len(chunks):6} chunks, {checked}",
            shares and f"; cut: {shares}",
            sep="",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="without it, only the folder is cut")
    parser.add_argument("--quick", action="store_true", help="less text, for a run of under two minutes")
    arguments = parser.parse_args()
    logging.getLogger("tokenloupe").setLevel(logging.ERROR)  # the reader's notes on each page would bury the figures
    if arguments.corpus:
        documents = list(tokenloupe.read_documents(Path(arguments.corpus, "part-0.jsonl")))
        tenth = documents[: len(documents) // 10]
        one_text = tokenloupe.Document("", "\n\n".join(document.text for document in tenth), "")
        for spec, title, chosen in [
            ("cl100k_base", "documents", documents[: len(documents) // 4] if arguments.quick else documents),
            ("minilm", "documents", tenth[: len(tenth) // 3] if arguments.quick else tenth),
            ("cl100k_base", "one text", [one_text]),
        ]:
            race(spec, title, [(document, []) for document in chosen])
    with tempfile.TemporaryDirectory() as scratch:
        for kind, judged in folder(1_500_000 if arguments.quick else 10_000_000, scratch):
            race("cl100k_base", f"{len(judged)} .{kind} files", judged, kind)


if __name__ == "__main__":
    main()
