"""The interface that every engine fills in."""

import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import listed_ids
from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken, MergeRules, Merging, PipelineSummary, WordStep
from tokenloupe.core.source import Source
from tokenloupe.core.spans import Alignment, Ids, Offsets, tile
from tokenloupe.core.split import Split
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.vocabulary import Kind, Vocabulary, stray_bytes

if TYPE_CHECKING:
    import pandas as pd

LONG_CHARACTERS = 200_000  # from here on, a text is encoded in pieces
_GAVE_UP = re.compile("retry-limit-in-match|Max limit for backtracking")  # in tokenizers, and in tiktoken
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


@contextmanager
def engine_errors(context: str) -> Iterator[None]:
    """Around a call into an engine's native code: its complaints are about the input, so say whose they are."""
    try:
        yield
    except BaseException as error:
        # tokenizers raises bare Exception, and a Rust panic is not even that.
        native = type(error) is Exception or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not (native or isinstance(error, ValueError | RuntimeError)):
            raise
        cause = "one of its patterns backtracks too much on it." if _GAVE_UP.search(str(error)) else error
        raise InputError(f"{context}: {cause}") from None


def _clean(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"The text must be one str, not {type(text).__name__}.")
    return replace_surrogates(text)[0]


def _listed(texts: Iterable[str]) -> list[str]:
    # A table or a mapping would give the names of its columns, which are strings too.
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
    if is_table or isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        advice = "Give one of its columns." if is_table else "For one text, use encode."
        raise TypeError(f"encode_batch takes a list or other iterable of str, not {type(texts).__name__}. {advice}")
    listed = list(texts)
    for position, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"The text at position {position:,} must be a str, not {type(text).__name__}.")
    return listed


