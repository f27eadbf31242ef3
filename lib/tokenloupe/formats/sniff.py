"""Looks at a file's content that several formats share."""

import codecs

import msgspec


def without_mark(data: bytes) -> bytes:
    """The data without a leading UTF-8 byte order mark."""
    return data.removeprefix(codecs.BOM_UTF8)


def top_level(data: bytes) -> dict[str, msgspec.Raw]:
    """A JSON object's members, left unparsed; empty for anything else."""
    try:
        return msgspec.json.decode(without_mark(data), type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        return {}


def text_lines(data: bytes) -> list[str]:
    """Lines ended by LF or CRLF alone, since tokens may hold any other line separator."""
    text = without_mark(data).decode(errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")
