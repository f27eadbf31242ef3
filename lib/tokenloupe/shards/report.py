"""What `tokenloupe shards --json` says."""

from typing import TypedDict

from tokenloupe.shards.shard_set import Excerpt, ShardSet
from tokenloupe.shards.verify import Verdict


class ShardFacts(TypedDict):
    path: str
    format: str
    dtype: str
    bytes: int
    tokens: int


def shard_facts(dataset: ShardSet) -> list[ShardFacts]:
    return [
        ShardFacts(
            path=dataset.name_of(shard.path),
            format=shard.format,
            dtype=shard.dtype.name,
            bytes=shard.size,
            tokens=shard.tokens,
        )
        for shard in dataset.shards
    ]


def report(dataset: ShardSet, verdict: Verdict, excerpt: Excerpt | None = None) -> dict[str, object]:
    """The totals, the shards and their problems, and then the excerpt if there is one."""
    totals: dict[str, object] = {
        "ok": verdict.ok,
        "documents": dataset.entries,
        "tokens": dataset.tokens,
        "shards": shard_facts(dataset),
        "problems": verdict.problems,
        "not_checked": verdict.not_checked,
    }
    if excerpt is None:
        return totals
    origin, tokenizer = excerpt.origin, dataset.tokenizer
    return totals | {
        "document": excerpt.entry,
        "offset": excerpt.offset,
        "length": excerpt.length,
        "shard": dataset.name_of(excerpt.shard),
        "ids": excerpt.ids.tolist(),
        "text": None if tokenizer is None else tokenizer.decode(excerpt.ids),
        "origin": origin and {"id": origin.id, "source": origin.source, "line": origin.line},
    }
