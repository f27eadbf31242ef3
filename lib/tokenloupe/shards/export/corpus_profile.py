"""A sample of a corpus, from which the size and the risks of an export are estimated."""

import math
from collections import Counter
from dataclasses import dataclass, field

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport

SAMPLE_CHARACTERS = 600_000
_FILES_SAMPLED = 16
_READ_CHARACTERS = 8_000_000  # over all the sampled files, for the documents' lengths
_EXCERPT_CHARACTERS = 2_000
_FEWEST_EXAMPLES = 20  # from a file, however long they are


@dataclass(frozen=True)
class CorpusProfile:
    """Depends on neither the tokenizer nor the export's options, so it can be kept while they change."""

    files: list[InputFile]
    reading: ReadOptions
    report: ReadReport
    whole: bool  # small enough to encode all of it
    lengths: NDArray[np.int64]  # of documents, in characters
    weights: NDArray[np.float64]  # how many documents of the corpus each of those stands for
    excerpts: list[str]
    excerpt_weights: list[float]  # and how many characters each of these
    examples: list[Document] = field(default_factory=list)  # evenly spread, if the records are fine-tuning examples
    example_weights: list[float] = field(default_factory=list)  # how many each of them stands for


def take_sample(files: list[InputFile], reading: ReadOptions) -> CorpusProfile:
    """The starts of files that are evenly spread over the corpus's bytes."""
    report, ends = ReadReport(), np.cumsum([file.size for file in files])
    whole, step = bool(ends[-1] <= SAMPLE_CHARACTERS), ends[-1] / _FILES_SAMPLED
    if whole or len(files) <= _FILES_SAMPLED:
        stands_for = {number: float(file.size) for number, file in enumerate(files)}
    else:
        hits = Counter(ends.searchsorted((np.arange(_FILES_SAMPLED) + 0.5) * step).tolist())
        stands_for = {number: count * step for number, count in hits.items()}
    lengths, weights, excerpts, excerpt_weights = list[int](), list[float](), list[str](), list[float]()
    shares = min(len(stands_for), _FILES_SAMPLED)
    examples, example_weights = list[Document](), list[float]()
    for number, size in stands_for.items():
        documents, stored = _start_of(files[number], reading, report, _READ_CHARACTERS // shares)
        texts = [document.text for document in documents]
        if reading.chat and documents:
            some = _some_of(documents, SAMPLE_CHARACTERS // (1 if whole else shares))
            examples += some
            example_weights += [len(documents) / len(some) * size / max(stored, 1)] * len(some)
        whole = whole and stored >= files[number].size
        lengths += map(len, texts)
        weights += [size / max(stored, 1)] * len(texts)
        own = _excerpts("\n".join(texts), SAMPLE_CHARACTERS // shares)
        excerpts += own
        excerpt_weights += [sum(map(len, texts)) * size / max(stored, 1) / len(own) for _ in own]
    whole = whole and sum(lengths) <= SAMPLE_CHARACTERS
    return CorpusProfile(
        files,
        reading,
        report,
        whole,
        np.array(lengths, np.int64),
        np.array(weights),
        excerpts,
        excerpt_weights,
        examples,
        example_weights,
    )


def as_examples(sample: CorpusProfile) -> CorpusProfile:
    """The sample of the same files, read as fine-tuning examples."""
    reading = msgspec.structs.replace(sample.reading, chat=True)
    return sample if sample.reading.chat else take_sample(sample.files, reading)


def _some_of(documents: list[Document], characters: int) -> list[Document]:
    """About that much of them, evenly from the shortest to the longest, in their own order."""
    step = math.ceil(sum(len(each.text) for each in documents) / characters)
    step = min(step, math.ceil(len(documents) / _FEWEST_EXAMPLES))
    by_size = sorted(range(len(documents)), key=lambda index: len(documents[index].text))
    return [documents[index] for index in sorted(by_size[step // 2 :: step])]


def _start_of(file: InputFile, reading: ReadOptions, report: ReadReport, enough: int) -> tuple[list[Document], int]:
    """Documents, and the stored bytes they came from. Files are read by the block, so it stops where one ends."""
    found, characters, start, stored = list[Document](), 0, report.bytes_read, 0
    for document in read_inputs([file], reading, report):
        if characters >= enough and stored and report.bytes_read - start > stored:
            return found, stored
        stored, characters = report.bytes_read - start, characters + len(document.text) + 1
        if document.text:
            found.append(document)
    return found, file.size


def _excerpts(text: str, characters: int) -> list[str]:
    step = max(_EXCERPT_CHARACTERS, len(text) * _EXCERPT_CHARACTERS // characters)
    return [text[start : start + _EXCERPT_CHARACTERS] for start in range(0, len(text), step)]
