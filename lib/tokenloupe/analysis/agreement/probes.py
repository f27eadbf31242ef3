"""Texts built from a vocabulary, so that every token, and with it every merge, is used.

A token forms by the same merges wherever it stands, so one text for each token tries them all.
"""

import codecs
import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.engines.hard_cases import HARD_CASES

Group = list[str]  # probes that are encoded as the lines of one text, which is several times as fast
_GROUP_SIZE = 50
# So rare that nothing merges with them. They make a word longer, and leave its tokens as they are.
_RARE_LETTER, _RARE_DIGIT, _RARE_MARK, _RARE_SPACE = "\ua66e", "\ua620", "\ua673", "\u1680"
_OF_EACH_CLASS = ["a", "B", "é", "\u0301", "中", "1", ".", "'", "/", "_", "$", " ", "  ", "\t", "\n", "\r", "\xa0"]
_RUN_LENGTHS = (*range(2, 13), 33, 99, 100, 101, 199, 200, 201, 520)  # WordPiece gives up on a word of 100 or 200
_MOST_COMPLETIONS = 40  # tried for a token that holds parts of characters


def probe_texts(*tokenizers: Tokenizer) -> list[str]:
    """The texts that use every token of these tokenizers, and every class of character beside every other."""
    return list(map(joined, probe_groups(*tokenizers)))


def joined(group: Group) -> str:
    return "\n".join(group)


def grouped(probes: list[str]) -> list[Group]:
    return [probes[start : start + _GROUP_SIZE] for start in range(0, len(probes), _GROUP_SIZE)]


def probe_groups(*tokenizers: Tokenizer) -> list[Group]:
    """`probe_texts`, with the probes of each text still apart."""
    seen: set[bytes] = set()
    probes: dict[str, None] = {}
    for tokenizer in tokenizers:
        probes |= dict.fromkeys(_token_probes(tokenizer, seen))
    # A line break would become part of a word that starts with whitespace, or ends in that or in punctuation.
    lines: list[str] = []
    alone: list[str] = []
    for text in probes:
        (lines if _ends_a_word(text[-1]) and text[0] not in "\r\n/" else alone).append(text)
    return [*grouped(lines), *([text] for text in [*alone, *_edge_probes()]), *grouped(_character_probes())]


def _ends_a_word(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def word_start(tokenizer: Tokenizer) -> str:
    """What goes before a piece from inside a word, where the start of a text would give it a word mark."""
    if tokenizer.algorithm.startswith("byte-level"):
        return ""
    return "q" if tokenizer.continuing_prefix else _RARE_LETTER


def _token_probes(tokenizer: Tokenizer, seen: set[bytes]) -> Iterator[str]:
    vocabulary, is_byte_level = tokenizer.vocabulary, tokenizer.algorithm.startswith("byte-level")
    lead, ids = word_start(tokenizer), vocabulary.ordinary_ids
    for token_id, kind in zip(ids.tolist(), vocabulary.kinds[ids].tolist(), strict=True):
        piece = vocabulary.token_bytes[token_id]
        if piece in seen or not piece:
            continue
        seen.add(piece)
        if text := _text_that_uses(tokenizer, token_id) if kind == Kind.PARTIAL else piece.decode():
            yield text if text[0] == " " else lead + text
            if is_byte_level:  # a word that is a token may be looked up whole, with no merge
                yield _lengthened(text)


def _lengthened(text: str) -> str:
    last = text[-1]
    if last.isspace():
        return text + ("\r" if last in "\r\n" else _RARE_SPACE)
    if last.isnumeric():
        return text + _RARE_DIGIT
    return text + (_RARE_LETTER if last.isalpha() else _RARE_MARK)


def _text_that_uses(tokenizer: Tokenizer, token_id: int) -> str | None:
    """For a token that holds parts of characters."""
    first = None
    for text in itertools.islice(completions(tokenizer.vocabulary.token_bytes[token_id]), _MOST_COMPLETIONS):
        if token_id in tokenizer.encode(text):
            return text
        first = first or text
    return first


def completions(piece: bytes) -> Iterator[str]:
    """Texts that hold these bytes, with the characters at their ends made whole in various ways."""
    body = piece.lstrip(bytes(range(0x80, 0xC0)))
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        decoder.decode(body)
    except UnicodeDecodeError:
        return
    unfinished = decoder.getstate()[0]
    missing = 2 + (unfinished[0] >= 0xE0) + (unfinished[0] >= 0xF0) - len(unfinished) if unfinished else 0
    heads = {
        0: [b""],
        1: [b"\xea\x98", b"\xe2\xa8", b"\xe3\xb0", b"\xd4", b"\xf0\xa1\xa1"],
        2: [b"\xf0\xa1", b"\xe3", b"\xe2", b"\xf0\x9d", b"\xe1", b"\xea", b"\xf3\xb1"],
        3: [b"\xf0", b"\xf1", b"\xf3"],
    }.get(len(piece) - len(body), [])
    tails = [bytes([0x80 + step * 27 % 64]) * missing for step in range(64)] if missing else [b""]
    for tail, head in itertools.product(tails, heads):
        try:
            yield (head + piece + tail).decode()
        except UnicodeDecodeError:
            continue


def _edge_probes() -> list[str]:
    """Where the start or the end of the text matters, or the length of a run."""
    pairs = map("".join, itertools.product(["", *_OF_EACH_CLASS], repeat=2))
    runs = [each * length for each in "a1. \n" for length in _RUN_LENGTHS]
    numbers = ["1234567890123"[:length] for length in range(2, 14)]
    return list(dict.fromkeys([*HARD_CASES.values(), *pairs, *runs, *numbers]))


@cache
def _character_probes() -> list[str]:
    """For normalizers and split patterns. Only long-settled characters: libraries differ in their age of Unicode."""
    probes = list(map("".join, itertools.product(_OF_EACH_CLASS, repeat=3)))
    endings = ("s", "t", "re", "ve", "m", "ll", "d")
    probes += [f"a{mark}{case(end)}e" for mark in "'\u2019" for end in endings for case in (str.lower, str.upper)]
    return probes + [f"a{character}b" for character in _telling_characters()]


def _telling_characters() -> Iterable[str]:
    for code in range(0x10000):
        character = chr(code)
        category = unicodedata.category(character)
        if category in ("Cn", "Cs") or category != unicodedata.ucd_3_2_0.category(character):
            continue
        if category not in ("Lo", "Co") or unicodedata.decomposition(character) or code % 64 == 0:
            yield character
