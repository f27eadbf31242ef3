"""Byte-level BPE: byte b is id b, then come the merges, then the special tokens."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import tokenizers
from tokenizers import Regex, decoders, models, pre_tokenizers, trainers

from tokenloupe.core import regexes
from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.spelling import from_byte_level, to_byte_level
from tokenloupe.core.tokenizer import Tokenizer, engine_errors
from tokenloupe.core.wording import as_typed, quoted
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.panics import backtracking_panics_hidden, is_backtracking
from tokenloupe.engines.patterns import PATTERNS, for_tokenizers, named_pattern
from tokenloupe.formats import build, rank_file, tokenizer_json
from tokenloupe.formats.merge_list import MergeList
from tokenloupe.training import huggingface
from tokenloupe.training.boundaries import RULES, hold_when_encoding
from tokenloupe.training.corpus import Trained, TrainingText
from tokenloupe.training.merging import learn_merges
from tokenloupe.training.options import TrainOptions, too_small
from tokenloupe.training.word_counts import count_words

MERGE_LIST, RANK_FILE = "merges.model", "ranks.tiktoken"
USUAL_SPECIAL_TOKENS = ("<|endoftext|>",)
_ALPHABET = [to_byte_level(bytes([byte])) for byte in range(256)]


def split_pattern(options: TrainOptions) -> str:
    """The regex that the options name or give."""
    pattern = options.pattern or "gpt2"
    if re.fullmatch(r"[\w-]+", pattern):
        return named_pattern(pattern)
    with engine_errors(f"The split pattern {as_typed(pattern)} cannot be used"):
        Regex(for_tokenizers(pattern))
    return pattern


def train(text: TrainingText, options: TrainOptions) -> Trained:
    special = list(USUAL_SPECIAL_TOKENS if options.special_tokens is None else options.special_tokens)
    if options.vocab_size < 256 + len(special):
        raise too_small(options, 256 + len(special), "the 256 bytes and the special tokens")
    library: Any = tokenizers.Tokenizer(models.BPE())
    library.normalizer, library.pre_tokenizer = huggingface.normalizer(options), pre_tokenizer(options)
    texts = list(chain.from_iterable(text.pieces(special)))
    wanted = options.vocab_size - len(special) - 256
    learned = _learn_quickly(library, texts, wanted, options)
    if learned is None:
        learned = _learn_with_library(library, texts, wanted, options)

    vocab, merges = {spelling: byte for byte, spelling in enumerate(_ALPHABET)}, []
    for left, right in learned:
        if left in vocab and right in vocab and left + right not in vocab and left + right not in special:
            vocab[left + right] = len(vocab)
            merges.append((left, right))
    special_ids = {token: token_id for token_id, token in enumerate(special, len(vocab))}
    library.model, library.decoder = models.BPE(vocab, merges), decoders.ByteLevel()
    result = Trained(tokenizer_json.standard_files(library, special))

    pattern = "" if split_pattern(options) == PATTERNS["none"] else split_pattern(options)
    merge_list = MergeList(pattern, special_ids, [(vocab[left], vocab[right]) for left, right in merges])
    try:
        twin = _tiktoken_twin(merge_list, library, text, options)
    except InputError as why:
        result.notes.append(f"No rank file or merge list was written, because {str(why).rstrip('.')}.")
        return result
    result.files[MERGE_LIST] = twin.source.data
    if not merge_list.reaches_every_token():
        result.notes.append(
            "No rank file was written, because tiktoken would take whole some words that merges do not."
        )
    else:
        result.files[RANK_FILE] = rank_file.to_bytes({from_byte_level(token): rank for token, rank in vocab.items()})
    return result


def _learn_quickly(library: Any, texts: list[str], wanted: int, options: TrainOptions) -> list[tuple[str, str]] | None:
    """The merges that the library would learn. None if only the library can cut these texts into words."""
    if options.split_digits or hold_when_encoding(options) or os.environ.get("TOKENLOUPE_FAST") == "0":
        return None
    if library.normalizer:
        texts = list(map(library.normalizer.normalize_str, texts))
    words = count_words(texts, split_pattern(options), library.pre_tokenizer)
    if words is None:
        return None
    merges = learn_merges(words, wanted, options.min_frequency or 0, options.max_token_length)
    return [(to_byte_level(left), to_byte_level(right)) for left, right in merges]


def _learn_with_library(library: Any, texts: list[str], wanted: int, options: TrainOptions) -> list[tuple[str, str]]:
    trainer = trainers.BpeTrainer(
        vocab_size=256 + wanted,
        initial_alphabet=_ALPHABET,
        min_frequency=options.min_frequency or 0,
        max_token_length=options.max_token_length and options.max_token_length + 1,  # the library's is exclusive
        show_progress=False,
    )
    with backtracking_refused(options):
        learned = huggingface.train_on(library, texts, trainer)
        for case in HARD_CASES.values():  # so that it does not fail on the first ordinary text instead
            library.encode(case)
    return [(left, right) for left, right in learned["merges"]]


@contextmanager
def backtracking_refused(options: TrainOptions) -> Iterator[None]:
    """tokenizers panics when a match takes too many steps, and prints its panic."""
    if (pattern := split_pattern(options)) in PATTERNS.values():
        yield
        return
    try:
        with backtracking_panics_hidden():
            yield
    except BaseException as error:
        if not is_backtracking(error):
            raise
        raise InputError(
            f"The split pattern {as_typed(pattern)} backtracks too much. Give --pattern one with no repeat inside "
            "a repeat, such as (a+)+, or make the inner repeat possessive: (a++)+."
        ) from None


def pre_tokenizer(options: TrainOptions) -> Any:
    pattern = split_pattern(options)
    steps: list[Any] = [pre_tokenizers.Digits(individual_digits=True)] if options.split_digits else []
    if hold_when_encoding(options):
        steps += [pre_tokenizers.Split(Regex(RULES[name]), "isolated") for name in options.rules]
    if pattern != PATTERNS["gpt2"]:
        steps.append(pre_tokenizers.Split(Regex(for_tokenizers(pattern)), "isolated"))
    steps.append(pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=pattern == PATTERNS["gpt2"]))
    return pre_tokenizers.Sequence(steps) if len(steps) > 1 else steps[0]


def _tiktoken_twin(merge_list: MergeList, library: Any, text: TrainingText, options: TrainOptions) -> Tokenizer:
    """The merge list, loaded. The error says why it would not give the tokenizer's ids."""
    if library.normalizer:
        raise InputError("they cannot normalize text")
    if options.split_digits or hold_when_encoding(options):
        raise InputError("they hold one split pattern, and this tokenizer cuts in further places")
    if "\n" in merge_list.pattern or any(token.split() != [token] for token in merge_list.special_tokens):
        raise InputError("they cannot hold a line end in the pattern, or whitespace in a special token")
    if merge_list.pattern and regexes.matches_empty_text(merge_list.pattern):
        raise InputError("tiktoken fails on a split pattern that can match empty text")
    twin = build(Source("tiktoken", MERGE_LIST, {MERGE_LIST: merge_list.to_bytes()}))
    for case in [*HARD_CASES.values(), *(each[:500] for each in text.texts[:100])]:
        with backtracking_refused(options):
            ids = library.encode(case).ids
        if twin.encode(case, parse_special=True) != ids:
            raise InputError(f"tiktoken reads the split pattern differently, for instance on {quoted(case)}")
    return twin
