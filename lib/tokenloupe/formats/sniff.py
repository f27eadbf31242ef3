"""Looks at a file's content that several formats share."""

import codecs

import msgspec


def without_mark(data: bytes) -> bytes:
    """The data without a leading UTF-8 byte order mark."""
    return data.removeprefix(codecs.BOM_UTF8)


class TopLevel(msgspec.Struct):
    """The members that tell JSON formats apart, left unparsed. A vocab.json has one more for each token."""

    model: msgspec.Raw = msgspec.Raw()
    config: msgspec.Raw = msgspec.Raw()


def top_level(data: bytes) -> TopLevel:
    """Empty for anything but a JSON object."""
    try:
        return msgspec.json.decode(without_mark(data), type=TopLevel)
    except (ValueError, RecursionError):
        return TopLevel()


def text_lines(data: bytes) -> list[str]:
    """Lines ended by LF or CRLF alone, since tokens may hold any other line separator."""
    text = without_mark(data).decode(errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")
