"""Trim and window as Grain transforms, with MaxText's signatures. They work without Grain too."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.windows import check_size, windows
from tokenloupe.core.errors import InputError


@dataclass
class _Tokenize:
    feature_names: str | Sequence[str]
    sequence_length: int | Sequence[int]
    tokenizer: Any
    _: KW_ONLY
    add_bos: bool = False
    add_eos: bool = False

    def __post_init__(self) -> None:
        names = [self.feature_names] if isinstance(self.feature_names, str) else list(self.feature_names)
        lengths = np.atleast_1d(self.sequence_length).tolist()
        if not names or len(lengths) not in (1, len(names)):
            raise InputError(f"Got {len(names)} features and {len(lengths)} lengths. Give one length, or one for each.")
        for length in lengths:
            check_size(length)
        self._lengths: dict[str, int] = dict(zip(names, lengths * (len(names) // len(lengths)), strict=True))
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_encoder")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = threading.Lock()
        self._encoder: Callable[[str], list[int]] | None = None

    def _encode(self, text: str | bytes) -> NDArray[np.int32]:
        with self._lock:
            self._encoder = self._encoder or self._set_up()
        return np.asarray(self._encoder(text.decode() if isinstance(text, bytes) else text), np.int32)

    def _set_up(self) -> Callable[[str], list[int]]:
        tokenizer = self.tokenizer
        if isinstance(tokenizer, str | os.PathLike):
            from tokenloupe.loading.spec import load

            tokenizer = load(tokenizer)
        before = [_control_id(tokenizer, "bos")] if self.add_bos else []
        after = [_control_id(tokenizer, "eos")] if self.add_eos else []

        def encode(text: str) -> list[int]:
            encoded = tokenizer.encode(text)
            return [*before, *getattr(encoded, "ids", encoded), *after]  # tokenizers gives an object with .ids

        return encode


@dataclass
class TokenizeAndTrim(_Tokenize):
    """Replace each named text feature by its first `sequence_length` ids, as int32. Other keys stay.

    `tokenizer` is anything with `encode(text)`, or a SPEC, which each worker loads on first use.
    BOS and EOS are added before the cut, so a long text loses its EOS.
    """

    def map(self, element: dict[str, Any]) -> dict[str, Any]:
        return {**element, **{name: self._encode(element[name])[:length] for name, length in self._lengths.items()}}


@dataclass
class TokenizeAndChunk(_Tokenize):
    """Cut one text feature into consecutive pieces of `sequence_length` ids, as int32. Other keys are dropped.

    `max_fan_out` is for Grain, which raises if one element gives more pieces than that.
    """

    max_fan_out: int = 2048
    _: KW_ONLY
    overlap: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self._lengths) != 1:
            raise InputError(f"TokenizeAndChunk takes one feature, and got {len(self._lengths)}.")
        check_size(*self._lengths.values(), overlap=self.overlap)  # type: ignore[misc]

    def flat_map(self, element: dict[str, Any]) -> list[dict[str, NDArray[np.int32]]]:
        [(name, length)] = self._lengths.items()
        ids = self._encode(element[name])
        return [{name: ids[start:end]} for start, end in windows(len(ids), length, self.overlap)]


def _control_id(tokenizer: Any, role: str) -> int:
    for name in (f"{role}_id", f"{role}_token_id", *(["eot_token"] if role == "eos" else [])):
        value = getattr(tokenizer, name, None)
        value = value() if callable(value) else value
        if isinstance(value, int) and value >= 0:  # SentencePiece says -1 for none
            return value
    raise InputError(f"{tokenizer!r} has no {role.upper()} token to add.")


try:
    import grain
except ImportError:
    pass
else:
    grain.transforms.Map.register(TokenizeAndTrim)
    grain.experimental.FlatMapTransform.register(TokenizeAndChunk)
