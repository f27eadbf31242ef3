"""A tokenizer answers for itself."""

import ast
import doctest
from functools import cache
from pathlib import Path

import pytest
import tiktoken

import tokenloupe
from tokenloupe import load
from tokenloupe.core import tokenizer as tokenizer_module

LIBRARY = Path(tokenloupe.__file__).parent
# These two hold other libraries' objects: live ones to be loaded, and anything with `encode` for Grain.
FOREIGN = ("loading/live/", "chunking/transforms.py")
# These write an engine's own file again with other tokens, so each has a module for each engine.
REWRITERS = ("training/extend/files/", "training/prune/files/")
ENGINE_MODULES = ("engines.tiktoken_engine", "engines.sentencepiece_engine", "engines.huggingface", "engines.fast")


def test_the_examples_in_its_docstrings():
    result = doctest.testmod(tokenizer_module, extraglobs={"load": cache(load)})
    assert result.attempted
    assert not result.failed


def test_len_covers_the_gaps(tokenizer):
    subject = tokenizer("cl100k_base")
    assert len(subject) == tiktoken.get_encoding("cl100k_base").n_vocab > len(subject.vocabulary)


def test_truth_does_not_build_the_vocabulary():
    subject = load("sample-bpe")
    assert subject
    assert "vocabulary" not in vars(subject)


def test_word_numbers_are_alike_on_two_engines(tokenizer):
    text = "It's  tokenized<|endoftext|> 🦊 naïvely\n"
    ours, library = tokenizer("r50k_base"), tokenizer("openai-community/gpt2")
    assert (ours.engine, library.engine) == ("tiktoken", "tokenizers")
    assert ours.word_ends(text) == library.word_ends(text)
    for switch in (False, True):
        assert ours.word_numbers(text, parse_special=switch) == library.word_numbers(text, parse_special=switch)


def asks_for_the_engine(node):
    def is_engine(each):
        return isinstance(each, ast.Attribute) and each.attr == "engine" and is_tokenizer(each.value)

    def is_tokenizer(each):
        return ast.unparse(each).split(".")[-1].lstrip("_") == "tokenizer"

    match node:
        case ast.Compare():
            return any(map(is_engine, [node.left, *node.comparators]))
        case ast.Subscript(slice=key) | ast.Match(subject=key):
            return is_engine(key)
        case ast.arg(arg="tokenizer", annotation=ast.Name(id="Any")):
            return True
        case ast.AnnAssign(target=target, annotation=ast.Name(id="Any")):
            return is_tokenizer(target)
        case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[subject, *_]):
            return is_tokenizer(subject)
        case ast.ImportFrom(module=str(module)):
            return module.removeprefix("tokenloupe.").startswith(ENGINE_MODULES)
    return False


@pytest.mark.parametrize(
    "code",
    [
        "tokenizer.engine == 'tiktoken'",
        "TABLE[split.tokenizer.engine]",
        "def f(tokenizer: Any): ...",
        "tokenizer: Any = split.tokenizer",
        "getattr(tokenizer, 'stages', {})",
        "from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer",
    ],
)
def test_each_way_of_asking_is_seen(code):
    assert any(map(asks_for_the_engine, ast.walk(ast.parse(code))))


def test_nothing_above_the_formats_asks_for_the_engine():
    found = [
        f"{name}:{node.lineno}"
        for path in LIBRARY.rglob("*.py")
        if not (name := path.relative_to(LIBRARY).as_posix()).startswith(("engines/", "formats/", *FOREIGN, *REWRITERS))
        for node in ast.walk(ast.parse(path.read_text()))
        if asks_for_the_engine(node)
    ]
    assert found == []
