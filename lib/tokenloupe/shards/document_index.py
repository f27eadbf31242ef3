"""Where each document's ids lie: in one piece, or in several if an export cut or packed it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.vocabulary import Kind
from tokenloupe.shards import origins
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import Manifest
from tokenloupe.shards.shard import Shard, StoredIds
from tokenloupe.shards.shard_set import ShardSet

Numbers = NDArray[np.int64]

_READ_AHEAD_TOKENS = 1 << 18


@dataclass(frozen=True)
class DocumentIndex:
    """Document `n` is made of the `pieces` from `bounds[n, 0]` up to `bounds[n, 1]`."""

    dataset: ShardSet
    pieces: Numbers  # the start and end of each, in tokens across all the shards
    bounds: Numbers
    overlap: int = 0  # of windows
    window: int = 0  # their length, where a document's first piece may be less than one

    def __len__(self) -> int:
        return len(self.bounds)

    def read(self, number: int) -> Numbers:
        return self._joined(number, self._read)

    def read_mask(self, number: int) -> NDArray[np.bool_]:
        return self._joined(number, partial(self._read, is_mask=True)).astype(bool)

    def read_many(self, numbers: Iterable[int]) -> Iterator[Numbers]:
        """Reads ahead, since opening a shard takes far longer than copying a document out of it."""
        block, block_start = np.empty(0, np.int64), 0

        def read(start: int, end: int) -> Numbers:
            nonlocal block, block_start
            if start < block_start:
                return self._read(start, end)
            if end > block_start + len(block):
                block, block_start = self._read(start, max(end, start + _READ_AHEAD_TOKENS)), start
            return block[start - block_start : end - block_start]

        return (self._joined(number, read) for number in numbers)

    def origin(self, number: int) -> origins.Origin | None:
        start, end = self.pieces[self.bounds[number, 0]].tolist()
        if start == end:
            return None
        shard, offset = self.dataset.shard_at(start)
        return shard.origin(offset)

    @cached_property
    def _shard_starts(self) -> Numbers:
        return _starts(self.dataset.shards)

    def _read(self, start: int, end: int, *, is_mask: bool = False) -> Numbers:
        starts, parts = self._shard_starts, list[StoredIds]([np.empty(0, np.int64)])
        for place in range(starts.searchsorted(start, "right") - 1, starts[:-1].searchsorted(end)):
            offset, shard = int(starts[place]), self.dataset.shards[place]
            parts.append((shard.read_mask if is_mask else shard.read)(max(start - offset, 0), end - offset))
        return np.concatenate(parts, dtype=np.int64, casting="unsafe")

    def _joined(self, number: int, read: Callable[[int, int], Numbers]) -> Numbers:
        first, last = self.bounds[number].tolist()
        parts = [read(start, end) for start, end in self.pieces[first:last].tolist()]
        ids = np.concatenate(parts)
        if not self.overlap or len(parts) == 1:
            return ids
        window, places = self.window or len(parts[0]), np.arange(len(ids))
        fresh: Numbers = ids[(places < window) | (places % window >= min(self.overlap, window - 1))]
        return fresh


def count_documents(dataset: ShardSet) -> int:
    """Those that start in these shards, by the manifest. It reads no index."""
    _require_whole(dataset)
    return sum(record.documents for record in dataset.records.values())


def index_documents(dataset: ShardSet, *, padded: bool = False) -> DocumentIndex:
    """Refuses, rather than guess, where the shards do not tell their documents apart.

    With `padded`, the last document of a packed row keeps the padding that follows it.
    """
    manifest = dataset.manifest
    if not manifest:
        return _by_entry(dataset)
    count = count_documents(dataset)
    if manifest.documents == manifest.sequences and not manifest.options.get("pack"):
        index = _by_entry(dataset)
    elif dataset.path.is_file() and len(manifest.shards) > 1:
        index = _starting_in_one_shard(dataset, padded=padded)
    else:
        index = _by_origin(dataset, manifest, padded=padded)
    if len(index) != count:
        cause = f"its index tells {len(index):,} apart, and the manifest has {count:,}"
        raise _untold(dataset, f"{cause}. Documents that are cut or packed need ids or lines that differ")
    return index


def index_around(dataset: ShardSet, number: int) -> tuple[DocumentIndex, int]:
    """Where the manifest counts each shard's entries: the index of one document's shard, and its number in that."""
    counts = np.cumsum([0, *(dataset.records[shard.path].documents for shard in dataset.shards)])
    place = int(counts.searchsorted(number, "right")) - 1
    shard = dataset.shards[place]
    if shard.ends is None or shard.damage or len(shard.ends) != counts[place + 1] - counts[place]:
        raise _untold(dataset, f"the index of {dataset.name_of(shard.path)} does not add up. Verify the shards")
    edges = np.append(0, shard.ends) + _starts(dataset.shards)[place]
    return DocumentIndex(dataset, _pairs(edges), _pairs(np.arange(len(edges)))), number - int(counts[place])


def _untold(dataset: ShardSet, cause: str) -> InputError:
    return InputError(f"The documents in {dataset.path} cannot be told: {cause}.")


def _require_whole(dataset: ShardSet) -> None:
    """A lost shard would give later documents the wrong numbers, and a short one the wrong ids."""
    problems = list(dataset.problems)
    for shard in dataset.shards:
        if not (record := dataset.records.get(shard.path)):
            problems += [f"{dataset.name_of(shard.path)}: {problem}" for problem in shard.damage]
        elif shard.size != record.bytes or (shard.tokens != record.tokens and not shard.is_pair):
            problems.append(f"{record.path} has another size or dtype than the manifest says")
    if problems:
        raise _untold(dataset, f"{problems[0].rstrip('.')}. Verify the shards to see all that is wrong")


def _starts(shards: list[Shard]) -> Numbers:
    """Of each shard, and then the end of the last."""
    return np.cumsum([0, *(shard.tokens for shard in shards)], dtype=np.int64)


def _pairs(edges: Numbers) -> Numbers:
    return np.column_stack([edges[:-1], edges[1:]])


def _by_entry(dataset: ShardSet) -> DocumentIndex:
    """Each entry of the shards' own indexes is a document."""
    edges = np.append(0, np.cumsum(dataset.lengths()))
    _require_whole(dataset)  # now that the indexes are read
    if edges[-1] != dataset.tokens:
        raise _untold(dataset, f"its index has {edges[-1]:,} tokens, and its shards {dataset.tokens:,}")
    if not dataset.manifest:
        if any(shard.row_fills() is not None for shard in dataset.shards):
            raise _untold(dataset, "its rows are packed, and there is no manifest to say how")
        indexed = any(shard.has_index for shard in dataset.shards)
        if not indexed and not any(dataset.eos_id in ids for shard in dataset.shards for _, ids in shard.blocks()):
            raise _untold(
                dataset, f"there is no index, and the EOS id {dataset.eos_id} never occurs. Give the right one"
            )
    return DocumentIndex(dataset, _pairs(edges), _pairs(np.arange(len(edges))))


