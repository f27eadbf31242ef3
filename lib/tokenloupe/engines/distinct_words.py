"""A shortcut for tokenizers that see each word alone, as BERT's does: a word that recurs is encoded only once."""

from collections.abc import Callable

import numpy as np

from tokenloupe.engines.alignment import Offsets

Located = tuple[Offsets, Offsets]  # ids, and their (n, 2) byte spans

_BLANKS_TO_SPACES = bytes.maketrans(b"\t\n\r", b"   ")


def locate_by_word(data: bytes, locate: Callable[[bytes], Located]) -> Located:
    """What `locate(data)` gives, from one call on the distinct words."""
    spaced = data.translate(_BLANKS_TO_SPACES)
    numbers: dict[bytes, int] = {}
    words = np.array([numbers.setdefault(word, len(numbers)) for word in spaced.split(b" ") if word], np.int64)
    listed = b" ".join(numbers)
    ids, spans = locate(listed)

    listed_starts = _word_starts(listed)
    edges = np.append(np.searchsorted(spans[:, 0], listed_starts), len(ids))
    counts = np.diff(edges)[words]
    tokens = np.arange(counts.sum()) + np.repeat(edges[words] - (np.cumsum(counts) - counts), counts)
    shifts = np.repeat(_word_starts(spaced) - listed_starts[words], counts)
    return ids[tokens], spans[tokens] + shifts[:, None]


def _word_starts(data: bytes) -> Offsets:
    space = np.frombuffer(b" " + data, np.uint8) == ord(" ")
    return np.flatnonzero(space[:-1] & ~space[1:])
