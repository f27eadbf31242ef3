"""What an export is asked to do."""

from typing import Literal

import msgspec

from tokenloupe.chunking.packing import Strategy

DOLMA_ONLY = {"strip", "no_doubles", "by_paragraph", "ring_size", "ring_by_size"}  # not in the public API


class ExportOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Everything that decides the bytes. None means the format's or the tokenizer's own convention."""

    format: str = "dolma"
    max_size: int | None = None  # bytes in a shard
    oversize: Literal["error", "split", "skip"] = "error"  # for a document larger than a shard
    files_per_process: int = 1
    dtype: str | None = None
    add_bos: bool = False
    add_eos: bool = True
    bos_id: int | None = None
    eos_id: int | None = None
    parse_special: bool = False
    add_special: bool = False
    shuffle: bool = False
    seed: int = 0
    shuffle_window: int = 10_000  # documents
    validation: float = 0.0  # share of the documents
    max_documents: int | None = None
    max_tokens: int | None = None
    sequence_length: int | None = None
    cut: Literal["window", "trim"] = "window"
    overlap: int = 0
    pack: Strategy | None = None
    pad_id: int | None = None
    # dolma's own ways with text and files
    strip: bool = False
    no_doubles: bool = False  # of BOS and EOS, where the text has its own; parse_special implies it
    by_paragraph: bool = False
    ring_size: int = 1  # files read in turn
    ring_by_size: bool = False
