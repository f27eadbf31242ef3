"""What a file's name says of its format."""

import re
from pathlib import PurePosixPath

from tokenloupe.documents.options import InputFormat
from tokenloupe.documents.streams import PACKED_SUFFIXES

_SUFFIXES: dict[InputFormat, tuple[str, ...]] = {
    "text": (".txt", ".md"),
    "jsonl": (".jsonl", ".ndjson", ".jsonlines", ".ldjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm"),
    "parquet": (".parquet", ".pq"),
    "arrow": (".arrow", ".arrows", ".feather"),
    "pdf": (".pdf",),
    "docx": (".docx", ".docm", ".dotx", ".dotm"),
    "epub": (".epub",),
}
# What packers, log rotation, sharded writers, `split`, editors and browsers put after a name.
_ADDITION = re.compile(
    rf"({'|'.join(map(re.escape, PACKED_SUFFIXES))}"
    r"|[._-](bak|backup|old|orig|copy|tmp|of|part|(part|shard|chunk)?\d+(t\d+z?)?)"
    r"|((?<=\.jsonl)|(?<=\.[ct]sv))(\d+|[._-]?a[a-z])|~| \(\d+\))$"
)


def content_suffix(name: str) -> str:
    """`.jsonl` for `part.jsonl.gz`, `part.jsonl.1` and `part.jsonl-00000-of-00002`."""
    name = PurePosixPath(name.lower()).name
    while addition := _ADDITION.search(name):
        name = name[: addition.start()]
    return PurePosixPath(name).suffix


def named_format(name: str) -> InputFormat | None:
    suffix = content_suffix(name)
    return next((format for format, suffixes in _SUFFIXES.items() if suffix in suffixes), None)
