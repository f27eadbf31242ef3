"""What a file's name says of its format."""

from pathlib import PurePosixPath

from tokenloupe.documents.options import InputFormat
from tokenloupe.documents.streams import PACKED_SUFFIXES

_SUFFIXES: dict[InputFormat, tuple[str, ...]] = {
    "text": (".txt", ".md"),
    "jsonl": (".jsonl", ".ndjson", ".jsonlines"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm"),
    "parquet": (".parquet", ".pq"),
    "pdf": (".pdf",),
    "docx": (".docx", ".docm"),
}


def content_suffix(name: str) -> str:
    """`.jsonl` for `part.jsonl.gz`."""
    path = PurePosixPath(name.lower())
    return (path.with_suffix("") if path.suffix in PACKED_SUFFIXES else path).suffix


def named_format(name: str) -> InputFormat | None:
    return next((format for format, suffixes in _SUFFIXES.items() if content_suffix(name) in suffixes), None)