def _starting_in_one_shard(dataset: ShardSet, *, padded: bool) -> DocumentIndex:
    """The rest of its documents may lie in other shards of the export."""
    export = ShardSet(dataset.folder, guard=dataset.guard)
    index = index_documents(export, padded=padded)
    place = [shard.path for shard in export.shards].index(dataset.shards[0].path)
    start, end = _starts(export.shards)[place : place + 2]
    firsts = index.pieces[index.bounds[:, 0], 0]
    return replace(index, bounds=index.bounds[(start <= firsts) & (firsts < end)])


def _by_origin(dataset: ShardSet, manifest: Manifest, *, padded: bool) -> DocumentIndex:
    """The pieces of one document have the same id, source and line."""
    options = manifest.options
    length, packing = options.get("sequence_length") or 0, options.get("pack")
    found, padding = [], []
    for shard, start in zip(dataset.shards, _starts(dataset.shards), strict=False):
        own = _pieces(shard)
        if not np.array_equal(np.append(own[:, 0], shard.tokens), np.append(0, own[:, 1])):
            raise _untold(dataset, f"{dataset.name_of(shard.origins_path)} does not add up")
        if packing and not padded:  # the last piece of each row is listed with the row's padding
            fills = shard.row_fills()
            if fills is None:
                fills = _fills_by_pad_id(dataset, manifest, shard, length)
            padding.append(np.zeros(len(own), np.int64))
            padding[-1][own[:, 1] % length == 0] = length - fills
        own[:, :2] += start
        found.append(own)
    pieces, order = np.concatenate(found), np.arange(sum(map(len, found)))
    if packing in ("first-fit", "best-fit"):  # a document's short last window may fill a gap in an earlier row
        order = np.lexsort((pieces[:, 1] - pieces[:, 0] < length, pieces[:, 2]))
    pieces = pieces[order]
    firsts = np.flatnonzero(np.append(True, pieces[1:, 2] != pieces[:-1, 2]))
    bounds = _pairs(np.append(firsts, len(pieces)))[np.argsort(pieces[firsts, 0])]
    if padding:  # it follows only a document's last piece: others fill their rows, whatever id they end in
        lasts = bounds[:, 1] - 1
        ends = pieces[lasts, 1] - np.concatenate(padding)[order][lasts]
        pieces[lasts, 1] = np.maximum(ends, pieces[lasts, 0] + 1)  # a last window may be the EOS alone
    window = 0 if named_format(manifest.format).whole_documents else length
    return DocumentIndex(dataset, pieces[:, :2], bounds, options.get("overlap", 0), window)


