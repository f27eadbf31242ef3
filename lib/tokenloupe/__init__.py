"""tokenloupe: see exactly how tokenizers cut text.

The names in `__all__` are the public API. Every submodule is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tokenloupe import _moved

if TYPE_CHECKING:
    from tokenloupe.analysis.agreement.check import agree
    from tokenloupe.chunking.chunker import Chunker
    from tokenloupe.chunking.packing import pack
    from tokenloupe.chunking.transforms import TokenizeAndChunk, TokenizeAndTrim
    from tokenloupe.core.errors import InputError
    from tokenloupe.core.split import Split
    from tokenloupe.core.tokenizer import Tokenizer
    from tokenloupe.core.vocabulary import Kind
    from tokenloupe.documents.document import Document
    from tokenloupe.documents.reader import read_documents
    from tokenloupe.loading.spec import load
    from tokenloupe.shards.export.run import export
    from tokenloupe.training.run import train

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
    "export",
    "load",
    "pack",
    "read_documents",
    "train",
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
    "agree": "analysis.agreement.check",
    "export": "shards.export.run",
    "load": "loading.spec",
    "pack": "chunking.packing",
    "read_documents": "documents.reader",
    "train": "training.run",
}

_moved.register()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokenloupe' has no attribute {name!r}")
    return getattr(import_module(f"tokenloupe.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
