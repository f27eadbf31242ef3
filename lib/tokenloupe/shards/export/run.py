"""An export from start to finish."""

import math
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.engines.losses import Losses
from tokenloupe.shards import manifest
from tokenloupe.shards.destination import output_folder
from tokenloupe.shards.export import folder, resuming
from tokenloupe.shards.export.chat_options import reading_for, with_pairs_found, with_template_text
from tokenloupe.shards.export.checkpoint import Checkpoint, drop_outdated_work, read_checkpoint
from tokenloupe.shards.export.examples import ExampleEncoder
from tokenloupe.shards.export.fingerprint import recorded_fields
from tokenloupe.shards.export.inherited import inherited_note
from tokenloupe.shards.export.layout import resolve, separator_warning
from tokenloupe.shards.export.mix_report import mix_notes, mixture, unsampled_warning
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.plan import Task, make_tasks
from tokenloupe.shards.export.risks import PLACES_KEPT, ExampleTally
from tokenloupe.shards.export.task import BEGAN, forget_progress, read_progress
from tokenloupe.shards.export.weights import by_input, files_by_input
from tokenloupe.shards.export.workers import run_tasks
from tokenloupe.shards.manifest import InputRecord, Manifest, ShardRecord, Skipped, TokenizerRecord
from tokenloupe.shards.output import OutputFolder
from tokenloupe.workspace.paths import PathLike
from tokenloupe.workspace.stored import encode_stored


class ExportProgress(NamedTuple):
    bytes_read: int
    bytes_in_all: int
    tokens: int
    bytes_to_shuffle: int = 0  # read so far, while a global shuffle has yet to give a document

    @property
    def label(self) -> str:
        if self.bytes_to_shuffle:
            return f"Reading to shuffle ({show_size(self.bytes_to_shuffle)} so far)"
        return counted(self.tokens, "token")


def run_export(
    tokenizer: Tokenizer,
    files: Sequence[InputFile],
    destination: PathLike | OutputFolder,
    reading: ReadOptions,
    options: ExportOptions,
    *,
    processes: int = 1,
    scheduler: str | None = None,
    progress: Callable[[ExportProgress], object] | None = None,
) -> Manifest:
    out = destination if isinstance(destination, OutputFolder) else output_folder(destination)
    if processes < 1:
        raise InputError(f"--processes is {processes}; it must be at least 1.")
    resolve(options, tokenizer)  # refuses before anything is read
    # An export that lies inside its own input folder must not read itself when it resumes.
    files = [file for file in files if not (file.listed and out.holds(file))]
    if options.weights:
        files_by_input(files, options)
    reading, options = reading_for(reading, options), with_template_text(options)
    if options.chat:  # these too refuse before the folder is made
        ExampleEncoder(tokenizer, options)
        resolve(with_pairs_found(options, files, reading), tokenizer)
    try:
        with folder.claimed(out) as confirm_claim:
            work, current = out.child(manifest.WORK_FOLDER), tokenizer
            files = [folder.spooled(file, work, number) for number, file in enumerate(files)]
            options = with_pairs_found(options, files, reading)
            layout, asked = resolve(options, tokenizer), TokenizerRecord.of(tokenizer)

            def plan(terms: resuming.Terms) -> list[Task]:
                return make_tasks(work, terms.files, reading, terms.options, layout, terms.tokenizer)

            terms, notes = resuming.agree_on_plan(out, resuming.Terms(files, asked, options), plan)
            files, options, inherited = terms.files, terms.options, None
            if terms.tokenizer != asked:
                tokenizer = terms.tokenizer.with_files(current.source.files)
                layout, inherited = resolve(options, tokenizer), inherited_note(tokenizer, current, options)
            tasks = plan(terms)
            if finished := folder.finished_manifest(out):
                folder.require_whole(finished, out)
                if inherited and inherited not in finished.notes:
                    finished.notes.append(inherited)
                return finished
            folder.drop_damaged_work(out, tasks)
            drop_outdated_work(tasks)
            if options.chat and not work.read(BEGAN):  # so that a template writes one date, however long this takes
                work.write(BEGAN, datetime.now().isoformat().encode())
            for name, data in (beside := folder.tokenizer_copy(tokenizer)).items():
                work.write(name, data)
            try:
                reporter = _Reporter(tasks, progress)
                run_tasks(tasks, tokenizer, processes if out.is_shared else 1, scheduler, reporter.tick)
                reporter.report()
                results = [(task, read_checkpoint(task)) for task in tasks]
                _require_shards(results, options)
            except InputError:
                confirm_claim()
                resuming.release_plan(out)
                raise
            confirm_claim()
            if not all(result.done for _, result in results):
                raise OSError("another process has changed its unfinished files")
            if options.template:
                beside[manifest.TEMPLATE_NAME] = options.template.encode()
            written = _describe(results, folder.move_into_place(out, results, beside), files)
            if warning := separator_warning(options, tokenizer):
                written.notes.append(warning)
            if inherited:
                written.notes.append(inherited)
            out.write(manifest.NAME, encode_stored(written))
            written.notes += notes
            return written
    except OSError as error:
        raise InputError(
            f"The export to {out} stopped: {error}. Put that right, then run the same command again to resume."
        ) from None


