"""dolma's `segment_before_tokenization`: each paragraph is encoded alone, with the newlines before it."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from tokenloupe.engines.bulk import BulkEncoder, Encoded

_PARAGRAPH = re.compile(r"\n*[^\n]+|\n+")


def encode_by_paragraph(encoder: BulkEncoder, texts: Sequence[str], place: Callable[[int], str]) -> Encoded:
    # A tokenizer's leading space must not land before every paragraph. dolma pads it to a token, and drops that.
    pad = " " if encoder.tokenizer.has_prefix_space_step else ""
    found = [
        (owner, number, text)
        for owner, each in enumerate(texts)
        for number, text in enumerate(_PARAGRAPH.findall(each))
    ]
    owners = np.array([owner for owner, _, _ in found], np.int64)
    parts = encoder.encode([pad + text if number else text for _, number, text in found], lambda i: place(owners[i]))
    if pad:
        parts = Encoded.from_rows([row[1:] if each[1] else row for each, row in zip(found, parts.rows(), strict=True)])
    return Encoded(parts.ids, np.bincount(owners, parts.lengths, len(texts)).astype(np.int64))
