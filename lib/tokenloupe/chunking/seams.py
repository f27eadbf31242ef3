"""Places where a text can be cut without changing its ids, so that a slice need not be encoded again in full.

OpenAI's split patterns never look back, and like BERT they always end a piece between a letter and a blank or one of
these marks. Between two such seams, a slice therefore has the same ids as the text around it.
`engines.seams` holds for more tokenizers, but only at a space, and only if a stand-in letter is put before the rest.
"""

import re

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.patterns import PATTERNS

_SEAMED_PATTERNS = {PATTERNS[name] for name in ("gpt2", "cl100k", "o200k")}
_SEAM = r"[A-Za-zА-яぁ-ゖ一-龥](?=[ \n\r.,:(\\])"
_FIRST = re.compile(_SEAM)
_LAST = re.compile(f".*{_SEAM}", re.DOTALL)


def has_seams(tokenizer: Tokenizer) -> bool:
    if tokenizer.ordinary_added:  # one of them may hold a seam
        return False
    return tokenizer.split_pattern in _SEAMED_PATTERNS or tokenizer.sees_words_alone


def outer_seams(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The first and the last seam inside a range."""
    if (first := _FIRST.search(text, start, end)) and (last := _LAST.match(text, first.start(), end)):
        return first.end(), last.end()
    return None
