"""Where the tokens along an export came from, by its index of origins."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.shards import origins
from tokenloupe.shards.manifest import Manifest
from tokenloupe.shards.shard_set import ShardSet

_ROWS_BETWEEN_REPORTS = 20_000


class SourcesAlong(NamedTuple):
    """The export in equal stretches. Padding counts with the document before it."""

    edges: list[int]  # of the stretches, in tokens
    tokens: dict[str, NDArray[np.int64]]  # of each source in each stretch


def sources_along(
    dataset: ShardSet, stretches: int, most: int, progress: Callable[[int, int], object] = lambda *_: None
) -> SourcesAlong | None:
    """A source is an input of a mix, or else a file. Past `most` of them, the smallest count as one.

    None if a shard has no index of origins.
    """
    total = dataset.tokens
    if not total or not all(shard.origins_path.is_file() for shard in dataset.shards):
        return None
    width = -(-total // stretches)
    edges, inputs = [*range(0, total, width), total], _inputs_by_file(dataset.manifest)
    found: dict[str, dict[int, int]] = {name: defaultdict(int) for name in inputs.values()}
    offset = 0
    for shard in dataset.shards:
        for number, row in enumerate(origins.read_rows(shard.origins_path)):
            own = found.setdefault(inputs.get(row.source, row.source), defaultdict(int))
            start, end = offset + max(row.start, 0), offset + min(row.end, shard.tokens)
            while start < end:
                stop = min(end, (start // width + 1) * width)
                own[start // width] += stop - start
                start = stop
            if not number % _ROWS_BETWEEN_REPORTS:
                progress(end, total)
        offset += shard.tokens
    by_size = sorted(found, key=lambda name: -sum(found[name].values()))
    others = set(by_size[most - 1 :]) if len(found) > most else set()
    rest = f"{len(others):,} others"
    names = [*(name for name in found if name not in others), *([rest] if others else [])]
    tokens = {name: np.zeros(len(edges) - 1, np.int64) for name in names}
    for name, own in found.items():
        for place, count in own.items():
            tokens[rest if name in others else name][place] += count
    return SourcesAlong(edges, tokens)


def _inputs_by_file(manifest: Manifest | None) -> dict[str, str]:
    if not manifest or not isinstance(manifest.mixture, list):
        return {}
    names = dict(enumerate(each.input for each in manifest.mixture))
    return {file.name: names.get(file.mixture, file.name) for file in manifest.inputs if isinstance(file.mixture, int)}
