"""Why a vocabulary stopped short of the size asked for. Each limit is tried by training again without it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
import regex

from tokenloupe.core.errors import InputError
from tokenloupe.core.options import fields_of
from tokenloupe.core.sizes import show_size
from tokenloupe.documents.document import utf8_size
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.training.byte_level import split_pattern
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.pattern_cost import BETTER_PATTERN
from tokenloupe.training.sample import TrainingSample

# Trains on the same sample with other options, with or without the run's boundaries, and gives the size reached.
Retrain = Callable[[TrainOptions, bool], int]

_MATTERS = 1.1  # times the size reached
_MATTERS_UNSUSPECTED = 1.3  # any two patterns differ somewhat
_BOUNDARIES = ("delimiter", "rules", "regex", "pretokenizer")


class _Limit(NamedTuple):
    cause: str
    remedy: str
    lifted: dict[str, Any]  # the options that take it away
    suspected: bool = True


def shortfall_note(
    size: int, sample: TrainingSample, options: TrainOptions, retrain: Retrain, *, pattern_costs: bool
) -> str:
    """`pattern_costs` says that the split pattern was found to cut this text into fragments."""
    start = f"The vocabulary reached {size:,} of the {options.vocab_size:,} tokens asked for"
    if options.model == "sp-char":
        return f"{start}, because sp-char has only one token for each character that it keeps."

    def remedy(limits: list[_Limit]) -> str | None:
        lifted = {name: value for limit in limits for name, value in limit.lifted.items()}
        try:
            reached = retrain(msgspec.structs.replace(options, **lifted), lifted.keys().isdisjoint(_BOUNDARIES))
        except InputError:  # such as a size that is now under the model's minimum
            return None
        suspected = all(limit.suspected for limit in limits)
        if reached < (min(options.vocab_size, _MATTERS * size) if suspected else _MATTERS_UNSUSPECTED * size):
            return None
        how = " and ".join(limit.remedy for limit in limits)
        return f"{how[0].upper()}{how[1:]}, the same text gives {reached:,}."

    limits = list(_limits(options, pattern_costs))
    found = {limit.cause: advice for limit in limits if (advice := remedy([limit]))}
    if not found and len(limits) > 1 and (advice := remedy(limits)):
        found = {" and ".join(limit.cause for limit in limits): advice}
    if found:
        return f"{start}, because of {' and '.join(found)}. {' '.join(found.values())}"
    if options.model == "wordpiece" and _is_mostly_han(sample):
        return f"{start}, because wordpiece makes a word of each Han character. The other subword models join them."
    if sample.corpus_bytes > options.sample_size + sum(map(utf8_size, sample.held_out)):
        return f"{start}, for lack of text: only {show_size(sample.bytes)} of the corpus was used. Raise --sample-size."
    return f"{start}, for lack of text."


def _limits(options: TrainOptions, pattern_costs: bool) -> Iterator[_Limit]:
    if options.model == "bpe" and (pattern := split_pattern(options)) != PATTERNS[BETTER_PATTERN]:
        suspected = pattern_costs or pattern not in PATTERNS.values()
        yield _Limit("the split pattern", f"with --pattern {BETTER_PATTERN}", {"pattern": BETTER_PATTERN}, suspected)
    defaults = TrainOptions()
    for names in (["min_frequency"], ["max_token_length"], ["split_digits"], _BOUNDARIES):
        if given := [name for name in names if getattr(options, name)]:
            flags = " and ".join(fields_of(TrainOptions)[name].flags[0] for name in given)
            yield _Limit(flags, f"without {flags}", {name: getattr(defaults, name) for name in given})


def _is_mostly_han(sample: TrainingSample) -> bool:
    text = "".join(each[:200] for each in sample.texts[:500])
    return 2 * len(regex.findall(r"\p{Han}", text)) > len(regex.findall(r"\p{L}", text))
