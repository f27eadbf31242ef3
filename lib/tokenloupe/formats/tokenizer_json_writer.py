"""Writes a tokenizer.json, with the configs that AutoTokenizer reads."""

from typing import Any

import msgspec

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.patterns import GPT2_AS_PUBLISHED, PATTERNS
from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer
from tokenloupe.formats import sentencepiece_stages
from tokenloupe.formats.byte_level import ByteLevelBpe, cutting_patterns
from tokenloupe.formats.configs.switches import family_of
from tokenloupe.formats.configs.writing import config_files, entries_with_ids, whole_tokens
from tokenloupe.formats.written import TokenizerFiles

MAIN = "tokenizer.json"


def why_not(tokenizer: Tokenizer) -> str | None:
    return sentencepiece_stages.why_not(tokenizer) if isinstance(tokenizer, SentencePieceTokenizer) else None


def editable_layout(tokenizer: HuggingFaceTokenizer) -> dict[str, Any]:
    """Its tokenizer.json, parsed. Scores keep their digits as written, since the last one can decide a tie."""
    layout: dict[str, Any] = msgspec.json.Decoder(float_hook=msgspec.Raw).decode(tokenizer.definition)
    if tokenizer.post_processor_ids != (tokenizer.added_before, tokenizer.added_after):
        layout["post_processor"] = post_processor(tokenizer)  # AutoTokenizer adds only what this says
    return layout


def write(tokenizer: Tokenizer) -> TokenizerFiles:
    layout: dict[str, Any] = {"version": "1.0", "truncation": None, "padding": None}
    not_carried: list[str] = []
    tokens = whole_tokens(tokenizer)
    if isinstance(tokenizer, HuggingFaceTokenizer):
        own = editable_layout(tokenizer)
        layout = layout | own | {"truncation": None, "padding": None}
        if cutting := [name for name in ("truncation", "padding") if own.get(name)]:
            not_carried.append(f"Its settings for {' and '.join(cutting)} are left out, so that texts stay whole.")
    else:
        if isinstance(tokenizer, SentencePieceTokenizer):
            # A normalized token would be looked for with a word mark before it.
            tokens = {text: token._replace(normalized=False) for text, token in tokens.items()}
            stages, not_carried = sentencepiece_stages.stages_of(tokenizer, tokens)
        else:
            stages, not_carried = _byte_level_stages(tokenizer)
        layout["added_tokens"] = entries_with_ids(tokens)
        layout |= {"post_processor": post_processor(tokenizer), **stages}
    definition = msgspec.json.format(msgspec.json.encode(layout), indent=2)
    return TokenizerFiles({MAIN: definition} | config_files(tokenizer), not_carried)


def _byte_level_stages(tokenizer: Tokenizer) -> tuple[dict[str, Any], list[str]]:
    bpe, patterns = ByteLevelBpe(tokenizer), cutting_patterns(tokenizer)
    is_gpt2 = patterns == (GPT2_AS_PUBLISHED,)  # the byte-level step has that pattern built in
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": is_gpt2}
    # As in tiktoken, what a pattern does not match is skipped. Those with a name match everything.
    how = {"behavior": "Isolated", "invert": False}
    if tokenizer.split_pattern not in PATTERNS.values():
        how = {"behavior": "Removed", "invert": True}
    splits = [{"type": "Split", "pattern": {"Regex": pattern}, **how} for pattern in patterns]
    # The library numbers an added token by itself unless the model has it, which would close the gaps in the ids.
    taken = set(bpe.ids.values())
    vocab = bpe.ids | {text: token.id for text, token in whole_tokens(tokenizer).items() if token.id not in taken}
    stages = {
        "normalizer": None,
        "pre_tokenizer": byte_level if is_gpt2 else {"type": "Sequence", "pretokenizers": [*splits, byte_level]},
        "decoder": byte_level,
        "model": {"type": "BPE", "ignore_merges": True, "vocab": vocab, "merges": bpe.merges},
    }
    return stages, bpe.not_carried


def post_processor(tokenizer: Tokenizer) -> dict[str, Any] | None:
    before, after, spelling = tokenizer.added_before, tokenizer.added_after, tokenizer.vocabulary.spelling
    if not (before or after):
        return None

    def framed(opening: tuple[int, ...], name: str, type_id: int) -> list[dict[str, Any]]:
        marks = [{"SpecialToken": {"id": spelling(i), "type_id": type_id}} for i in (*opening, *after)]
        return [*marks[: len(opening)], {"Sequence": {"id": name, "type_id": type_id}}, *marks[len(opening) :]]

    # No other format says how a pair of texts is framed, so that goes by the family.
    if tokenizer.algorithm == "WordPiece":
        second = framed((), "B", 1)
    elif family_of(tokenizer.source) in ("xlmroberta", "camembert"):
        second = framed(after, "B", 0)
    else:
        second = framed(before, "B", 1)

    return {
        "type": "TemplateProcessing",
        "single": framed(before, "A", 0),
        "pair": framed(before, "A", 0) + second,
        "special_tokens": {
            spelling(i): {"id": spelling(i), "ids": [i], "tokens": [spelling(i)]} for i in (*before, *after)
        },
    }
