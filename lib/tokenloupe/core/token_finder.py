"""Finding the tokens that are taken out of a text as they are spelled, before the rest is cut."""

import re
from collections.abc import Iterator, Mapping


class TokenFinder:
    """Of two tokens that start at one place, the longer wins."""

    def __init__(self, tokens: Mapping[str, int]) -> None:
        self._tokens = tokens
        self._pattern = re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))))

    def finds_any(self, text: str) -> bool:
        return bool(self._tokens and self._pattern.search(text))

    def stretches(self, text: str) -> Iterator[tuple[str, int | None]]:
        """`text` in order: plain stretches with None, and tokens with their ids."""
        position = 0
        for match in self._pattern.finditer(text) if self._tokens else ():
            yield text[position : match.start()], None
            yield match[0], self._tokens[match[0]]
            position = match.end()
        yield text[position:], None
