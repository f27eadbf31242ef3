"""A tokenizer's fact sheet: the same lines for every engine."""

import hashlib
from typing import Any

import msgspec

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.patterns import PATTERNS

_SPECIAL_TOKENS_SHOWN = 12


def fact_sheet(tokenizer: Tokenizer) -> dict[str, str]:
    vocabulary = tokenizer.vocabulary

    def named(*ids: int | None) -> str:
        return ", ".join(f"{vocabulary.spelling(each)} ({each})" for each in ids if each is not None) or "none"

    special = sorted(set(tokenizer.special_tokens.values()))
    more = f" and {len(special) - _SPECIAL_TOKENS_SHOWN:,} more" if len(special) > _SPECIAL_TOKENS_SHOWN else ""
    normalizer, pattern, ranking = _PIPELINES[tokenizer.engine](tokenizer)
    return {
        "Algorithm": tokenizer.algorithm,
        "Engine": tokenizer.engine,
        "Entries": f"{len(vocabulary):,}",
        "Highest id": str(vocabulary.highest_id),
        "Normalizer": normalizer or "none",
        "Split pattern": pattern or "none",
        "Merges or scores": ranking,
        "Special tokens": named(*special[:_SPECIAL_TOKENS_SHOWN]) + more,
        "BOS": named(tokenizer.bos_id),
        "EOS": named(tokenizer.eos_id),
        "Unknown token": named(tokenizer.unknown_id),
        "Adds before the text": named(*tokenizer.added_before),
        "Adds after the text": named(*tokenizer.added_after),
    }


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:8]


def _of_tiktoken(tokenizer: Any) -> tuple[str, str, str]:
    name = next((name for name, pattern in PATTERNS.items() if pattern == tokenizer.pattern), None)
    return "", "" if name == "none" else f"{name}: " * bool(name) + tokenizer.pattern, "merges in order of id"


def _of_sentencepiece(tokenizer: Any) -> tuple[str, str, str]:
    spec, pieces = tokenizer.model.normalizer_spec, tokenizer.model.pieces
    normalizer = {
        spec.name: spec.precompiled_charsmap,
        "adds a leading space": spec.add_dummy_prefix,
        "collapses whitespace": spec.remove_extra_whitespaces,
    }
    fallback = ", byte fallback" * tokenizer.model.trainer_spec.byte_fallback
    scores = f"{len(pieces):,} scores, digest {_digest([piece.score for piece in pieces])}{fallback}"
    return ", ".join(name for name, is_on in normalizer.items() if is_on), "", scores


def _of_tokenizers(tokenizer: Any) -> tuple[str, str, str]:
    def described(step: dict[str, Any]) -> str:
        shown = {name: value for name, value in step.items() if name not in ("type", "trim_offsets", "str_rep")}
        if charsmap := shown.pop("precompiled_charsmap", None):
            shown["digest"] = _digest(charsmap)
        settings = ", ".join(f"{name}={value}" for name, value in shown.items() if value is not None)
        return f"{step['type']}({settings})" if settings else str(step["type"])

    model = msgspec.json.decode(tokenizer.definition)["model"]
    if "merges" in model:
        merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
        ranking = f"{len(merges):,} merges, digest {_digest(merges)}"
    elif isinstance(model["vocab"], list):
        ranking = f"{len(model['vocab']):,} scores, digest {_digest([score for _, score in model['vocab']])}"
    else:
        ranking = "none"
    ranking += "".join(f", {name.replace('_', ' ')}" for name in ("byte_fallback", "ignore_merges") if model.get(name))
    normalizer, pattern = (
        ", then ".join(map(described, tokenizer.stages[name])) for name in ("normalizer", "pre_tokenizer")
    )
    return normalizer, pattern, ranking


_PIPELINES = {"tiktoken": _of_tiktoken, "sentencepiece": _of_sentencepiece, "tokenizers": _of_tokenizers}