class Tokenizer(ABC):
    """A loaded tokenizer, from `tokenloupe.load`. It can be pickled, and shared between threads.

    Two switches mean the same on every engine. `parse_special` turns text such as `<|endoftext|>` into its
    control id; without it no control id ever comes from text. `add_special` adds the model's own BOS, EOS,
    `[CLS]` or `[SEP]`.
    """

    engine: str
    algorithm: str
    special_tokens: Mapping[str, int]
    bos_id: int | None
    eos_id: int | None
    unknown_id: int | None = None
    added_before: tuple[int, ...]
    added_after: tuple[int, ...]
    split_pattern: str | None = None  # the regex that alone cuts text into words, with no step before or after it
    sees_words_alone = False  # as in BERT, no step looks across a space or a punctuation mark
    has_prefix_space_step = False  # a step of a tokenizer.json whose one job is to put a space before the text
    continuing_prefix = ""  # marks a piece that does not start a word, as ## does
    # How many bytes it puts before a text, if its tokens then spell the text, so that their lengths give the spans.
    bytes_before_text: int | None = None
    held_out: "pd.DataFrame | None" = None  # the scores of one that `tokenloupe.train` has just made
    held_out_by_file: "pd.DataFrame | None" = None
    extension: Any = None  # what it gained, if `tokenloupe.train` has just made it from a base
    rebuild: Callable[[Source], "Tokenizer"]  # the function that built it, which a pickle calls again

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        # What was doubtful when it was loaded, in sentences that start with no name. Each face shows them once.
        self.warnings: list[str] = []
        # Those that are found in a text before the engine sees it. The tokenizers library finds its own.
        self.added_tokens: Mapping[str, AddedToken] = {}
        self.ordinary_added: Mapping[str, int] = {}  # the ids of those among them that are no control tokens

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.algorithm} on {self.engine}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.rebuild, (self.source,)

    def __len__(self) -> int:
        """The highest id plus one, which is the number of rows that an embedding table needs.

        Where the ids have gaps, as cl100k_base's do, there are fewer tokens than that: `len(tokenizer.vocabulary)`.
        """
        return self.vocabulary.highest_id + 1

    def __bool__(self) -> bool:
        return True  # or `if tokenizer:` would build the vocabulary, to ask for its length

    def named_warnings(self) -> list[str]:
        """Its `warnings`, each after its name.

        >>> load("gpt2").named_warnings()
        []
        """
        return [f"{self.name}: {warning}" for warning in self.warnings]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Every token's bytes, spelling and kind, by id."""
        return self._read_vocabulary()

    def encode(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> list[int]:
        """The ids of a whole text.

        >>> load("gpt2").encode("Hello world")
        [15496, 995]
        """
        text = _clean(text)
        with self._engine_errors():
            if len(text) < LONG_CHARACTERS:
                ids = self._encode(text, parse_special)
            else:
                ids = listed_ids(self._encode_long(text, parse_special))
        return [*self.added_before, *ids, *self.added_after] if add_special else ids

    def encode_batch(
        self, texts: Iterable[str], *, parse_special: bool = False, add_special: bool = False
    ) -> list[list[int]]:
        """What `encode` gives for each text, on all cores, and on the fast path once there has been enough text.

        >>> load("gpt2").encode_batch(["Hello world", "Hello"])
        [[15496, 995], [15496]]
        """
        rows = self._encode_batch(_listed(texts), parse_special)
        return [[*self.added_before, *ids, *self.added_after] for ids in rows] if add_special else rows

    def split(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> Split:
        """The same ids as `encode`, with the bytes of `text` that each comes from and what was lost.

        >>> load("gpt2").split("Hello world").pieces
        ['Hello', ' world']
        """
        text = _clean(text)
        data = text.encode()
        with self._engine_errors():
            locate = self._locate if len(text) < LONG_CHARACTERS else self._locate_long
            ids, found = locate(text, data, parse_special)
        before, after = (self.added_before, self.added_after) if add_special else ((), ())
        starts, ends = found.starts, found.ends
        if before or after:
            ids = np.concatenate([np.array(before, np.int32), ids, np.array(after, np.int32)])
            margins = (len(before), len(after))
            starts = found.starts = np.pad(starts, margins, constant_values=(0, len(data)))
            ends = found.ends = np.pad(ends, margins, constant_values=(0, len(data)))
        kinds = self.vocabulary.kinds[ids]
        if parse_special:
            kinds[self._spelled_unknowns(data, ids, starts, ends)] = Kind.SPECIAL
        kinds[: len(before)] = kinds[len(ids) - len(after) :] = Kind.ADDED
        return Split(self, text, data, ids, kinds, starts, ends, found.unknown, found.dropped, found.changed)

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """The text of `ids`, special tokens spelled out. Bytes that make no character become U+FFFD.

        >>> load("gpt2").decode([15496, 995])
        'Hello world'
        """
        with self._engine_errors("decode these ids"):
            return self._decode(self._checked(ids))

    def split_ids(self, ids: Iterable[SupportsIndex]) -> Split:
        """The tokens of `ids` laid end to end, as a split of the text that they spell.

        >>> load("gpt2").split_ids([15496, 995]).ends.tolist()
        [5, 11]
        """
        checked = np.array(self._checked(ids), np.int32)
        raw = self.vocabulary.bytes_of(checked.tolist())
        found = tile(self.vocabulary.lengths[checked])
        text, strays = _ESCAPED_BYTE.sub("\ufffd", raw.decode(errors="surrogateescape")), stray_bytes(raw)
        # Each stray byte grew into the three of U+FFFD.
        starts, ends = (edges + 2 * strays.searchsorted(edges) for edges in (found.starts, found.ends))
        kinds = self.vocabulary.kinds[checked]
        return Split(
            self, text, text.encode(), checked, kinds, starts, ends, found.unknown, found.dropped, found.changed
        )

    def normalize(self, text: str) -> str:
        """The text as its normalizer leaves it.

        >>> load("bert").normalize("Café")
        'cafe'
        """
        return text

    @abstractmethod
    def word_ends(self, text: str) -> list[int] | None:
        """The character at which each word ends; no token crosses there. None if text is not cut into words first.

        >>> load("gpt2").word_ends("It's tokenized")
        [2, 4, 14]
        """

    @abstractmethod
    def word_numbers(self, text: str, *, parse_special: bool = False) -> list[int] | None:
        """For each id of `encode`, the word that it is part of. None if text is not cut into words first.

        >>> load("gpt2").word_numbers("It's tokenized")
        [0, 1, 2, 2]
        """

    @abstractmethod
    def summary(self) -> PipelineSummary:
        """Its normalizer, its way of splitting and its merges or scores, in a line each.

        >>> load("gpt2").summary().ranking
        'merges in order of id'
        """

    @abstractmethod
    def merging(self, token_id: int) -> Merging:
        """For a BPE: how one token forms.

        >>> load("gpt2").merging(995).symbols
        [' ', 'w', 'o', 'r', 'l', 'd']
        """

    def merge_rules(self) -> MergeRules:
        """For a byte-level BPE: all its merges.

        >>> load("gpt2").merge_rules().merges[220, 83]  # a space and "t": the rank, and the merged id
        (256, 256)
        """
        raise InputError(f"{self.name} is {self.algorithm}, which has no table of merges.")

    def word_steps(self, *, parse_special: bool = False) -> list[WordStep]:
        """For a byte-level BPE: the steps from a text to the words whose bytes are merged.

        >>> load("gpt2").word_steps()[-1].keeps_gaps
        False
        """
        raise InputError(f"{self.name} is {self.algorithm}, and does not merge the bytes of words.")

    @property
    def piece_scores(self) -> Mapping[str, float]:
        """The spellings that its model chooses among, with their scores; 0 where the model has none."""
        return dict.fromkeys(map(self.vocabulary.spelling, self.vocabulary.ordinary_ids.tolist()), 0.0)

    def _engine_errors(self, action: str = "encode this text") -> AbstractContextManager[None]:
        """Around each call of its engine on the user's text or ids."""
        return engine_errors(f"{self.name} cannot {action}")

    def _merge_ranks(self) -> Mapping[bytes, float]:
        """For a BPE: how early each token is merged, the lowest first."""
        return {}

    def _added_texts(self, parse_special: bool) -> list[str]:
        """The tokens that are found in a text as they are spelled."""
        return list(self._tokens_to_find(parse_special))

    def _fast_backend(self, parse_special: bool) -> Any:
        """A fast library, set up for this tokenizer. A ValueError says why there can be none."""
        raise ValueError(f"it is {self.algorithm}")

    def _tokens_off_the_fast_path(self, parse_special: bool) -> dict[str, int]:
        """Those that the fast library does not treat as the reference does, so it gets no text that spells one."""
        return {**(self.special_tokens if parse_special else {}), **self.ordinary_added}

    @property
    def _cuts_off_digits(self) -> bool:
        """Whether it splits a text as SmolLM does: at each digit, and then as GPT-2 does."""
        return False

    def _special_finder(self) -> TokenFinder | None:
        """Finds its special and added tokens, if each text between them gets the ids that it would get alone."""
        return None

    @abstractmethod
    def _read_vocabulary(self) -> Vocabulary: ...

    @abstractmethod
    def _encode(self, text: str, parse_special: bool) -> list[int]: ...

    @abstractmethod
    def _encode_long(self, text: str, parse_special: bool, *, takes_shortcuts: bool = False) -> Ids:
        """The ids of `_encode`, in bounded memory. With `takes_shortcuts`, not every word need reach the engine."""

    @abstractmethod
    def _locate_long(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        """What `_locate` gives, in bounded memory."""

    @abstractmethod
    def _encode_batch(self, texts: list[str], parse_special: bool) -> list[list[int]]: ...

    @abstractmethod
    def _locate(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        """The ids, and where in `data` they come from."""

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...

    def _checked(self, ids: Iterable[SupportsIndex]) -> list[int]:
        if isinstance(ids, str | bytes | bytearray | Mapping) or not isinstance(ids, Iterable):
            raise TypeError(f"The ids must be a list or an array of whole numbers, not {type(ids).__name__}.")
        if isinstance(ids, np.ndarray) and ids.size and (ids.ndim != 1 or ids.dtype.kind not in "iuO"):
            raise InputError(f"Ids must be one row of whole numbers; this array is {ids.dtype} of shape {ids.shape}.")
        numbers: list[int] = ids.ravel().tolist() if isinstance(ids, np.ndarray) else [operator.index(i) for i in ids]
        if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu" and self.vocabulary.has_all(ids.ravel()):
            return numbers
        if strays := {number for number in set(numbers) if number not in self.vocabulary}:
            place, stray = next((place, number) for place, number in enumerate(numbers, 1) if number in strays)
            highest = self.vocabulary.highest_id
            why = "its ids have a gap there" if 0 <= stray <= highest else f"its ids run from 0 to {highest}"
            raise InputError(f"Id {stray} (number {place:,} in the list) is not in {self.name}: {why}.")
        return numbers

    def _tokens_to_find(self, parse_special: bool) -> dict[str, AddedToken]:
        special = {text: AddedToken(token_id, special=True) for text, token_id in self.special_tokens.items()}
        tokens = {**special, **self.added_tokens}
        return {text: token for text, token in tokens.items() if parse_special or not token.special}

    def _new_finder(self, parse_special: bool) -> TokenFinder:
        return TokenFinder(self._tokens_to_find(parse_special))

    @cached_property
    def _finders(self) -> dict[bool, TokenFinder]:
        return {}

    def stretches(self, text: str, parse_special: bool) -> Iterable[tuple[str, int | None]]:
        """`text` in order: plain stretches with None, and special or added tokens with their ids."""
        if not (parse_special or self.ordinary_added):
            return [(text, None)]
        if parse_special not in self._finders:
            self._finders[parse_special] = self._new_finder(parse_special)
        return self._finders[parse_special].stretches(text)

    def _spelled_unknowns(self, data: bytes, ids: NDArray[Any], starts: Offsets, ends: Offsets) -> list[int]:
        """The places where the unknown token was parsed from its own spelling, so that nothing is lost."""
        if self.unknown_id is None:
            return []
        spelling = self.vocabulary.token_bytes[self.unknown_id]
        places = np.flatnonzero(ids == self.unknown_id).tolist()
        return [place for place in places if data[starts[place] : ends[place]].strip() == spelling]
