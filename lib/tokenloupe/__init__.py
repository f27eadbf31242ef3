"""tokenloupe: see exactly how tokenizers cut text.

The names in `__all__` are the public API, and so is `list`. Every submodule is internal, and may change in any release.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tokenloupe import _moved

if TYPE_CHECKING:
    from tokenloupe.api.agreement import agree
    from tokenloupe.api.chats import chat
    from tokenloupe.api.chunks import chunk
    from tokenloupe.api.conversion import convert
    from tokenloupe.api.corpora import compare, count
    from tokenloupe.api.documents import read_documents
    from tokenloupe.api.names import list as list
    from tokenloupe.api.pruning import prune
    from tokenloupe.api.server import app
    from tokenloupe.api.shards import export, open_shards, tokens
    from tokenloupe.api.splits import decode, explain, split
    from tokenloupe.api.training import train
    from tokenloupe.api.vocabularies import vocab
    from tokenloupe.chunking.chunker import Chunker
    from tokenloupe.chunking.packing import pack
    from tokenloupe.chunking.transforms import TokenizeAndChunk, TokenizeAndTrim
    from tokenloupe.core.errors import InputError
    from tokenloupe.core.split import Split
    from tokenloupe.core.tokenizer import Tokenizer
    from tokenloupe.core.vocabulary import Kind
    from tokenloupe.documents.document import Document
    from tokenloupe.loading.spec import load

# Without `list`, so that `from tokenloupe import *` leaves Python's own alone.
__all__ = [
    "Chunker",
    "Document",
    "InputError",
    "Kind",
    "Split",
    "TokenizeAndChunk",
    "TokenizeAndTrim",
    "Tokenizer",
    "agree",
    "app",
    "chat",
    "chunk",
    "compare",
    "convert",
    "count",
    "decode",
    "explain",
    "export",
    "load",
    "open_shards",
    "pack",
    "prune",
    "read_documents",
    "split",
    "tokens",
    "train",
    "vocab",
]

# Imported on first use, so that `tokenloupe --help` does not wait for NumPy.
_HOMES = {
    "Chunker": "chunking.chunker",
    "Document": "documents.document",
    "InputError": "core.errors",
    "Kind": "core.vocabulary",
    "Split": "core.split",
    "TokenizeAndChunk": "chunking.transforms",
    "TokenizeAndTrim": "chunking.transforms",
    "Tokenizer": "core.tokenizer",
    "agree": "api.agreement",
    "app": "api.server",
    "chat": "api.chats",
    "chunk": "api.chunks",
    "compare": "api.corpora",
    "convert": "api.conversion",
    "count": "api.corpora",
    "decode": "api.splits",
    "explain": "api.splits",
    "export": "api.shards",
    "list": "api.names",
    "load": "loading.spec",
    "open_shards": "api.shards",
    "pack": "chunking.packing",
    "prune": "api.pruning",
    "read_documents": "api.documents",
    "split": "api.splits",
    "tokens": "api.shards",
    "train": "api.training",
    "vocab": "api.vocabularies",
}

_moved.register()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokenloupe' has no attribute {name!r}")
    return getattr(import_module(f"tokenloupe.{_HOMES[name]}"), name)


def __dir__() -> Iterable[str]:
    return _HOMES