def _pieces(shard: Shard) -> Numbers:
    """The start and end of each, and a hash of its document's origin."""
    rows = origins.read_rows(shard.origins_path)
    try:
        return np.fromiter((value for row in rows for value in (*row[:2], hash(row[2:]))), np.int64).reshape(-1, 3)
    except OverflowError:
        raise InputError(f"{shard.origins_path} holds an offset that is too large to be true.") from None


def _fills_by_pad_id(dataset: ShardSet, manifest: Manifest, shard: Shard, length: int) -> Numbers:
    """How many ids of each packed row are not padding, in a format that does not mark it."""
    options, ending = manifest.options, manifest.after[-1:]
    pad_id = options.get("pad_id")
    if pad_id is None:
        eos_id = dataset.tokenizer.eos_id if options.get("chat") and dataset.tokenizer else None
        ends = manifest.after if eos_id is None else [eos_id]
        pad_id = named_format(manifest.format).default_pad_id(manifest.before, ends)
    if not _padding_is_plain_to_see(dataset, manifest, pad_id):
        raise _untold(
            dataset, f"its padding, id {pad_id}, could also be text. Export as Parquet, or with another pad id"
        )
    fills, step = [], length * max(1, _READ_AHEAD_TOKENS // length)
    for start in range(0, shard.tokens, step):
        used = shard.read(start, start + step).reshape(-1, length) != pad_id
        if shard.has_mask:  # a reply may end in the id that pads, and is then trained on it
            used |= shard.read_mask(start, start + step).reshape(-1, length)
        fills.append(np.where(used.any(axis=1), length - used[:, ::-1].argmax(axis=1), 0))
    # Where the padding is the EOS, the first of it is the document's own.
    counts: Numbers = np.concatenate(fills) + (ending == [pad_id])
    return counts.clip(max=length)


def _padding_is_plain_to_see(dataset: ShardSet, manifest: Manifest, pad_id: int) -> bool:
    """It is if every document ends in another id, or if no text gives this one."""
    options = manifest.options
    if manifest.after and pad_id != manifest.after[-1] and options.get("cut") != "trim":
        return True
    tokenizer = dataset.tokenizer
    if tokenizer is None or options.get("parse_special") or pad_id == tokenizer.unknown_id:
        return False
    return pad_id in tokenizer.vocabulary and bool(tokenizer.vocabulary.kinds[pad_id] == Kind.SPECIAL)
