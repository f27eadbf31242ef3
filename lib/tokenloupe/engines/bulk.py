"""Many texts at once, to flat arrays."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.engines.tokenizer import Tokenizer


class Encoded(NamedTuple):
    ids: NDArray[np.uint32]  # of all the texts, one after another
    lengths: NDArray[np.int64]  # for each text


class BulkEncoder:
    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False, add_special: bool = False) -> None:
        self.tokenizer, self._parse_special, self._add_special = tokenizer, parse_special, add_special

    def encode(self, texts: Sequence[str]) -> Encoded:
        def encode_one(text: str) -> list[int]:
            return self.tokenizer.encode(text, parse_special=self._parse_special, add_special=self._add_special)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            rows = list(pool.map(encode_one, texts))
        return Encoded(np.fromiter(chain.from_iterable(rows), np.uint32), np.fromiter(map(len, rows), np.int64))
