"""An export as a command or a Python call asks for it."""

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.reading import Reading
from tokenloupe.shards.export.options import ExportOptions, WorkerOptions
from tokenloupe.shards.export.pool import suggested_processes
from tokenloupe.shards.export.run import run_export
from tokenloupe.shards.manifest import Manifest
from tokenloupe.workspace.paths import PathLike


def export_as_asked(
    tokenizer: Tokenizer, reading: Reading, out: PathLike, options: ExportOptions, workers: WorkerOptions
) -> Manifest:
    return run_export(
        tokenizer,
        reading.files,
        out,
        reading.options,
        options,
        processes=workers.processes or suggested_processes(reading.size),
        scheduler=workers.scheduler,
        progress=lambda now: reading.progress(now.label, now.bytes_read, now.bytes_in_all),
    )
