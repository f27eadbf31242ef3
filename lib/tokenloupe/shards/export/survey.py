"""Before a run: how long the first fine-tuning examples are, and which of them the options would spoil."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.shards.columns import LOSS_MASK
from tokenloupe.shards.export.chat_options import with_pairs_found, with_template_text
from tokenloupe.shards.export.corpus_profile import CorpusProfile, as_examples
from tokenloupe.shards.export.examples import ExampleEncoder, Refused
from tokenloupe.shards.export.fitting import split, trimmed
from tokenloupe.shards.export.layout import NO_LIMIT
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.risks import facts_of


class SurveyedExample(NamedTuple):
    document: Document  # the record, for `example_in`
    tokens: int  # before any cut; of a pair, with its longer reply
    trained_tokens: int  # after trimming
    cut: bool  # it is over the sequence length, whether the export then cuts it, skips it or stops
    untrained: bool  # it has nothing to train on
    unended: bool  # a trained reply has no end-of-turn token, or loses it
    warnings: tuple[str, ...]
    special_text: tuple[str, ...]  # those of the warnings that are about special-token text


class Survey(NamedTuple):
    examples: list[SurveyedExample]
    refused: list[str]  # records that are malformed or that the template refuses, each with its place and cause
    whole: bool  # these are all the records, not a sample
    pairs: bool


def survey(tokenizer: Tokenizer, sample: CorpusProfile, options: ExportOptions) -> Survey:
    """For options with `chat`. Unlike the export, it goes on past an example that is over-long or refused."""
    sample = as_examples(sample)
    options = with_pairs_found(with_template_text(options), sample.files, sample.reading)
    refused = list(sample.report.skipped_places)
    examples = list(_surveyed(ExampleEncoder(tokenizer, options), sample.examples, options, refused))
    return Survey(examples, refused, sample.whole, options.pairs)


def _surveyed(
    encoder: ExampleEncoder, documents: Sequence[Document], options: ExportOptions, refused: list[str]
) -> Iterator[SurveyedExample]:
    for document, whole in zip(documents, encoder.stream(documents), strict=True):
        if isinstance(whole, Refused):
            refused.append(whole.message)
            continue
        kept, facts = trimmed(whole, options), facts_of(whole)
        split(kept, options, NO_LIMIT)
        is_over = facts.length > (options.sequence_length or NO_LIMIT)
        trained = int(np.count_nonzero(kept.columns[LOSS_MASK]))
        yield SurveyedExample(
            document, facts.length, trained, is_over, facts.untrained, facts.unended, facts.warnings, facts.special_text
        )
