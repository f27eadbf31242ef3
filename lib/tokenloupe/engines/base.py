"""What the three engines share, and `core` cannot hold: the way to the fast path."""

import os
import threading
from typing import TYPE_CHECKING

from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokenloupe.engines.bulk import BulkEncoder

_FIRST_PROCESS = os.getpid()


class EngineTokenizer(Tokenizer):
    """Keeps its bulk encoders from one `encode_batch` to the next, so that the fast engine is set up once."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # By process and `parse_special`: a fork may copy an encoder in mid-use, with its lock held.
        self._encoders: dict[tuple[int, bool], tuple[threading.Lock, BulkEncoder]] = {}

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
