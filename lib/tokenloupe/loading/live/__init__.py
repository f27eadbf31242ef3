"""From another library's tokenizer object, as it stands now, to one of ours.

The object is written out as files in memory, so the result pickles and exports like any other. Objects are known by
the names of their classes, so no library is imported to ask.
"""

from collections.abc import Callable
from typing import Any

from tokenloupe import formats
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.loading.live import native, transformers_classes
from tokenloupe.loading.live.snapshot import Snapshot, refusal

# By a class's library and its name. Subclasses count.
_READERS: dict[tuple[str, str], Callable[[Any], Snapshot]] = {
    ("tiktoken", "Encoding"): native.of_tiktoken,
    ("sentencepiece", "SentencePieceProcessor"): native.of_sentencepiece,
    ("tokenizers", "Tokenizer"): native.of_tokenizers,
    ("tokenizers", "BaseTokenizer"): native.of_tokenizers_wrapper,
    ("transformers", "PreTrainedTokenizerBase"): transformers_classes.of_transformers,
}


def is_live(value: object) -> bool:
    """Whether this is another library's tokenizer object, of a kind that we read."""
    return _reader_of(value) is not None


def _reader_of(live: object) -> Callable[[Any], Snapshot] | None:
    classes = [(each.__module__.partition(".")[0], each.__name__) for each in type(live).__mro__]
    return next((_READERS[each] for each in classes if each in _READERS), None)


def from_live(live: object) -> Tokenizer:
    """A tokenizer with the ids of `live`, which is left as it was."""
    if (read := _reader_of(live)) is None:
        raise TypeError(
            f"Cannot load a tokenizer from {_described(live)}. Give a name or a path, a tokenloupe Tokenizer, a "
            "tiktoken Encoding, a SentencePieceProcessor, or a tokenizer of the tokenizers or transformers library."
        )
    snapshot = read(live)
    tokenizer = formats.build(snapshot.source)
    _cross_check(tokenizer, snapshot)
    return tokenizer


def _described(value: object) -> str:
    if isinstance(value, type):
        return f"the class {value.__name__} itself"
    return "None" if value is None else f"an object of type {type(value).__name__}"


def _cross_check(tokenizer: Tokenizer, snapshot: Snapshot) -> None:
    """A subclass can change ids in ways that its files do not show."""
    literals = [*dict.fromkeys([*tokenizer.special_tokens, *snapshot.added_tokens])]
    probes = ["", *HARD_CASES.values(), *(f"a{text}b {text} c" for text in literals[-20:]), " x ".join(literals)]
    for text in probes:
        try:
            ours = tokenizer.encode(text, parse_special=snapshot.parses_special, add_special=True)
        except InputError:
            ours = None  # as with a vocabulary that has no unknown token, and then the object must fail too
        try:
            theirs = list(snapshot.encode(text))
        except Exception as error:
            if ours is None:
                continue
            raise refusal(tokenizer.name, f"it fails on the plain text {quoted(text)} ({error})") from None
        if ours != theirs:
            raise refusal(tokenizer.name, f"its ids for {quoted(text)} are not those that its vocabulary gives")
