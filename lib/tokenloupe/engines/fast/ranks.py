"""A rank file's merges, and gigatoken on them."""

import base64
import hashlib
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from tokenloupe.core.source import Source
from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.engines.patterns import PATTERNS

_OWN_SCHEMES = {"r50k_base": "gpt2", "cl100k_base": "cl100k", "o200k_base": "o200k", "o200k_harmony": "o200k"}


def from_ranks(ranks: dict[bytes, int], pattern: str, source: Source) -> Any:
    """gigatoken's object for a vocabulary that tiktoken runs."""
    import gigatoken

    digest = hashlib.sha256(source.data).hexdigest()
    # A published encoding is also known by its file, so that it stays fast with special tokens of the user's own.
    published = next((name for name in _OWN_SCHEMES if ENCODINGS[name].sha256 == digest), None)
    scheme = _OWN_SCHEMES.get(published or source.settings.get("encoding", ""))
    if scheme and PATTERNS[scheme] == pattern:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "ranks")
            lines = (b"%s %d\n" % (base64.b64encode(piece), rank) for piece, rank in ranks.items())
            path.write_bytes(source.data if published else b"".join(lines))
            return gigatoken.Tokenizer.from_tiktoken(path, scheme, {})

    # Its rank file reader panics on tokens that merges never reach. Spelling out every pair avoids that.
    spelled = {rank: to_byte_level(piece) for piece, rank in ranks.items()}
    merges = [(spelled[left], spelled[right]) for left, right, _ in pairs_that_spell_a_token(ranks)]
    is_gpt2 = pattern == PATTERNS["gpt2"]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": is_gpt2}
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    vocab = {text: rank for rank, text in spelled.items()}
    layout: dict[str, Any] = {
        "added_tokens": [],
        "pre_tokenizer": byte_level if is_gpt2 else {"type": "Sequence", "pretokenizers": [split, byte_level]},
        "model": {"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": True},
    }
    return gigatoken.Tokenizer.from_json(msgspec.json.encode(layout))


def pairs_that_spell_a_token(ranks: dict[bytes, int]) -> list[tuple[int, int, int]]:
    """A rank file's merges, in order: tiktoken joins any two neighbours that spell a token. Left, right and joined."""
    return [
        (left, right, ranks[piece])
        for piece in sorted(ranks, key=ranks.__getitem__)
        for cut in range(1, len(piece))
        if (left := ranks.get(piece[:cut])) is not None and (right := ranks.get(piece[cut:])) is not None
    ]
