"""An export as dolma's settings describe it."""

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.documents.inputs import InputFile, find_inputs
from tokenloupe.documents.reading import Reading
from tokenloupe.loading.spec import load_watched
from tokenloupe.shards.dolma_tokens.options import export_options, read_options, spec_and_destination
from tokenloupe.shards.dolma_tokens.settings import DolmaSettings
from tokenloupe.shards.export.options import WorkerOptions
from tokenloupe.shards.export.request import export_as_asked
from tokenloupe.shards.manifest import Manifest


def find_documents(settings: DolmaSettings) -> list[InputFile]:
    if not (files := find_inputs(settings.documents)):
        raise InputError("--documents is required. Give it as a flag, or in a file: tokenloupe -c FILE tokens")
    return files


def run_dolma(settings: DolmaSettings, scheduler: str | None, progress: Progress) -> Manifest:
    reading = Reading(find_documents(settings), read_options(settings), progress)
    spec, out = spec_and_destination(settings)
    tokenizer = load_watched(spec, progress=progress)
    workers = WorkerOptions(processes=settings.processes, scheduler=scheduler)
    return export_as_asked(tokenizer, reading, out, export_options(settings, tokenizer), workers)
