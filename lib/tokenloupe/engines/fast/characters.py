"""Characters that the engines may class or order differently, since they carry different versions of Unicode."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_BLOCK_CHARACTERS = 500_000
_SAFE, _RISKY, _UNSEEN = 0, 1, 2
_ASCII = bytes(range(128))


class RiskyCharacters:
    """Finds the texts that hold one. Each character is judged once, when it is first met.

    `differ(characters)` says for each whether the engines were seen to differ on it.
    """

    def __init__(self, differ: Callable[[list[str]], Sequence[bool]] | None = None) -> None:
        self._differ = differ
        self._verdicts = np.full(0x110000, _UNSEEN, np.uint8)
        self._judge(np.arange(128))
        self._in_ascii = list(map(chr, np.flatnonzero(self._verdicts[:128]).tolist()))

    def held_by(self, texts: Sequence[str]) -> set[int]:
        """The indexes of those texts, in a few array operations: each waits for the GIL while another thread reads."""
        found = {index for char in self._in_ascii for index, text in enumerate(texts) if char in text}
        if others := [index for index, text in enumerate(texts) if not text.isascii()]:
            rests = [_beyond_ascii(texts[index]) for index in others]
            ends, joined = np.cumsum(list(map(len, rests))), "".join(rests)
            for start in range(0, len(joined), _BLOCK_CHARACTERS):
                places = start + self._places(joined[start : start + _BLOCK_CHARACTERS])
                found.update(others[other] for other in set(ends.searchsorted(places, "right").tolist()))
        return found

    def _places(self, text: str) -> NDArray[np.intp]:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        verdicts = self._verdicts.take(codes)
        if verdicts.max() == _UNSEEN:
            self._judge(np.array(sorted(set(codes[verdicts == _UNSEEN].tolist()))))
            verdicts = self._verdicts.take(codes)
        return np.flatnonzero(verdicts)

    def _judge(self, codes: NDArray[np.integer]) -> None:
        risky = np.array([_is_recent(chr(code)) for code in codes.tolist()])
        if self._differ and not risky.all():
            risky[~risky] = self._differ(list(map(chr, codes[~risky].tolist())))
        self._verdicts[codes] = np.where(risky, _RISKY, _SAFE)


def _beyond_ascii(text: str) -> str:
    """Without the characters that need no look. A very long text is not copied for that."""
    if len(text) > _BLOCK_CHARACTERS:
        return text
    return text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")


def _is_recent(char: str) -> bool:
    """Unicode 3.2 is the one fixed version that Python has. Later symbols (emoji) and punctuation split alike."""
    then, now = unicodedata.ucd_3_2_0.category(char), unicodedata.category(char)
    return (then == "Cn" and now[0] not in "SP") or now == "Cs"
