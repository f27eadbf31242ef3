"""Small pieces of messages."""


def counted(number: int, noun: str) -> str:
    """`1 token`, `1,200 tokens`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def quoted(text: str, limit: int = 60) -> str:
    """The user's text for an error message: in quotes, invisible characters escaped, cut if long."""
    return repr(text[:limit]) + ("…" if len(text) > limit else "")
