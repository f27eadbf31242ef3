"""What the token view says about vocabulary entries. Each is looked up once, as a keystroke brings few new ones."""

from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.vocabulary import Vocabulary

Ids = NDArray[np.int32]

_ABSENT, _NOT_ASKED = -1, -2
# Weak, so that a tokenizer which leaves the cache takes its tables along.
_words: WeakKeyDictionary[Vocabulary, tuple[NDArray[np.bool_], NDArray[Any], NDArray[Any]]] = WeakKeyDictionary()
_twins: WeakKeyDictionary[Vocabulary, WeakKeyDictionary[Vocabulary, Ids]] = WeakKeyDictionary()


def words(vocabulary: Vocabulary, ids: Ids) -> tuple[list[str], list[str]]:
    """Each entry's spelling, and its bytes in hexadecimal."""
    if vocabulary not in _words:
        size = vocabulary.highest_id + 1
        _words[vocabulary] = np.zeros(size, bool), np.empty(size, object), np.empty(size, object)
    known, spellings, hexes = _words[vocabulary]
    new = ids[~known[ids]]
    spellings[new] = np.fromiter(map(vocabulary.spelling, new.tolist()), object)
    hexes[new] = np.fromiter((vocabulary.token_bytes[token_id].hex() for token_id in new.tolist()), object)
    known[new] = True
    return spellings[ids].tolist(), hexes[ids].tolist()


def twins(vocabulary: Vocabulary, ids: Ids, other: Vocabulary) -> Ids:
    """The id in `other` of each entry's bytes, or -1."""
    tables = _twins.setdefault(vocabulary, WeakKeyDictionary())
    if other not in tables:
        tables[other] = np.full(vocabulary.highest_id + 1, _NOT_ASKED, np.int32)
    table, pieces, id_by_bytes = tables[other], vocabulary.token_bytes, other.id_by_bytes
    new = ids[table[ids] == _NOT_ASKED]
    table[new] = list(map(id_by_bytes.get, map(pieces.__getitem__, new.tolist()), repeat(_ABSENT)))
    return table[ids]
