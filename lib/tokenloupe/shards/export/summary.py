"""A finished export in words."""

from pathlib import PurePosixPath

import numpy as np

from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import Manifest


def summary(manifest: Manifest) -> str:
    size = show_size(sum(shard.bytes for shard in manifest.shards))
    return (
        f"{counted(manifest.documents, 'document')} and {counted(manifest.tokens, 'token')} as "
        f"{counted(len(manifest.shards), f'{manifest.format} shard')} ({manifest.dtype}, {size})"
    )


def warnings(manifest: Manifest) -> list[str]:
    """The export's notes, and what it left out."""
    skipped = manifest.skipped
    counts = {
        "empty document": skipped.empty_documents,
        "oversize document": skipped.oversize_documents,
        "bad record": skipped.bad_records,
        "trimmed token": skipped.trimmed_tokens,
    }
    left_out = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return [*manifest.notes, *([f"Left out: {left_out}."] if left_out else []), *skipped.places]


def loading_code(manifest: Manifest, folder: str) -> str:
    """A few lines of Python that read the export's last shard, with the format's usual reader."""
    path = PurePosixPath(folder, manifest.shards[-1].path)
    return named_format(manifest.format).loading_code.format(
        path=repr(str(path)),
        stem=repr(str(path.with_suffix(""))),
        dtype=manifest.dtype,
        width=np.dtype(manifest.dtype).itemsize,
    )
