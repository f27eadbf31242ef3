"""Small pieces of messages."""

import re

_IN_A_LITERAL = re.compile(r"\\(\\x[89a-f][0-9a-f])|\\x([89a-f][0-9a-f])|\\.")


def counted(number: int, noun: str) -> str:
    """`1 token`, `1,200 tokens`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def quoted(text: str, limit: int = 60) -> str:
    """The user's text for an error message: in quotes, invisible characters escaped, cut if long."""
    return repr(text[:limit]) + ("…" if len(text) > limit else "")


def quoted_token(shown: str, limit: int | None = None) -> str:
    r"""As `quoted`, for what `show_bytes` gave. `\xa0` stays a part of a character, so the character is `\u00a0`."""
    literal = quoted(shown, limit or len(shown))
    return _IN_A_LITERAL.sub(lambda found: found[1] or (rf"\u00{found[2]}" if found[2] else found[0]), literal)


def as_typed(text: str, limit: int = 60) -> str:
    """As `quoted`, for a regex, a command or a message, whose backslashes are escapes already."""
    escaped = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[:limit])
    return f"'{escaped}'" + ("…" if len(text) > limit else "")
