"""The keys and values at the start of a GGUF file. The tensors after them are never parsed."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tokenloupe.core.errors import InputError

MAGIC = b"GGUF"
SUFFIX = ".gguf"
# Many times what the largest vocabularies need, and small enough that a false count is refused quickly.
MAX_BYTES = 100_000_000
_ALIGNMENT = 32
_MAX_KEYS = 10_000
_MAX_ITEMS = 3_000_000
_BLOCK_BYTES = 1 << 18
_SLOW_STEPS = 300  # strings read one by one, where the array shortcut makes little headway

_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9

Read = Callable[[int], bytes]  # about that many more bytes, and none at the end
T = TypeVar("T")


@dataclass(frozen=True)
class Metadata:
    name: str
    values: dict[str, Any]

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise self.damaged(f"{key} is not of type {kind.__name__}")
        return value

    def array(self, key: str, kind: type[T]) -> list[T]:
        items: list[T] = self.get(key, list) or []
        if items and type(items[0]) is not kind:
            raise self.damaged(f"{key} is not a list of {kind.__name__}")
        return items

    def damaged(self, problem: str) -> InputError:
        return InputError(f"{self.name} is a damaged GGUF file: {problem}. Download or convert it again.")


def extract(name: str, start: bytes, read: Read) -> bytes:
    """A GGUF file with the same metadata and no tensors, from a stream whose `start` was already read."""
    reader = _Reader(name, bytearray(start), read, keep=False)
    reader.metadata()
    reader.data[8:16] = bytes(8)  # the number of tensors
    return bytes(reader.data[: reader.position])


def parse(name: str, data: bytes) -> Metadata:
    return _Reader(name, data, lambda _: b"", keep=True).metadata()


def to_bytes(values: dict[str, Any]) -> bytes:
    """A file with no tensors. A value is a string, a bool, an id, a list of strings or an array of numbers."""
    entries = (_packed_string(key) + _packed(value) for key, value in values.items())
    return padded(b"".join([MAGIC, struct.pack("<IQQ", 3, 0, len(values)), *entries]))


def padded(data: bytes) -> bytes:
    """Up to where the tensors would start."""
    return data + bytes(-len(data) % _ALIGNMENT)


def _packed(value: Any) -> bytes:
    kinds = {code: kind for kind, code in _NUMBERS.items()}
    if isinstance(value, str):
        return struct.pack("<I", _STRING) + _packed_string(value)
    if isinstance(value, list):
        return struct.pack("<IIQ", _ARRAY, _STRING, len(value)) + b"".join(map(_packed_string, value))
    if isinstance(value, np.ndarray):
        return struct.pack("<IIQ", _ARRAY, kinds[value.dtype.char], len(value)) + value.tobytes()
    code = "?" if isinstance(value, bool) else "I"
    return struct.pack(f"<I{code}", kinds[code], value)


def _packed_string(text: str) -> bytes:
    return struct.pack("<Q", len(data := text.encode())) + data


class _Reader:
    def __init__(self, name: str, data: Any, read: Read, *, keep: bool) -> None:
        """Without `keep`, lists are only stepped over."""
        self.data, self.position = data, 0
        self._read, self._keep, self._items = read, keep, 0
        self._found = Metadata(name, {})

    def metadata(self) -> Metadata:
        name = self._found.name
        if self._take(4) != MAGIC:
            raise InputError(f"{name} is not a GGUF file: it does not start with those four letters.")
        if (version := self._number("I")) not in (2, 3):
            which = "big-endian" if version in (2 << 24, 3 << 24) else f"version {version}"
            raise InputError(f"{name} is {which} GGUF; only little-endian versions 2 and 3 are read. Convert it again.")
        self._take(8)
        if (keys := self._number("Q")) > _MAX_KEYS:
            raise self._found.damaged(f"it claims {keys:,} keys")
        for _ in range(keys):
            key = self._value(_STRING)
            self._found.values[key] = self._value(self._number("I"))
        return self._found

    def _value(self, kind: int) -> Any:
        if kind == _STRING:
            return self._take(self._number("Q")).decode(errors="replace")
        if kind != _ARRAY:
            return self._number(self._code(kind))
        kind, count = self._number("I"), self._number("Q")
        self._items += count
        if self._items > _MAX_ITEMS:
            raise self._found.damaged(f"at byte {self.position:,} its lists claim over {_MAX_ITEMS:,} items")
        if kind == _STRING:
            return self._strings(count)
        layout = f"<{count}{self._code(kind)}"
        raw = self._take(struct.calcsize(layout))
        return list(struct.unpack(layout, raw)) if self._keep else []

    def _strings(self, count: int) -> list[str]:
        texts: list[str] = []
        while count:
            self._reach(self.position + 8 * count)  # their lengths alone take this much
            done = self._short_strings(count, texts)
            one_by_one = min(count - done, 1 if done > _SLOW_STEPS else _SLOW_STEPS)
            texts += [self._value(_STRING) for _ in range(one_by_one)]
            count -= done + one_by_one
        return texts if self._keep else []

    def _short_strings(self, most: int, texts: list[str]) -> int:
        """Read a run of strings of 1 to 255 bytes at once, and say how many.

        Eight bytes that make such a number are taken for a length as long as each string ends at the next of them.
        """
        block = bytes(self.data[self.position : self.position + min(_BLOCK_BYTES, 264 * most)])
        numbers: Any = np.ndarray(len(block) - 7, "<i8", block, strides=(1,))
        starts = np.flatnonzero((numbers > 0) & (numbers < 256))[:most]
        ends = starts + 8 + numbers[starts]
        chained = (starts == np.append(0, ends[:-1])) & (ends <= len(block))
        if not (count := int(np.append(chained, False).argmin())):
            return 0
        if self._keep:
            # Each length has seven zero bytes; one of them stays, to part the strings.
            raw = np.frombuffer(block, np.uint8, ends[count - 1])
            kept = np.ones(len(raw), bool)
            kept[starts[:count, None] + np.arange(7)] = False
            found = raw[kept].tobytes().decode(errors="replace").split("\0")[1:]
            if len(found) != count:  # a string has a zero byte of its own
                return 0
            texts += found
        self.position += int(ends[count - 1])
        return count

    def _code(self, kind: int) -> str:
        if kind not in _NUMBERS:
            raise self._found.damaged(f"before byte {self.position:,} is a value of type {kind}, which cannot be read")
        return _NUMBERS[kind]

    def _number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self._take(struct.calcsize(f"<{code}")))[0]

    def _take(self, size: int) -> bytes:
        self._reach(self.position + size)
        self.position += size
        return bytes(self.data[self.position - size : self.position])

    def _reach(self, end: int) -> int:
        """Read on to `end`, in blocks, so that memory follows what is there and not what is claimed."""
        if end > MAX_BYTES:
            raise self._found.damaged(f"after byte {self.position:,} its metadata claims over {MAX_BYTES // 10**6} MB")
        while len(self.data) < end:
            if not (block := self._read(_BLOCK_BYTES)):
                raise self._found.damaged(f"it is cut short at byte {len(self.data):,}, inside its metadata")
            self.data += block
        return len(self.data)
