"""A survey of every record, where a sample is not enough. It keeps each one's place, and not its text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import UNIT, Document, batched
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export.corpus_profile import CorpusProfile
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.survey import Survey, SurveyedExample, survey

MOST_RECORDS = 200_000
_BATCH_BYTES = 4_000_000
_NUMBER = "number in the survey"


def full_survey(
    tokenizer: Tokenizer, sample: CorpusProfile, options: ExportOptions, documents: Iterator[Document]
) -> Survey:
    """`documents` are all those of the sampled files. Records that their reader skips are not in the result."""
    examples, refused, pairs = list[SurveyedExample](), list[str](), False
    numbered = (
        replace(each, fields={**each.fields, _NUMBER: number})
        for number, each in enumerate(islice(documents, MOST_RECORDS))
    )
    for batch in batched(numbered, _BATCH_BYTES):
        found = survey(tokenizer, replace(sample, examples=batch, report=ReadReport()), options)
        examples += [each._replace(document=_place_only(each.document)) for each in found.examples]
        refused += found.refused
        pairs = found.pairs
    return Survey(examples, refused, next(documents, None) is None, pairs)


def _place_only(document: Document) -> Document:
    return Document("", "", document.source, document.line, {_NUMBER: document.fields[_NUMBER], UNIT: document.unit})


def with_content(document: Document, sample: CorpusProfile) -> Document:
    """Reads the record again, if a survey kept only its place."""
    if _NUMBER not in document.fields:
        return document
    found = next(islice(read_inputs(sample.files, sample.reading), document.fields[_NUMBER], None), None)
    if found is None or (found.source, found.line) != (document.source, document.line):
        raise InputError(f"{document.source} has changed since it was looked at.")
    return found
