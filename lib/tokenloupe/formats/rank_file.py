"""A tiktoken rank file: a token in base64 and its rank on each line."""

import base64
import binascii
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import Source
from tokenloupe.core.wording import quoted
from tokenloupe.engines.encodings import ENCODINGS, PublishedRanks
from tokenloupe.engines.patterns import PATTERNS, PatternNeededError, named_pattern
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats.sniff import without_mark

_FIRST_LINE = re.compile(rb"\s*(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}[ \t]\d+\r?\n")
_KIMI_RESERVED_IDS = 256


class _Named(msgspec.Struct):
    content: str


def recognises(data: bytes) -> bool:
    return bool(_FIRST_LINE.match(without_mark(data[:1000])))


def build(source: Source) -> TiktokenTokenizer:
    published = _known_encoding(source.data)
    known = ENCODINGS.get(source.settings.get("encoding", "")) or published
    ranks = _read_published(source.data) if published else _read_ranks(source)
    if (stated := source.stated).pattern is not None:
        chosen = named_pattern(source.settings["pattern"]) if "pattern" in source.settings else stated.pattern
        built = TiktokenTokenizer(source, ranks, chosen, stated.special_tokens or {})
        if stated.added_tokens:
            special = {text: AddedToken(token_id, special=True) for text, token_id in built.special_tokens.items()}
            built.add_tokens(special | {text: AddedToken(token_id) for text, token_id in stated.added_tokens.items()})
        return built
    if _is_kimi(source):
        kimi_pattern = named_pattern(source.settings.get("pattern", "kimi"))
        return TiktokenTokenizer(source, ranks, kimi_pattern, _kimi_special_tokens(source, len(ranks)))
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


def _is_kimi(source: Source) -> bool:
    """Its pattern is in Python code beside the file. The configs name that code, so it need not be run."""
    names_its_code = b"tokenization_kimi.TikTokenTokenizer" in source.files.get("tokenizer_config.json", b"")
    return names_its_code or source.model_config.get("model_type") in ("kimi_k2", "kimi_k25")


def _kimi_special_tokens(source: Source, first_id: int) -> dict[str, int]:
    """The ids after the ranks are all special, whether or not the config names them."""
    place = f"{source.name}: added_tokens_decoder in tokenizer_config.json"
    try:
        named = msgspec.convert(source.config.get("added_tokens_decoder", {}), dict[int, _Named], str_keys=True)
    except msgspec.ValidationError as error:
        raise InputError(f"{place} is damaged ({error}).") from None
    reserved = range(first_id, first_id + _KIMI_RESERVED_IDS)
    if named and min(named) not in reserved:
        raise InputError(
            f"{place} starts at id {min(named)}, but {source.main} has {first_id:,} tokens. "
            "It may be cut short, or another model's."
        )
    return {named[each].content if each in named else f"<|reserved_token_{each}|>": each for each in reserved}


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
