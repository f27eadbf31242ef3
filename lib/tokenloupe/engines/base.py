"""What the three engines share, and `core` cannot hold: the ways to the fast path and through a long text."""

import os
import threading
from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from tokenloupe.core.source import Source
from tokenloupe.core.spans import Alignment, Ids
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines import long_texts
from tokenloupe.engines.cuts import CutRules, Cutter

if TYPE_CHECKING:
    from tokenloupe.engines.bulk import BulkEncoder

_FIRST_PROCESS = os.getpid()


class EngineTokenizer(Tokenizer):
    """Keeps its bulk encoders from one `encode_batch` to the next, so that the fast engine is set up once."""

    memory_per_byte = 40  # about the most that the engine takes, for each byte of a text that it is given
    most_uncut_bytes: int | None = None  # that it may be given at once

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # By process and `parse_special`: a fork may copy an encoder in mid-use, with its lock held.
        self._encoders: dict[tuple[int, bool], tuple[threading.Lock, BulkEncoder]] = {}
        self._cutters: dict[bool, Cutter] = {}

    def cutter(self, parse_special: bool) -> Cutter:
        if parse_special not in self._cutters:
            added = self._added_texts(parse_special)
            self._cutters[parse_special] = Cutter(self, self._cut_rules(), added, parse_special=parse_special)
        return self._cutters[parse_special]

    @abstractmethod
    def _cut_rules(self) -> CutRules: ...

    def _encode_to_array(self, text: str, parse_special: bool) -> Ids:
        return np.array(self._encode(text, parse_special), np.int32)

    def _encode_long(self, text: str, parse_special: bool, *, takes_shortcuts: bool = False) -> Ids:
        return long_texts.encode(self, text, parse_special, lambda piece: self._encode_to_array(piece, parse_special))

    def _locate_long(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        return long_texts.locate(self, text, parse_special)

    def word_numbers(self, text: str, *, parse_special: bool = False) -> list[int] | None:
        with self._engine_errors():
            return long_texts.word_numbers(self, text, parse_special)

    def _word_numbers(self, text: str, parse_special: bool) -> list[int]:
        """`word_numbers` of a text that the engine is given whole."""
        raise NotImplementedError

    def _encode_batch(self, texts: list[str], parse_special: bool) -> list[list[int]]:
        from tokenloupe.engines.bulk import BulkEncoder

        process = os.getpid()
        if (process, parse_special) not in self._encoders:
            threads = None if process == _FIRST_PROCESS else 1  # gigatoken's threads do not survive a fork
            encoder = BulkEncoder(self, parse_special=parse_special, threads=threads)
            self._encoders.setdefault((process, parse_special), (threading.Lock(), encoder))
        lock, encoder = self._encoders[process, parse_special]
        with lock:
            return encoder.encode_to_lists(texts, lambda index: f"The text at position {index:,}")
