"""The tokens that swallow the whitespace beside them. GGUF has no key for it, so it goes by the model's names."""

import re
from typing import NamedTuple

from tokenloupe.core.source import Source
from tokenloupe.formats.gguf.entries import Entries

_PHI_3 = re.compile(r"phi-?3|\bphi 3")  # newer converters write "Phi 3.5 Mini Instruct"
_PHI_3_KEEPS_SPACE = {"<unk>", "<s>", "<|endoftext|>"}
_MASK_PRE_TOKENIZERS = {"jina-v2-de", "jina-v2-es", "jina-v2-code", "mmbert"}
_MASK_ARCHITECTURES = {"nomic-bert-moe", "jina-bert-v3"}


class Stripping(NamedTuple):
    """Tokens' texts, by the side on which they strip."""

    left: frozenset[str] = frozenset()
    right: frozenset[str] = frozenset()


def stripping(source: Source, entries: Entries) -> Stripping:
    """By llama.cpp's rules. What the first release stored keeps its ids, and so strips nothing."""
    if not source.applies_configs:
        return Stripping()
    pre, architecture, name = (
        entries.metadata.get(key, str) or "" for key in ("tokenizer.ggml.pre", "general.architecture", "general.name")
    )
    if pre in _MASK_PRE_TOKENIZERS or architecture in _MASK_ARCHITECTURES:
        return Stripping(left=frozenset({"<mask>"}))
    if _PHI_3.search(name.lower()):
        return Stripping(right=frozenset(entries.texts[i] for i in entries.found_whole()) - _PHI_3_KEEPS_SPACE)
    if "modern-bert" in name.lower():
        return Stripping(left=frozenset({"[MASK]"}))
    return Stripping()
