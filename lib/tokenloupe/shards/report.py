"""What `tokenloupe shards --json` says."""

from dataclasses import asdict
from typing import TypedDict

from tokenloupe.core.errors import InputError
from tokenloupe.shards.shard_set import Excerpt, ShardSet
from tokenloupe.shards.verify import Verdict

_QUICK_COUNT_TOKENS = 50_000_000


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
            tokens=dataset.stored_tokens(shard),
        )
        for shard in dataset.shards
    ]


def report(
    dataset: ShardSet, verdict: Verdict, excerpt: Excerpt | None = None, rejected: Excerpt | None = None
) -> dict[str, object]:
    """The totals, the shards and their problems, and then the excerpt if there is one."""
    totals: dict[str, object] = {
        "ok": verdict.ok,
        "documents": dataset.documents,
        "sequences": dataset.sequences,
        "tokens": dataset.all_tokens,
        "shards": shard_facts(dataset),
        "problems": verdict.problems,
        "not_checked": verdict.not_checked,
    }
    if dataset.has_masks:
        totals["trained_tokens"] = trained_tokens(dataset, verdict)
        totals["mask_findings"] = [asdict(finding) for finding in verdict.mask_findings]
    if excerpt is None:
        return totals
    origin, tokenizer = excerpt.origin, dataset.tokenizer
    totals |= {
        "document": excerpt.entry,
        "offset": excerpt.offset,
        "length": excerpt.length,
        "shard": dataset.name_of(excerpt.shard),
        "ids": excerpt.ids.tolist(),
        "text": None if tokenizer is None else tokenizer.decode(excerpt.ids),
        "origin": origin and {"id": origin.id, "source": origin.source, "line": origin.line},
    }
    if excerpt.trained is not None:
        totals["trained"] = excerpt.trained.tolist()
    if rejected and rejected.trained is not None:
        text = None if tokenizer is None else tokenizer.decode(rejected.ids)
        totals["rejected"] = {"ids": rejected.ids.tolist(), "text": text, "trained": rejected.trained.tolist()}
    return totals


def trained_tokens(dataset: ShardSet, verdict: Verdict) -> int | None:
    """As verifying found, or else counted now. None if that would take long, or if a file cannot be read."""
    if verdict.trained_tokens is not None or dataset.tokens > _QUICK_COUNT_TOKENS:
        return verdict.trained_tokens
    try:
        sides = [side for shard in dataset.shards for side in (shard, shard.rejected) if side]
        return sum(int(rows.trained.sum()) for side in sides for rows in side.masked_rows())
    except InputError:
        return None
