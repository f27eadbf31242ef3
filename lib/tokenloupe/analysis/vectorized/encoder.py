"""The encoder: each distinct word of a block is merged once, and all of them together.

A word is first cut wherever no merge could join two bytes, and the parts are merged in array operations.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from tokenloupe.analysis.vectorized.merging import Array, Merger
from tokenloupe.analysis.vectorized.words import Words
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines import long_texts
from tokenloupe.engines.base import EngineTokenizer
from tokenloupe.engines.bulk import Encoded

_WHOLE_CHARACTERS = 2_000_000  # a longer text goes in pieces, since the arrays take many times its size


class VectorizedEncoder:
    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False, add_special: bool = False) -> None:
        if tokenizer.algorithm != "byte-level BPE":
            raise InputError(
                f"The vectorized encoder is for byte-level BPE, and {tokenizer.name} is {tokenizer.algorithm}."
            )
        self._tokenizer, self._parse_special = tokenizer, parse_special
        self._words = Words(tokenizer.word_steps(parse_special=parse_special))
        rules, vocabulary = tokenizer.merge_rules(), tokenizer.vocabulary
        self._merger = Merger(rules.merges)
        self._whole = vocabulary.id_by_bytes if rules.takes_words_whole else {}
        self._margins = (tokenizer.added_before, tokenizer.added_after) if add_special else ((), ())
        self._byte_ids = np.array([vocabulary.id_by_bytes.get(bytes([byte]), -1) for byte in range(256)])
        self._joinable = np.zeros((256, 256), bool)  # the last and first bytes that some merge joins
        pieces = vocabulary.token_bytes
        self._joinable[
            [pieces[left][-1] for left, _ in rules.merges], [pieces[right][0] for _, right in rules.merges]
        ] = True

    def encode(self, texts: Sequence[str]) -> Encoded:
        if len(texts) == 1 and len(texts[0]) > _WHOLE_CHARACTERS and isinstance(self._tokenizer, EngineTokenizer):
            ids = long_texts.encode(
                self._tokenizer, texts[0], self._parse_special, lambda piece: self._encode([piece]).ids.view(np.int32)
            )
            return Encoded.from_rows([ids.view(np.uint32)]).framed(*self._margins)
        return self._encode(texts).framed(*self._margins)

    def _encode(self, texts: Sequence[str]) -> Encoded:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        numbered = [list(map(numbers.__getitem__, self._words(text))) for text in texts]
        order = np.fromiter(chain.from_iterable(numbered), np.int64)
        ids, sizes = self._encode_words(list(numbers))

        lengths = sizes[order]
        ends = np.cumsum(lengths)
        places = np.arange(ends[-1] if len(ends) else 0) + np.repeat(np.cumsum(sizes)[order] - ends, lengths)
        text_ends = np.append(0, ends)[np.cumsum([0, *map(len, numbered)])]
        return Encoded(ids.astype(np.uint32)[places], np.diff(text_ends))

    def _encode_words(self, words: list[str]) -> tuple[Array, Array]:
        """The ids of all the words in a row, and how many each has."""
        fixed = self._words.fixed
        pieces = [b"" if word in fixed else word.encode() for word in words]
        whole = np.array(
            [fixed.get(word, self._whole.get(piece, -1)) for word, piece in zip(words, pieces, strict=True)], np.int64
        )
        pieces = [piece if token_id < 0 else b"" for piece, token_id in zip(pieces, whole.tolist(), strict=True)]
        data = np.frombuffer(b"".join(pieces), np.uint8)
        owners = np.repeat(np.arange(len(words)), np.fromiter(map(len, pieces), np.int64))
        known = self._byte_ids[data] >= 0  # as in tokenizers, a byte that the vocabulary lacks is skipped
        data, owners = data[known], owners[known]

        # No merge crosses between bytes that none joins, so a long word falls into short, independent parts.
        opens_part = np.diff(owners, prepend=-1) > 0
        opens_part[1:] |= ~self._joinable[data[:-1], data[1:]]
        ids, parts = self._merger.merge(self._byte_ids[data], np.cumsum(opens_part) - 1)
        owners = np.concatenate([owners[opens_part][parts], np.flatnonzero(whole >= 0)])
        return np.concatenate([ids, whole[whole >= 0]])[np.argsort(owners, kind="stable")], np.bincount(
            owners, minlength=len(words)
        )
