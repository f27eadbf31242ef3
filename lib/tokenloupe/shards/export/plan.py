"""An export as independent tasks. The plan depends on the inputs and options alone, never on the workers."""

import hashlib
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from tokenloupe.documents.formats.names import named_format as input_format
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export.fingerprint import deciding_fields
from tokenloupe.shards.export.layout import Layout
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.weights import files_by_input
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import TokenizerRecord
from tokenloupe.shards.output import OutputFolder

_RECORD_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet", "arrow")
_FILES_READ_SINCE = ("added_tokens.json", "chat_template.json", "additional_chat_templates")
_SMALL_FILE_BYTES = 16_000_000
_TINY_FILE_BYTES, _MOST_TINY_FILES_APART = 250_000, 64
_BUNDLE_BYTES = 256_000_000
_FAST_FROM_BYTES = 1_000_000


@dataclass(frozen=True)
class Task:
    """One split of one group of files. It writes its own run of shards."""

    work: OutputFolder  # the export's folder for unfinished files
    group: int
    split: str
    files: Sequence[InputFile]
    reading: ReadOptions
    options: ExportOptions
    layout: Layout
    tokenizer: TokenizerRecord
    fast: bool

    @cached_property
    def name(self) -> str:
        """A hash of all that decides its bytes, so that finished work is only ever reused for the same task."""
        files = [(file.name, file.fingerprint) for file in self.files]
        reading, options = deciding_fields(self.reading), deciding_fields(self.options)
        facts = (self.group, self.split, files, reading, options, self.tokenizer, self.fast)
        inputs = ([file.input_number for file in self.files],) if self.options.weights else ()
        return hashlib.sha256(msgspec.json.encode((*facts, *inputs))).hexdigest()[:24]

    @cached_property
    def folder(self) -> OutputFolder:
        return self.work.child(self.name)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def token_cap(self) -> float:
        """This split's share of `max_tokens`."""
        if not (cap := self.options.max_tokens):
            return math.inf
        held_out = round(cap * self.options.validation)
        return held_out if self.split == "val" else cap - held_out


def as_first_released(tasks: Sequence[Task]) -> list[Task]:
    """The same tasks as the first release named them, which kept fewer configs and did not apply them."""
    if not tasks:
        return []
    record = tasks[0].tokenizer
    files = {name: digest for name, digest in record.files.items() if not name.startswith(_FILES_READ_SINCE)}
    former = msgspec.structs.replace(record, files=files, applies_configs=False)
    return [replace(task, tokenizer=former) for task in tasks]


def make_tasks(
    work: OutputFolder,
    files: Sequence[InputFile],
    reading: ReadOptions,
    options: ExportOptions,
    layout: Layout,
    tokenizer: TokenizerRecord,
) -> list[Task]:
    fast = sum(file.size for file in files) >= _FAST_FROM_BYTES
    splits = ["val", "train"] if options.validation else ["train"]
    groups = group_files(files, reading, options)
    return [
        Task(work, number, split, group, reading, options, layout, tokenizer, fast)
        for split in splits
        for number, group in enumerate(groups)
    ]


def group_files(files: Sequence[InputFile], reading: ReadOptions, options: ExportOptions) -> list[list[InputFile]]:
    """Divides the files into groups, each to be read by one task of a split."""
    files = list(files)
    if options.weights:
        files_by_input(files, options)  # refuses a wrong number of them
    if options.shuffle and not options.global_shuffle:
        random.Random(options.seed).shuffle(files)
    # A mix, a global shuffle, a cap, or a single output file needs all the documents in one order.
    if options.weights or options.global_shuffle:
        return [files]
    if options.max_documents or options.max_tokens or not named_format(options.format).rolls_over:
        return [files]

    units: list[list[InputFile]] = []
    bundle: list[InputFile] = []
    bundled_bytes = _BUNDLE_BYTES
    bundles_records = _bundles_tiny_records(files, reading, options)
    for file in files:
        is_apart = _holds_records(file, reading) and not (bundles_records and file.size <= _TINY_FILE_BYTES)
        if is_apart or file.size > _SMALL_FILE_BYTES:
            units.append([file])
            continue
        if bundled_bytes >= _BUNDLE_BYTES:  # small files count together as one file
            units.append(bundle := [])
            bundled_bytes = 0
        bundle.append(file)
        bundled_bytes += file.size
    step = options.files_per_process
    return [[file for unit in units[start : start + step] for file in unit] for start in range(0, len(units), step)]


def _holds_records(file: InputFile, reading: ReadOptions) -> bool:
    return (reading.format or input_format(file.name)) in _RECORD_FORMATS


def _bundles_tiny_records(files: Sequence[InputFile], reading: ReadOptions, options: ExportOptions) -> bool:
    """Only when there are many, and the user has not said how many files make a group."""
    if options.records_apart or options.files_per_process > 1:
        return False
    tiny = sum(file.size <= _TINY_FILE_BYTES and _holds_records(file, reading) for file in files)
    return tiny > _MOST_TINY_FILES_APART
