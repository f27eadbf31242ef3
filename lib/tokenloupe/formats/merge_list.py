"""A merge list, as minbpe saves it: a header, a split pattern, special tokens, then `left right` for ids 256 up."""

from dataclasses import dataclass

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.wording import quoted
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats.sniff import text_lines, without_mark

HEADER = "minbpe v1"
# Each merge can double a token, so a few dozen lines could otherwise fill the memory.
MAX_VOCABULARY_BYTES = 64_000_000

Pair = tuple[int, int]


@dataclass(frozen=True)
class MergeList:
    pattern: str  # empty when the text is not split first
    special_tokens: dict[str, int]
    merges: list[Pair]

    def reaches_every_token(self) -> bool:
        """Whether greedy merging forms each token from its own bytes. Only then does a rank file give the same ids."""
        return all(_reachable(self.merges))

    def to_bytes(self) -> bytes:
        special = [f"{text} {token_id}" for text, token_id in self.special_tokens.items()]
        merges = [f"{left} {right}" for left, right in self.merges]
        return "\n".join([HEADER, self.pattern, str(len(special)), *special, *merges, ""]).encode()


def recognises(data: bytes) -> bool:
    return without_mark(data[:20]).startswith(HEADER.encode())


def read(source: Source) -> MergeList:
    lines = text_lines(source.data)

    def fault(index: int, expected: str) -> InputError:
        found = quoted(lines[index]) if index < len(lines) else "the end of the file"
        return InputError(f"{source.name}, line {index + 1}: expected {expected}, found {found}.")

    if len(lines) < 3 or not _is_number(lines[2].strip()):
        raise fault(2, "the number of special tokens")
    first_merge = 3 + int(lines[2])
    special = {}
    for index in range(3, first_merge):
        text, _, token_id = (lines[index] if index < len(lines) else "").strip().rpartition(" ")
        if not (text and _is_number(token_id)):
            raise fault(index, "a special token and its id")
        special[text] = int(token_id)

    merges: list[Pair] = []
    for index in range(first_merge, len(lines)):
        if fields := lines[index].split():
            if len(fields) != 2 or not all(_is_number(field) and int(field) < 256 + len(merges) for field in fields):
                raise fault(index, f"two ids below {256 + len(merges)}")
            merges.append((int(fields[0]), int(fields[1])))
    return MergeList(lines[1], special, merges)


def build(source: Source) -> TiktokenTokenizer:
    """tiktoken joins any two neighbours that spell a token, and takes a word whole if it can.

    That is exactly greedy merging once the tokens that greedy merging never forms are hidden from it.
    """
    parsed = read(source)
    pieces, total = [bytes([byte]) for byte in range(256)], 0
    for left, right in parsed.merges:
        if (total := total + len(pieces[left]) + len(pieces[right])) > MAX_VOCABULARY_BYTES:
            raise InputError(f"{source.name}: its tokens add up to more than {MAX_VOCABULARY_BYTES:,} bytes.")
        pieces.append(pieces[left] + pieces[right])
    formed = _reachable(parsed.merges)
    ranks = {piece: token_id for token_id, piece in enumerate(pieces) if formed[token_id]}
    unreachable = {token_id: piece for token_id, piece in enumerate(pieces) if not formed[token_id]}
    pattern = parsed.pattern or PATTERNS["none"]
    return TiktokenTokenizer(
        source, ranks, pattern, parsed.special_tokens, unreachable=unreachable, merges=parsed.merges
    )


def _reachable(merges: list[Pair]) -> list[bool]:
    """For each id, whether greedy merging of its own bytes ends in it."""
    formed = [True] * 256
    merged_into: dict[Pair, int] = {}

    def stays_apart(left: int, right: int) -> bool:
        """Undo both halves' merges at their seam, latest first: no merge across it may come sooner."""
        limit = len(formed)
        while merged_into.get((left, right), limit) >= limit:
            if max(left, right) < 256:
                return True
            if left > right:
                limit, left = left, merges[left - 256][1]
            else:  # of two equal merges the leftmost goes first, and that is the one across the seam
                limit, right = right + 1, merges[right - 256][0]
        return False

    for token_id, (left, right) in enumerate(merges, 256):
        formed.append(formed[left] and formed[right] and stays_apart(left, right))
        if formed[-1]:
            merged_into[left, right] = token_id
    return formed


def _is_number(field: str) -> bool:
    return field.isascii() and field.isdigit() and len(field) < 10
