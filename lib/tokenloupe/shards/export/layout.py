"""What an export's options come to for one tokenizer and one format."""

import msgspec
import numpy as np

from tokenloupe.chunking.windows import margins
from tokenloupe.conversations.templates import has_template
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.shards.columns import POSITIONS, SEGMENT_IDS, Column
from tokenloupe.shards.export.encoding import DocumentEncoder
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS, named_format

DEFAULT_MAX_SIZE = 2**30

NO_LIMIT = 2**62

# Earlier names win.
_END_OF_TEXT = ("<|end_of_text|>", "<|endoftext|>", "<eos>", "</s>", "[EOS]", "<EOS_TOKEN>")
_END_OF_TURN = ("<|im_end|>", "<|eot_id|>", "<|eot|>", "<end_of_turn>", "<turn|>", "<|END_OF_TURN_TOKEN|>")


class Layout(msgspec.Struct, frozen=True):
    """How ids are stored: their type, the ids around each document, the padding and a shard's size."""

    dtype: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    pad_id: int
    max_size: int
    capacity: int  # tokens in one shard
    columns: tuple[Column, ...]  # stored beside the ids


def resolve(options: ExportOptions, tokenizer: Tokenizer) -> Layout:
    """Refuses what cannot work, before anything is written."""
    options.check()
    shard_format = named_format(options.format)
    for name in ("bos_id", "eos_id", "pad_id"):
        if (token_id := getattr(options, name)) is not None and token_id not in tokenizer.vocabulary:
            raise InputError(f"--{name.replace('_', '-')} is {token_id}, which is not an id of {tokenizer.name}.")
    before, after = ((), ()) if options.chat else _markers(options, tokenizer)
    dtype, columns = _dtype(options, tokenizer), _columns(options)
    max_size = options.max_size or (DEFAULT_MAX_SIZE if shard_format.rolls_over else NO_LIMIT)
    capacity = shard_format.writer.capacity(max_size, dtype, columns)
    if capacity < (needed := (options.pack and options.sequence_length) or 1):
        raise InputError(
            f"A {options.format} shard of {max_size:,} bytes has no room for {needed:,} {dtype} ids. Raise --max-size."
        )
    ends = (tokenizer.eos_id or 0,) if options.chat else after
    pad_id = shard_format.default_pad_id(before, ends) if options.pad_id is None else options.pad_id
    return Layout(dtype, before, after, pad_id, max_size, capacity, columns)


def separator_warning(options: ExportOptions, tokenizer: Tokenizer) -> str | None:
    """An Instruct model's EOS ends a turn of a conversation, where its training text had another token."""
    layout, special = resolve(options, tokenizer), tokenizer.special_tokens
    if options.chat or options.eos_id is not None or tokenizer.eos_id not in (*layout.before, *layout.after):
        return None
    eos = next((text for text, token_id in special.items() if token_id == tokenizer.eos_id), None)
    if eos is None or eos in _END_OF_TEXT:
        return None
    end_of_text = next((text for text in _END_OF_TEXT if text in special), None)
    if eos not in _END_OF_TURN and not (end_of_text and has_template(tokenizer)):
        return None
    problem = f"Documents are separated by {eos} (id {tokenizer.eos_id}), {tokenizer.name}'s end-of-turn token."
    if end_of_text is None:
        return f"{problem} To choose another token, give --eos-id."
    advice = f"Plain text usually takes its end-of-text token, {end_of_text}: give --eos-id {special[end_of_text]}."
    return f"{problem} {advice}"


def _markers(options: ExportOptions, tokenizer: Tokenizer) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The ids before and after each document."""
    if options.eos_id is not None and not options.add_eos:
        raise InputError("--eos-id and --no-eos contradict each other. Give only one.")
    if options.add_eos and options.eos_id is None and tokenizer.eos_id is None:
        raise InputError(f"{tokenizer.name} has no EOS token to mark documents with. Give --eos-id, or --no-eos.")
    before, after = margins(
        tokenizer,
        add_special=options.add_special,
        add_bos=options.add_bos and options.bos_id is None,
        add_eos=options.add_eos and options.eos_id is None,
    )
    before = before if options.bos_id is None else (options.bos_id,)
    after = after if options.eos_id is None else (options.eos_id,)
    if named_format(options.format).eos_leads and not options.add_special:
        before, after = tuple(dict.fromkeys(after + before)), ()
    return before, after


def _columns(options: ExportOptions) -> tuple[Column, ...]:
    shard_format, columns = named_format(options.format), DocumentEncoder.columns(options)
    for column in columns:
        if column not in shard_format.columns:
            able = [name for name, each in FORMATS.items() if column in each.columns]
            raise InputError(f"{options.format} has no place for {column.name}. Give --format {' or '.join(able)}.")
    return (*columns, SEGMENT_IDS, POSITIONS) if options.pack and shard_format.marks_padding else columns


def _dtype(options: ExportOptions, tokenizer: Tokenizer) -> str:
    dtypes, highest = named_format(options.format).dtypes, tokenizer.vocabulary.highest_id
    dtype = options.dtype or next((name for name, top in dtypes.items() if highest <= top), list(dtypes)[-1])
    if dtype not in dtypes:
        raise InputError(f"{options.format} has no dtype {dtype!r}. It takes {', '.join(dtypes)}.")
    if highest > np.iinfo(dtype).max:
        larger = [name for name in dtypes if highest <= np.iinfo(name).max]
        advice = f"Use {larger[0]}." if larger else f"{options.format} has no larger type; choose another format."
        raise InputError(f"{dtype} cannot hold {tokenizer.name}'s highest id, {highest}. {advice}")
    return dtype
