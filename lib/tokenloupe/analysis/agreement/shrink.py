"""The smallest text that still shows a difference."""

import time
from collections.abc import Callable


def shrink(text: str, around: int, still_shows: Callable[[str], bool], seconds: float) -> tuple[str, bool]:
    """Also says whether it is minimal: that no one character can go. It is not if the time ran out.

    `around` is the character near which the difference lies.
    """
    deadline, radius = time.monotonic() + seconds, 4
    while radius < len(text) and time.monotonic() < deadline:
        if still_shows(window := text[max(around - radius, 0) : around + radius]):
            text = window
            break
        radius *= 4

    # Delta debugging: cut out blocks, halving their size whenever none can go.
    size = max(len(text) // 2, 1)
    while text:
        before, start = len(text), 0
        while start < len(text):
            if time.monotonic() > deadline:
                return text, False
            if still_shows(shorter := text[:start] + text[start + size :]):
                text = shorter
            else:
                start += size
        if size == 1 and len(text) == before:
            break
        size = max(size // 2, 1)
    return text, True
