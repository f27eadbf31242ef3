"""Writes a tiktoken rank file, with its pattern and special tokens in tokenizer_config.json."""

import re
from itertools import pairwise

import msgspec

from tokenloupe.core.source import STATED_KEY, Stated
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.engines.patterns import GPT2_AS_PUBLISHED, PATTERNS, for_tokenizers
from tokenloupe.formats import rank_file
from tokenloupe.formats.byte_level import DIGIT, ByteLevelBpe, cutting_patterns, why_not_byte_level
from tokenloupe.formats.configs.chat_templates import named_templates
from tokenloupe.formats.configs.writing import config_files, whole_tokens
from tokenloupe.formats.written import TokenizerFiles, left_to_the_caller, lost_flags

MAIN = "tiktoken.model"
_ONE_PATTERN: dict[tuple[str, ...], str] = {
    **{(for_tokenizers(pattern),): pattern for pattern in PATTERNS.values()},
    (): PATTERNS["none"],
    (GPT2_AS_PUBLISHED,): PATTERNS["gpt2"],
    # A digit takes no space before it, and ends a run of whitespace as the end of the text does.
    (DIGIT, GPT2_AS_PUBLISHED): GPT2_AS_PUBLISHED.replace(r" ?\p{N}+", DIGIT).replace(r"(?!\S)", r"(?![^\s\p{N}])"),
}


def why_not(tokenizer: Tokenizer) -> str | None:
    if reason := why_not_byte_level(tokenizer):
        return reason
    if len(patterns := cutting_patterns(tokenizer)) > 1 and patterns not in _ONE_PATTERN:
        return f"it splits text with {len(patterns)} patterns in turn, and tiktoken takes one"
    return None


def write(tokenizer: Tokenizer) -> TokenizerFiles:
    bpe, tokens = ByteLevelBpe(tokenizer), whole_tokens(tokenizer)
    ranks, not_carried = bpe.ranks, list(bpe.not_carried)
    added = {text: token.id for text, token in tokens.items() if not token.special}
    # An added token that is also in the model is spelled as it is there, which may stand for other bytes.
    own_bytes = {token_id: text.encode() for text, token_id in added.items()}
    ranks = {piece: rank for piece, rank in ranks.items() if own_bytes.get(rank, piece) == piece}
    if missing := [bytes([byte]) for byte in range(256) if bytes([byte]) not in ranks]:
        ranks |= {piece: rank for rank, piece in enumerate(missing, len(tokenizer))}
        not_carried.append(
            f"tiktoken needs a token for each byte, and {tokenizer.name} lacks {len(missing)}, such as "
            f"0x{missing[0].hex().upper()}. They get the ids from {len(tokenizer):,} up, which the model does not know."
        )
    if tokenizer.engine != "tiktoken" and any(a > b for a, b in pairwise(bpe.ids[x + y] for x, y in bpe.merges)):
        not_carried.append("tiktoken merges in order of id, and these merges have another order.")
    if added:
        not_carried.append(
            f"tiktoken has no ordinary added tokens. Give it these {counted(len(added), 'token')}, under "
            "`added_tokens`, as special tokens that are always allowed."
        )
    not_carried += [*lost_flags(tokenizer, "tiktoken"), *left_to_the_caller(tokenizer, "tiktoken")]
    if named_templates(tokenizer.source):
        not_carried.append("tiktoken has no chat templates. The template is saved beside the ranks.")
    stated = Stated(
        pattern=_pattern(tokenizer),
        special_tokens=dict(tokenizer.special_tokens),
        added_tokens=added or None,
        bos_id=tokenizer.bos_id,
        eos_id=tokenizer.eos_id,
        added_around=(tokenizer.added_before, tokenizer.added_after),
    )
    configs = config_files(tokenizer, {STATED_KEY: msgspec.to_builtins(stated)})
    return TokenizerFiles({MAIN: rank_file.to_bytes(ranks)} | configs, not_carried)


def _pattern(tokenizer: Tokenizer) -> str:
    if tokenizer.split_pattern is not None and tokenizer.engine == "tiktoken":
        return tokenizer.split_pattern
    patterns = cutting_patterns(tokenizer)
    return _ONE_PATTERN.get(patterns) or _for_tiktoken(patterns[0])


def _for_tiktoken(pattern: str) -> str:
    """In tokenizers' dialect `^` and `$` go by lines, and the `+` of `{1,3}+` repeats."""
    parts = re.findall(r"\\[pPx]\{[^}]*\}|\\.|\[(?:\\.|[^\]])*\]|\{\d+,?\d*\}\+|.", pattern, re.DOTALL)
    rewritten: list[str] = []
    for part in parts:
        if part.endswith("}+") and rewritten[-1] != ")":
            rewritten[-1] = f"(?:{rewritten[-1]}{part[:-1]})+"
        else:
            rewritten.append(f"(?m:{part})" if part in "^$" else part)
    return "".join(rewritten)
