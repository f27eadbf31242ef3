"""Cutting a list of ids at a fixed length, as training pipelines do."""

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer


def check_size(size: int, overlap: int = 0) -> None:
    if size < 1:
        raise InputError(f"The size is {size}; it must be at least 1 token.")
    if not 0 <= overlap < size:
        raise InputError(f"The overlap is {overlap}; it must be from 0 to {size - 1}, one less than the size.")


def windows(count: int, size: int, overlap: int = 0) -> list[tuple[int, int]]:
    """Ranges that cover `count` ids. The short tail is kept, and none holds only overlap.

    windows(7, 4, 2) is [(0, 4), (2, 6), (4, 7)].
    """
    check_size(size, overlap)
    starts = range(0, max(count - overlap, min(count, 1)), size - overlap)
    return [(start, min(start + size, count)) for start in starts]


def margins(
    tokenizer: Tokenizer, *, add_special: bool = False, add_bos: bool = False, add_eos: bool = False
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The ids to put before and after a text. Asking for a BOS that the model adds anyway gives one."""

    def side(added: tuple[int, ...], wanted: bool, role: str, token_id: int | None) -> tuple[int, ...]:
        if (add_special and added) or not wanted:
            return added if add_special else ()
        if token_id is None:
            raise InputError(f"{tokenizer.name} has no {role} token to add.")
        return (token_id,)

    return (
        side(tokenizer.added_before, add_bos, "BOS", tokenizer.bos_id),
        side(tokenizer.added_after, add_eos, "EOS", tokenizer.eos_id),
    )
