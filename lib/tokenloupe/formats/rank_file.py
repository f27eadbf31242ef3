"""A tiktoken rank file: a token in base64 and its rank on each line."""

import base64
import binascii
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.wording import quoted
from tokenloupe.engines.encodings import ENCODINGS, PublishedRanks
from tokenloupe.engines.patterns import PATTERNS, PatternNeededError, named_pattern
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats.sniff import without_mark

_FIRST_LINE = re.compile(rb"\s*(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}[ \t]\d+\r?\n")


def recognises(data: bytes) -> bool:
    return bool(_FIRST_LINE.match(without_mark(data[:1000])))


def build(source: Source) -> TiktokenTokenizer:
    published = _known_encoding(source.data)
    known = ENCODINGS.get(source.settings.get("encoding", "")) or published
    ranks = _read_published(source.data) if published else _read_ranks(source)
    if (stated := source.stated).pattern is not None:
        chosen = named_pattern(source.settings["pattern"]) if "pattern" in source.settings else stated.pattern
        return TiktokenTokenizer(source, ranks, chosen, stated.special_tokens or {})
    pattern = source.settings.get("pattern") or (known and known.pattern)
    if known and known.adds_bos:
        source = replace(source, settings={"add_bos_token": True, **source.settings})
    # Built before the pattern is asked for, so that a damaged file is reported as damaged.
    built = TiktokenTokenizer(source, ranks, named_pattern(pattern or "none"), known.special_tokens if known else {})
    if not pattern:
        raise PatternNeededError(
            f"{source.name} is a rank file, which does not say how text is split, and a wrong guess gives wrong ids. "
            f"Add #pattern=NAME to it, with one of: {', '.join(PATTERNS)}."
        )
    return built


def to_bytes(ranks: Mapping[bytes, int]) -> bytes:
    """The file for these tokens, in order of rank."""
    in_order = sorted(ranks.items(), key=itemgetter(1))
    return b"".join([b"%s %d\n" % (base64.b64encode(piece) or b"=", rank) for piece, rank in in_order])


def _known_encoding(data: bytes) -> PublishedRanks | None:
    digest = hashlib.sha256(without_mark(data).replace(b"\r\n", b"\n").strip() + b"\n").hexdigest()
    return next((encoding for encoding in ENCODINGS.values() if encoding.sha256 == digest), None)


def _read_published(data: bytes) -> dict[bytes, int]:
    """Its hash vouches for it, so no line needs checking."""
    fields = without_mark(data).split()
    count = len(fields) // 2
    ranks = range(count) if int(fields[-1]) == count - 1 else map(int, fields[1::2])  # they rise, seldom with a gap
    return dict(zip(map(binascii.a2b_base64, fields[::2]), ranks, strict=True))


def _read_ranks(source: Source) -> dict[bytes, int]:
    ranks: dict[bytes, int] = {}
    for number, line in enumerate(without_mark(source.data).splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            token, rank = fields
            # Whisper's files write their one empty token as "=".
            piece, value = b"" if token == b"=" else binascii.a2b_base64(token, strict_mode=True), int(rank)
        except ValueError:
            shown = quoted(line.decode(errors="replace"))
            raise InputError(f"{source.name}, line {number}: expected base64 and a rank, found {shown}.") from None
        if ranks.setdefault(piece, value) != value:
            raise InputError(f"{source.name}, line {number}: this token already has rank {ranks[piece]}.")
    return ranks
