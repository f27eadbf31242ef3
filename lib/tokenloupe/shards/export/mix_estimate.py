"""What a mix will come to. A small one is worked out in full, and a large one from the size of each input."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.export.corpus_profile import CorpusProfile, take_sample
from tokenloupe.shards.export.estimate import Estimate, estimate
from tokenloupe.shards.export.layout import resolve
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.weights import by_input, files_by_input, input_name, shares_of
from tokenloupe.shards.manifest import MixtureRecord

_MOST_COUNTED_TOKENS = 500_000
_ROWS_TO_JUDGE_PADDING = 100  # the last rows of a smaller input are emptier than they will be in a mix


class InputSize(NamedTuple):
    """One epoch of one input."""

    name: str
    unpacked: Estimate
    growth: float  # by padding


def sizing_options(options: ExportOptions) -> ExportOptions:
    """Only those that the size of an input depends on, so that a page can keep the sizes while the others change."""
    uncapped = replace(options, max_tokens=None, max_documents=None, validation=0.0)
    return replace(uncapped, weights=(), shuffle=False, global_shuffle=False, seed=0)


def input_sizes(tokenizer: Tokenizer, sample: CorpusProfile, options: ExportOptions) -> list[InputSize]:
    options, sizes = sizing_options(options), []
    is_uncut = options.pack == "concatenate" and options.cut != "trim"
    unpacked = replace(options, pack=None, pad_id=None, sequence_length=None if is_uncut else options.sequence_length)
    for files in by_input(sample.files):
        own = take_sample(files, sample.reading)
        if not (size := estimate(tokenizer, own, unpacked)).tokens:
            raise InputError(f"{input_name(files)} has a --weight but nothing to export. Leave that input out.")
        is_large = size.tokens > _ROWS_TO_JUDGE_PADDING * (options.sequence_length or 0)
        is_padded = options.pack == "pad" or (options.pack in ("first-fit", "best-fit") and is_large)
        growth = estimate(tokenizer, own, options).tokens / size.tokens if is_padded else 1
        sizes.append(InputSize(input_name(files), size, growth))
    return sizes


def estimate_mix(
    tokenizer: Tokenizer, sample: CorpusProfile, options: ExportOptions, sizes: Callable[[], Sequence[InputSize]]
) -> Estimate:
    """`sizes` gives what `input_sizes` does, if that is needed."""
    files_by_input(sample.files, options)
    if sample.whole and (options.max_tokens or 0) <= _MOST_COUNTED_TOKENS:
        return estimate(tokenizer, sample, options)
    inputs, shares, layout = sizes(), shares_of(options), resolve(options, tokenizer)

    def for_a_token(amount: Callable[[InputSize], float]) -> float:
        return sum(share * amount(each) / each.unpacked.tokens for each, share in zip(inputs, shares, strict=True))

    growth = for_a_token(lambda each: each.unpacked.tokens * each.growth)
    documents = for_a_token(lambda each: each.unpacked.documents)
    until_one_ends = min(each.unpacked.tokens / share for each, share in zip(inputs, shares, strict=True))
    most = min((options.max_tokens or math.inf) / growth, (options.max_documents or math.inf) / (documents or 1))
    train = (most if options.max_tokens else min(most, until_one_ends)) * (1 - options.validation)
    val = min(most, until_one_ends) * options.validation
    row = (options.sequence_length if options.pack else None) or 1
    written = [round(tokens * growth) // row * row for tokens in (train, val)]
    total, copied = train + val, sum(map(len, tokenizer.source.files.values()))
    losses = Losses()
    for each in inputs:
        losses.add(each.unpacked.losses)
    return Estimate(
        exact=False,
        documents=round(total * documents),
        tokens=sum(written),
        shards=sum(math.ceil(tokens / (layout.capacity // row * row)) for tokens in written),
        bytes=copied + round(total * for_a_token(lambda each: (each.unpacked.bytes - copied) * each.growth)),
        dtype=layout.dtype,
        first=[],
        losses=losses,
        trained_tokens=(
            round(total * for_a_token(lambda each: each.unpacked.trained_tokens or 0)) if options.chat else None
        ),
        mixture=[
            MixtureRecord(
                each.name, share, round(total * share), train * share / (1 - options.validation) / each.unpacked.tokens
            )
            for each, share in zip(inputs, shares, strict=True)
        ],
    )
