"""A finished export in words."""

from pathlib import PurePosixPath

import numpy as np

from tokenloupe.core.addresses import is_url
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import ExampleCounts, Manifest

_RISK_LABELS = {"cut": "Cut", "untrained": "Nothing to train on", "unended": "No end-of-turn token to train on"}
_PLACES_SAID = 3
WITH_PADDING = " (padding included)"
_LOADING_PAIRS = 'import pyarrow.parquet as pq\n\nids = pq.read_table({path})["chosen_ids"][0].as_py()'


def summary(manifest: Manifest) -> str:
    size = show_size(sum(shard.bytes for shard in manifest.shards))
    noun, trained = "document", ""
    if isinstance(manifest.trained_tokens, int):
        noun = "preference pair" if manifest.options.get("pairs") else "example"
        trained = f", {manifest.trained_tokens:,} of them trained on,"
    padding = WITH_PADDING if manifest.options.get("pack") else ""
    return (
        f"{counted(manifest.documents, noun)} and {counted(manifest.tokens, 'token')}{padding}{trained} as "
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
    tokens_by_shard = {shard.path: shard.tokens for shard in manifest.shards}
    left_out = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return [
        *manifest.notes,
        *named_format(manifest.format).loader_warnings(manifest.dtype, tokens_by_shard),
        *_risk_warnings(manifest),
        *([f"Left out: {left_out}."] if left_out else []),
        *skipped.places,
    ]


def _risk_warnings(manifest: Manifest) -> list[str]:
    if not isinstance(examples := manifest.examples, ExampleCounts):
        return []
    return [
        f"{label}: {counted(count, 'example')}, first at {'; '.join(examples.places[risk][:_PLACES_SAID])}."
        for risk, label in _RISK_LABELS.items()
        if (count := getattr(examples, risk))
    ]


def loading_code(manifest: Manifest, folder: str) -> str:
    """A few lines of Python that read the export's last shard, with the format's usual reader."""
    if is_url(folder):  # most readers need files on disk
        fetching = f"import fsspec\n\nstorage, path = fsspec.core.url_to_fs({folder!r})\n"
        fetching += 'storage.get(path + "/", "shards", recursive=True)'
        return f"{fetching}\n\n{loading_code(manifest, 'shards')}"
    path = PurePosixPath(folder, manifest.shards[-1].path)
    code = _LOADING_PAIRS if manifest.options.get("pairs") else named_format(manifest.format).loading_code
    return code.format(
        path=repr(str(path)),
        stem=repr(str(path.with_suffix(""))),
        dtype=manifest.dtype,
        width=np.dtype(manifest.dtype).itemsize,
    )
