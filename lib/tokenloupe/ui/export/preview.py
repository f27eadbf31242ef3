"""What an export will come to, and how it will begin."""

from functools import partial
from pathlib import Path

import numpy as np
import streamlit as st

from tokenloupe.core.addresses import is_url
from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.engines.bulk import place_of
from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART, PairPart, TokenSequence
from tokenloupe.shards.export.chat_options import with_template_text
from tokenloupe.shards.export.corpus_profile import CorpusProfile, take_sample
from tokenloupe.shards.export.estimate import Estimate, estimate, free_bytes
from tokenloupe.shards.export.layout import separator_warning
from tokenloupe.shards.export.mix_estimate import estimate_mix, input_sizes, sizing_options
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.ui.export import mix
from tokenloupe.ui.export.settings import ExportForm
from tokenloupe.ui.inputs import corpus
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import facts, messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.viewer import id_view
from tokenloupe.workspace import paths


def sample_of(documents: Corpus) -> CorpusProfile | None:
    """None if the documents cannot be read, with the reason shown."""
    return documents.compute("export-sample", (), lambda _: take_sample(documents.files, documents.options))


def expect(documents: Corpus, sample: CorpusProfile, each: Chosen, settings: ExportForm) -> Estimate:
    """Draw the figures."""
    key = (documents.key, each, with_template_text(settings.options))
    with st.spinner("Estimating…"):
        expected = page.remembered(
            "export_estimate", key, lambda: _estimated(documents, sample, each, settings.options)
        )
    if expected.exact and not expected.tokens:
        raise InputError("There is nothing to export: every document is empty, skipped, or over the cap on tokens.")

    def figure(number: int) -> str:
        # Rounded down, so that it never passes a cap.
        return f"{number:,}" if expected.exact else f"≈ {number - number % 10 ** max(len(str(number)) - 3, 0):,}"

    options = settings.options
    free = None if is_url(settings.out) else free_bytes(Path(settings.out or paths.workspace()))
    compressed = FORMATS[options.format].compressed
    about = "" if expected.exact and not compressed else "≈ "
    noun = "shard" if expected.shards == 1 else "shards"
    size_label = "with the tokenizer, before compression" if compressed else "with indexes and tokenizer"
    facts.show(
        {
            "tokens": figure(expected.tokens),
            **({} if expected.trained_tokens is None else {"trained on": figure(expected.trained_tokens)}),
            "examples" if options.chat else "documents": figure(expected.documents),
            f"{expected.dtype} {noun}": f"{about}{expected.shards:,}",
            size_label: f"≈ {show_size(expected.bytes)}",
            **({} if free is None else {"free on the disk": show_size(free)}),
        }
    )
    if not FORMATS[options.format].rolls_over and expected.shards > 1 + bool(options.validation):
        messages.warning(f"{options.format} is one file, and this will not fit. Under Options, empty Largest shard.")
    if free is not None and expected.bytes > free:
        messages.warning(
            f"The disk lacks room: this needs about {show_size(expected.bytes)}, and {show_size(free)} is free. "
            "Make room, or choose an output folder on another disk under Options."
        )
    if expected.mixture:
        mix.draw(expected.mixture, options, exact=expected.exact)
    if options.chat:  # the list of examples at risk says the rest
        return expected
    if warning := separator_warning(options, each.tokenizer):
        messages.warning(warning)
    for warning in FORMATS[options.format].loader_warnings(expected.dtype, {}):
        messages.warning(warning)
    for lost in expected.losses.warnings(each.tokenizer.name):
        messages.warning(lost if expected.exact else f"{lost} Only the first documents were checked here.")
    corpus.show_report(sample.report)
    return expected


def _estimated(documents: Corpus, sample: CorpusProfile, each: Chosen, options: ExportOptions) -> Estimate:
    if not options.weights:
        return estimate(each.tokenizer, sample, options)
    key = (documents.key, each, sizing_options(with_template_text(options)))
    sizes = partial(page.remembered, "export_input_sizes", key, lambda: input_sizes(each.tokenizer, sample, options))
    return estimate_mix(each.tokenizer, sample, options, sizes)


def first_sequences(expected: Estimate, each: Chosen, settings: ExportForm) -> None:
    """Draws the first sequences as they will be written."""
    if not expected.first:
        if settings.options.weights or settings.options.global_shuffle:
            messages.note("The figures come from a sample. Which documents come first is known only once it runs.")
        return
    options, stretches, start = settings.options, [], 0
    noun = "row" if options.pack else "sequence" if options.sequence_length else "document"
    if options.chat and not options.pack:
        noun = "sequence" if options.oversize == "split" else "example"
    for number, sequence in enumerate(expected.first):
        more = f" and {len(sequence.parts) - 1} more" if len(sequence.parts) > 1 else ""
        label = f"{noun.capitalize()} {number} · {place_of(sequence.parts[0][0])}{more}"
        end = start + len(sequence.ids)
        stretches += pair_stretches(sequence, start, f"{number} ") or [id_view.Stretch(start, end, str(number), label)]
        start = end
    words = f"The first {noun}s as they will be written, numbered from 0"
    words += f", up to {counted(id_view.MOST_TOKENS, 'token')}." if start > id_view.MOST_TOKENS else "."
    if not expected.exact:
        words += " The figures come from a sample."
        if options.pack not in (None, "pad"):
            words += " Later documents may join these rows."
    with st.container(gap="xsmall"):
        messages.note(words)
        ids = np.concatenate([sequence.ids for sequence in expected.first])
        trained = np.concatenate([some.columns[LOSS_MASK] for some in expected.first]) > 0 if options.chat else None
        id_view.show(each.tokenizer, ids, stretches, key="export-preview", height=350, trained=trained)


def pair_stretches(sequence: TokenSequence, start: int = 0, tag: str = "") -> list[id_view.Stretch]:
    """The prompt and the two sides, if it is a pair."""
    stretches, place = [], place_of(sequence.parts[0][0])
    for part in PairPart if PAIR_PART in sequence.columns else ():
        name, size = part.name.lower(), int(np.count_nonzero(sequence.columns[PAIR_PART] == part))
        if size:
            stretches.append(id_view.Stretch(start, start + size, f"{tag}{name}", f"{name.capitalize()} · {place}"))
        start += size
    return stretches
