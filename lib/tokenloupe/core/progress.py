"""How a long call says where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], object]  # what it is doing, bytes done, and bytes in all (0 if unknown)


def no_progress(label: str, done: int, total: int) -> None:
    """For a caller who does not watch."""