class _Reporter:
    def __init__(self, tasks: Sequence[Task], progress: Callable[[ExportProgress], object] | None) -> None:
        self._tasks, self._progress = tasks, progress
        self._total, self._seen, self._due = sum(task.size for task in tasks), [(0, 0, 0)] * len(tasks), 0.0
        for task in tasks:
            forget_progress(task)

    def tick(self) -> None:
        """A report reads a file for each task, so with thousands of tasks it must be rare."""
        if (began := time.monotonic()) >= self._due:
            self.report()
            self._due = began + 30 * (time.monotonic() - began)

    def report(self) -> None:
        if self._progress:
            self._seen = [max(seen, read_progress(task)) for seen, task in zip(self._seen, self._tasks, strict=True)]
            done, tokens, shuffled = (sum(each[column] for each in self._seen) for column in range(3))
            self._progress(ExportProgress(done, self._total, tokens, shuffled))


def _require_shards(results: Sequence[tuple[Task, Checkpoint]], options: ExportOptions) -> None:
    if not any(result.shards for _, result in results):
        cap = f", or the first is over --max-tokens {options.max_tokens:,}" if options.max_tokens else ""
        first = next((f" The first: {place}" for _, result in results for place in result.skipped.places), "")
        raise InputError(f"There is nothing to export: every document is empty or was skipped{cap}.{first}")


def _loss_warnings(results: Sequence[Checkpoint], name: str) -> list[str]:
    losses = Losses()
    for result in results:
        losses.add(result.losses)
    found = losses.warnings(name)
    if found and not all(result.has_all_losses for result in results):
        found.append("That leaves out the documents that an earlier release wrote, which did not look for lost text.")
    return found


def _describe(
    results: Sequence[tuple[Task, Checkpoint]], shards: list[ShardRecord], files: Sequence[InputFile]
) -> Manifest:
    task, tokens = results[0][0], sum(shard.tokens for shard in shards)
    counts = [name for name in Skipped.__struct_fields__ if name != "places"]
    skipped = Skipped(places=[place for _, result in results for place in result.skipped.places][:PLACES_KEPT])
    for name in counts:
        setattr(skipped, name, sum(getattr(result.skipped, name) for _, result in results))
    notes = [note for _, result in results for note in result.notes][:PLACES_KEPT]
    notes += [note for _, result in results for note in (*result.cap_notes, *result.mix.cap_notes)]
    notes += _loss_warnings([result for _, result in results], task.tokenizer.name)
    if unknown := sum(shard.unknown_tokens for shard in shards):
        notes.append(
            f"{counted(unknown, 'token')} ({unknown / tokens:.1%}) stand for text that the tokenizer does not know."
        )
    for split in {task.split for task, _ in results} - {shard.split for shard in shards}:
        notes.append(f"No document fell to the {split} split, so it has no shard.")
    written = Manifest(
        written_by=f"tokenloupe {version('tokenloupe')}",
        format=task.options.format,
        dtype=task.layout.dtype,
        documents=sum(shard.documents for shard in shards),
        sequences=sum(shard.sequences for shard in shards),
        tokens=tokens,
        before=list(task.layout.before),
        after=list(task.layout.after),
        engine=" and ".join(sorted({result.engine for _, result in results})),
        tokenizer=task.tokenizer,
        inputs=[InputRecord(file.name, file.size) for file in files],
        reading=recorded_fields(task.reading),
        options=recorded_fields(task.options),
        skipped=skipped,
        notes=notes,
        shards=shards,
    )
    if task.options.weights:
        splits = {task.split: result.mix for task, result in results}
        written.mixture = mixture(files, task.options, splits)
        written.inputs = [
            InputRecord(file.name, file.size, number) for number, own in enumerate(by_input(files)) for file in own
        ]
        written.notes += mix_notes(written.mixture, task.options, splits)
    if task.options.is_window_sample and not any(result.has_first_readers for _, result in results):
        taken = written.documents + skipped.oversize_documents + skipped.bad_records
        if taken >= (task.options.max_documents or math.inf) or not all(result.has_read_all for _, result in results):
            written.notes += unsampled_warning(files, {name for _, result in results for name in result.sources_used})
    if task.options.chat:
        tally = ExampleTally.total(result.tally for _, result in results)
        written.trained_tokens, written.examples = tally.trained_tokens, tally.examples
        written.notes += tally.notes
    return written
