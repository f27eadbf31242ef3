"""Finding the tokens that are taken out of a text as they are spelled, before the rest is cut."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from tokenloupe.core.pipeline import AddedToken

Stretches = Iterator[tuple[str, int | None]]
# From a text to its normal form, and where in the text each character of that, and its end, comes from.
Normalizer = Callable[[str], tuple[str, Sequence[int]]]

# Unicode's White_Space, as the tokenizers library has it. Python's also has four control characters.
WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_FEW_TOKENS = 32


class TokenFinder:
    """Of two tokens that start at one place, the longer wins. Normalized tokens are sought in what the rest leave."""

    def __init__(self, tokens: Mapping[str, AddedToken], normalize: Normalizer | None = None) -> None:
        self._as_written = _Pass({text: token for text, token in tokens.items() if not token.normalized}, None)
        self._normalized = _Pass({text: token for text, token in tokens.items() if token.normalized}, normalize)

    @classmethod
    def of_ids(cls, ids: Mapping[str, int]) -> "TokenFinder":
        """For tokens that have no flags."""
        return cls({text: AddedToken(token_id) for text, token_id in ids.items()})

    def finds_any(self, text: str) -> bool:
        return any(token_id is not None for _, token_id in self.stretches(text))

    def split(self, text: str) -> tuple[list[str], list[int]]:
        """The plain stretches, and the id between each two."""
        if self._as_written.has_no_flags and not self._normalized.tokens:
            return self._as_written.split(text)
        found = list(self.stretches(text))
        return [each for each, _ in found[::2]], [token_id for _, token_id in found if token_id is not None]

    def stretches(self, text: str) -> Stretches:
        """`text` in order: plain stretches with None, and tokens, with any whitespace that they take, with ids."""
        for stretch, token_id in self._as_written.stretches(text):
            if token_id is None:
                yield from self._normalized.stretches(stretch)
            else:
                yield stretch, token_id


class _Pass:
    def __init__(self, tokens: Mapping[str, AddedToken], normalize: Normalizer | None) -> None:
        self.tokens = {(normalize(text)[0] or text) if normalize else text: token for text, token in tokens.items()}
        self._normalize = normalize
        self._pattern = re.compile(f"({_longest_of(list(self.tokens))})")
        flags = (each.takes_space_before or each.takes_space_after or each.is_whole_word for each in tokens.values())
        self.has_no_flags = bool(tokens) and not any(flags)

    def split(self, text: str) -> tuple[list[str], list[int]]:
        """Only if it `has_no_flags`."""
        pieces = self._pattern.split(text)
        return pieces[::2], [self.tokens[each].id for each in pieces[1::2]]

    def stretches(self, text: str) -> Stretches:
        if not self.tokens:
            yield text, None
            return
        seen, origins = self._normalize(text) if self._normalize else (text, range(len(text) + 1))
        position = 0
        for match in self._pattern.finditer(seen):
            token, (start, end) = self.tokens[match[0]], match.span()
            if end <= position or (token.is_whole_word and _touches_a_word(seen, start, end)):
                continue
            start = max(start, position)
            while token.takes_space_before and start > position and seen[start - 1] in WHITESPACE:
                start -= 1
            while token.takes_space_after and end < len(seen) and seen[end] in WHITESPACE:
                end += 1
            yield text[origins[position] if position else 0 : origins[start]], None
            yield text[origins[start] : origins[end]], token.id
            position = end
        yield text[origins[position] if position else 0 :], None


def _longest_of(texts: list[str], levels: int = 8) -> str:
    """A pattern that branches by character, since a flat list of Gemma's thousands is tried one by one."""
    if len(texts) <= _FEW_TOKENS or not levels:
        return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    rests: dict[str, list[str]] = {}
    for text in sorted(texts, reverse=True):  # the empty one last
        rests.setdefault(text[:1], []).append(text[1:])
    return "|".join(f"{re.escape(first)}(?:{_longest_of(rest, levels - 1)})" for first, rest in rests.items())


def _touches_a_word(text: str, start: int, end: int) -> bool:
    import regex  # its \w, unlike the standard library's, has marks and no fractions, as that of tokenizers

    return bool(regex.search(r"\w", text[max(start - 1, 0) : start] + text[end : end + 1]))
