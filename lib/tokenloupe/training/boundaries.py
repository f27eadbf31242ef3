"""Places that no learned token may cross. Every way to give them becomes one function from text to pieces."""

import importlib
import re
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

from tokenloupe.core import regexes
from tokenloupe.core.differences import first_difference
from tokenloupe.core.errors import InputError
from tokenloupe.core.unicode_scripts import NAMED_SCRIPTS
from tokenloupe.core.wording import quoted
from tokenloupe.training.options import TrainOptions

Cutter = Callable[[str], list[str]]
Pretokenizer = Callable[[str], Iterable[str]]

_LEAVES_A_SCRIPT = "|".join(rf"(?<=\p{{{script}}})(?!\p{{{script}}})" for script in NAMED_SCRIPTS)
# Each matches the empty place of a cut, and reads the same in Python's regex module and in tokenizers.
RULES = {
    "digits": r"(?<=\p{N})|(?=\p{N})",
    "scripts": rf"(?:(?<=[^\x00-\x7f])|(?=[^\x00-\x7f]))(?=\p{{L}})(?!\p{{Common}})(?:{_LEAVES_A_SCRIPT})",
    "camelcase": r"(?=\p{Lu})(?:(?<=\p{Ll})|(?<=\p{Lu})(?=.\p{Ll}))",
    "punctuation": r"(?<=\p{P})|(?=\p{P})",
}


def cutter(options: TrainOptions, pretokenizer: Pretokenizer | None = None) -> Cutter:
    """The pieces join back to the text, less any delimiters. None is empty."""
    if delimiter := options.delimiter:
        return lambda text: [piece for piece in text.split(delimiter) if piece]
    if unknown := [name for name in options.rules if name not in RULES]:
        raise InputError(f"There is no rule {quoted(unknown[0])}. Choose from: {', '.join(RULES)}.")
    patterns = [each for each in [*map(RULES.__getitem__, options.rules), options.regex] if each]
    for pattern in patterns:
        regexes.compiled(pattern)  # a bad one is refused before any text is read
    if not (patterns or pretokenizer):
        return lambda text: [text]

    def cut(text: str) -> list[str]:
        cuts, position = {0, len(text)}, 0
        for piece in _checked_pieces(pretokenizer, text) if pretokenizer else ():
            cuts.add(position := position + len(piece))
        for pattern in patterns:
            cuts.update(edge for span in regexes.spans(pattern, text) for edge in span)
        return [text[start:end] for start, end in pairwise(sorted(cuts))]

    return cut


def _checked_pieces(pretokenizer: Pretokenizer, text: str) -> list[str]:
    try:
        result = pretokenizer(text)
        pieces = [] if isinstance(result, str) else list(result)
        joined = "".join(pieces)
    except Exception as error:  # the user's own code, which may raise anything
        raise InputError(f"The pretokenizer failed on {quoted(text, 200)}: {type(error).__name__}: {error}") from error
    if isinstance(result, str):
        raise InputError(f"The pretokenizer gave a string for {quoted(text, 200)}. It must give a list of pieces.")
    if joined != text:
        start = max(first_difference(text, joined) - 30, 0)
        raise InputError(
            f"The pretokenizer lost or changed text: its pieces of {quoted(text[start:])} join to "
            f"{quoted(joined[start:])}. They must join back to the input, spaces included."
        )
    return pieces


def hold_when_encoding(options: TrainOptions) -> bool:
    """Named rules can go into a byte-level BPE's own file. Other cuts only steer what is learned."""
    changes_text = options.lowercase or options.normalization == "nfkc"  # the file's rules would see other characters
    return (
        options.model == "bpe" and bool(options.rules) and not (options.regex or options.pretokenizer or changes_text)
    )


def describe_encoding(options: TrainOptions) -> str | None:
    """One line on whether the cuts hold when encoding. None if there are no cuts."""
    if not (options.delimiter or options.rules or options.regex or options.pretokenizer):
        return None
    if hold_when_encoding(options):
        return "The cuts also hold when encoding: the rules are saved in the tokenizer."
    return "The cuts hold in training only: a token that was learned elsewhere can still span one when encoding."


def import_pretokenizer(name: str) -> Pretokenizer:
    """`module:function`, with the working folder searched first."""
    if not re.fullmatch(r"\w[\w.]*:\w+", name):
        raise InputError(f"--pretokenizer is {quoted(name)}. Write it as module:function, such as my_rules:cut.")
    module, function = name.split(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        found: Pretokenizer = getattr(importlib.import_module(module), function)
    except Exception as error:  # the user's own code
        raise InputError(f"Cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"{name} is not a function.")
    return found
