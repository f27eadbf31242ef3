"""Reading shards from end to end: what is wrong with them, and how often each token occurs."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.vocabulary import MAX_ID
from tokenloupe.core.wording import counted
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import WORK_FOLDER, file_hash, inside
from tokenloupe.shards.mask_audit import MaskAudit, MaskFinding
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.shard_set import ShardSet

HIGH_UNKNOWN_SHARE = 0.02
ZERO_TAIL_TOKENS = 8
HASH_MISMATCH = "hash mismatch"


@dataclass
class Verdict:
    """What is wrong with some shards, and what could not be checked."""

    problems: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    frequencies: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)  # by id
    trained_tokens: int | None = None  # where there are masks. Of pairs, on both sides
    mask_findings: list[MaskFinding] = field(default_factory=list)  # each is among the problems too

    @property
    def ok(self) -> bool:
        return not self.problems


def visible_problems(dataset: ShardSet) -> list[str]:
    """What has shown so far, without reading the ids."""
    found, has_masks = list(dataset.problems), dataset.has_masks
    for shard in dataset.shards:
        record = dataset.records.get(shard.path)
        own = list(shard.problems) if shard.tokens else ["it holds no tokens"]
        if record and record.bytes != shard.size:
            fault = "it is truncated" if shard.size < record.bytes else "it has grown"
            own.append(f"{fault}: it has {shard.size:,} bytes, and the manifest says {record.bytes:,}")
        if shard.mask_file:
            own += shard.mask_file.problems(shard.tokens)
        elif has_masks and not shard.has_mask and not record:
            own.append("it has no mask, though other shards here do")
        found += [f"{dataset.name_of(shard.path)}: {problem}" for problem in own]
    return found


def verify(dataset: ShardSet, progress: Callable[[int, int], object] = lambda done, total: None) -> Verdict:
    """`progress` gets the tokens read and the tokens in all."""
    verdict, done = Verdict(), 0
    try:
        tokenizer = dataset.tokenizer
    except InputError as error:
        tokenizer = None
        verdict.problems.append(str(error))
    vocabulary = tokenizer and tokenizer.vocabulary
    highest = vocabulary.highest_id if vocabulary else MAX_ID

    def advance(tokens: int) -> None:
        nonlocal done
        progress(done := done + tokens, dataset.tokens)

    audit = MaskAudit(dataset, tokenizer) if dataset.has_masks else None
    for shard in dataset.shards:
        try:
            scan = _Scan(shard, dataset.eos_id, highest, advance)
            if shard.rejected:
                other = _Scan(shard.rejected, dataset.eos_id, highest, lambda tokens: None)
                scan.problems += [f"on the rejected side, {problem}" for problem in other.problems]
            is_masked = audit is not None and audit.check(shard)
        except InputError as error:
            verdict.problems.append(str(error))
            verdict.problems += [f"{dataset.name_of(shard.path)}: {each}" for each in _hash_problems(dataset, shard)]
            continue
        # Conversations end as their template has it, and padding may be the EOS. The masks' checks cover both.
        is_chat = is_masked or bool(dataset.manifest and dataset.manifest.options.get("chat"))
        found = [
            *scan.problems,
            *([] if is_chat else _marker_problems(dataset, shard, scan)),
            *_hash_problems(dataset, shard),
        ]
        if tokenizer and vocabulary:
            if len(gaps := np.setdiff1d(np.flatnonzero(scan.counts), vocabulary.ids, assume_unique=True)):
                found.append(f"ids out of range: {gaps[0]} is not in {tokenizer.name}")
            unknown = scan.counts[tokenizer.unknown_id :][:1].sum() if tokenizer.unknown_id is not None else 0
            if unknown > HIGH_UNKNOWN_SHARE * shard.tokens and not (tokenizer.unknown_id == 0 and _is_packed(dataset)):
                found.append(
                    f"{unknown / shard.tokens:.1%} of its tokens are unknown; the tokenizer may not suit the text"
                )
        verdict.problems += [f"{dataset.name_of(shard.path)}: {problem}" for problem in found]
        verdict.frequencies = _added(verdict.frequencies, scan.counts)

    verdict.problems = visible_problems(dataset) + verdict.problems + _total_problems(dataset)
    if audit:
        verdict.trained_tokens, verdict.mask_findings = audit.trained_tokens, audit.findings
        verdict.problems += map(str, audit.findings)
        verdict.not_checked += audit.not_checked
    verdict.not_checked += [
        f"{dataset.name_of(mask)}, a mask that matches no shard." for mask in dataset.unpaired_masks
    ]
    if not dataset.manifest:
        verdict.not_checked.append("Hashes, because there is no manifest.")
    if not tokenizer:
        verdict.not_checked.append(
            "The range of the ids and the share of unknown tokens, because no tokenizer was given."
        )
    return verdict


class _Scan:
    """One pass over a shard's ids."""

    def __init__(self, shard: Shard, eos_id: int | None, highest: int, advance: Callable[[int], None]) -> None:
        self.problems: list[str] = []
        self.counts = np.zeros(0, np.int64)
        ends = np.zeros(0, np.int64) if shard.ends is None else shard.ends
        lasts = np.unique(ends[ends > 0]) - 1
        firsts = np.append(0, lasts + 1)[:-1]
        self.first_ids, self.last_ids = np.zeros((2, len(lasts)), np.int64)
        self.doubled: list[int] = []  # the first offset in each block
        self.zero_tail = strays = 0
        previous = -1
        for start, ids in shard.blocks():
            if not len(ids):
                continue
            ids = ids.astype(np.int64)
            for places, kept in ((firsts, self.first_ids), (lasts, self.last_ids)):
                here = slice(*places.searchsorted([start, start + len(ids)]))
                kept[here] = ids[places[here] - start]
            wrong = (ids < 0) | (ids > highest)
            if not strays and wrong.any():
                example = f"the first is {ids[wrong.argmax()]} at offset {start + wrong.argmax():,}"
            strays += int(wrong.sum())
            self.counts = _added(self.counts, np.bincount(ids[~wrong]))
            if eos_id is not None:
                is_eos = np.append(previous, ids) == eos_id
                self.doubled += (np.flatnonzero(is_eos[1:] & is_eos[:-1])[:1] + start).tolist()
            used = np.flatnonzero(ids)
            self.zero_tail = len(ids) - 1 - int(used[-1]) if len(used) else self.zero_tail + len(ids)
            previous = ids[-1]
            advance(len(ids))
        if strays:
            self.problems.append(f"ids out of range: {strays:,} outside 0 to {highest}; {example}")


