"""The stated limits. docs/documents.md repeats them."""

from tokenloupe.core.errors import InputError

MAX_DOCUMENT_BYTES = 256_000_000
MAX_NESTING = 500  # always read; deeper JSON is refused where Python's parsers give up
TOO_DEEP = f"the record is nested more than {MAX_NESTING} levels deep, which is past the limit. Flatten it."
# Text packs 3 to 20 times, so only a file that passes both of these is refused.
MAX_EXPANSION_RATIO = 200
FREE_EXPANSION_BYTES = 1_000_000_000


def check_document_size(size: int, place: str, advice: str = "Cut it into smaller documents.") -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{place}: one document is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. {advice}")


def check_expansion(stored: int, expanded: int, name: str) -> None:
    """Refuses compressed data that unpacks to too much."""
    if expanded > max(FREE_EXPANSION_BYTES, stored * MAX_EXPANSION_RATIO):
        raise InputError(
            f"{name} expands to over {FREE_EXPANSION_BYTES // 10**9} GB and over {MAX_EXPANSION_RATIO} times its "
            "size, which is past the limit. If you trust it, unpack it first."
        )