def _is_packed(dataset: ShardSet) -> bool:
    return bool(dataset.manifest and dataset.manifest.options.get("pack"))


def _marker_problems(dataset: ShardSet, shard: Shard, scan: _Scan) -> list[str]:
    manifest, eos_id, found = dataset.manifest, dataset.eos_id, []
    if _is_packed(dataset):  # padding looks like both faults
        return []
    if scan.zero_tail >= min(ZERO_TAIL_TOKENS, max(shard.tokens, 1)):
        found.append(f"it has a zero-filled tail of {counted(scan.zero_tail, 'token')}")
    bos_is_eos = manifest and eos_id in manifest.before[:1] and eos_id in manifest.after[-1:]
    if scan.doubled and not bos_is_eos:
        found.append(f"doubled EOS: id {eos_id} stands twice in a row, first at offset {scan.doubled[0]:,}")

    leads = bool(manifest.before and not manifest.after) if manifest else shard.separator_leads
    marks = scan.first_ids if leads else scan.last_ids
    if manifest and (manifest.options.get("sequence_length") or manifest.options.get("oversize") == "split"):
        return found  # documents were cut on purpose
    skipped = 0
    if shard.separator_leads and not leads:  # documents run across such shards, so it may end inside one
        marks = marks[:-1]
    elif shard.separator_leads and (shard is not dataset.shards[0] or dataset.path.is_file()):  # or start inside one
        marks, skipped = marks[1:], 1
    if not manifest and len(marks):
        values, counts = np.unique(marks, return_counts=True)
        if eos_id is None and len(marks) > 2 and counts.max() >= 2 / 3 * len(marks):
            eos_id = int(values[counts.argmax()])
        elif not named_format(shard.format).needs_eos and eos_id not in values:  # it has no convention to break
            eos_id = None
    if eos_id is not None and len(missing := np.flatnonzero(marks != eos_id)):
        first, side = missing[0] + skipped, "start" if leads else "end"
        found.append(
            f"missing EOS: {len(missing):,} of its {counted(len(marks), 'document')} do not {side} with id {eos_id}, "
            f"first number {first}"
        )
    return found


def _hash_problems(dataset: ShardSet, shard: Shard) -> list[str]:
    found = []
    if record := dataset.records.get(shard.path):
        for name, digest in {record.path: record.sha256, **record.companions}.items():
            if not (path := inside(dataset.folder, name)).is_file():
                found.append(f"{name} is in the manifest, but missing")
            elif file_hash(path) != digest:
                found.append(f"{HASH_MISMATCH}: {name} is not as it was written")
    return found


def _total_problems(dataset: ShardSet) -> list[str]:
    manifest = dataset.manifest
    if manifest and manifest.tokens != (listed := sum(shard.tokens for shard in manifest.shards)):
        return [f"The manifest does not add up: it says {manifest.tokens:,} tokens, and its shards {listed:,}."]
    if not manifest and (dataset.folder / WORK_FOLDER).is_dir():
        return ["The export in this folder is unfinished. Run its command again."]
    return []


def _added(one: NDArray[np.int64], other: NDArray[np.int64]) -> NDArray[np.int64]:
    longer, shorter = (one, other) if len(one) >= len(other) else (other, one)
    return longer + np.pad(shorter, (0, len(longer) - len(shorter)))
