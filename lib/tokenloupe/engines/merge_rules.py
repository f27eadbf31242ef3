"""A BPE's merges as one table, whichever file they came from."""

import json
from dataclasses import dataclass
from typing import Any

from tokenloupe.formats import merge_list


@dataclass(frozen=True)
class MergeRules:
    merges: dict[tuple[int, int], tuple[int, int]]  # (left, right) to (rank, merged id); the lowest rank goes first
    takes_words_whole: bool  # a word that is in the vocabulary is one token, whatever the merges would do


def merge_rules(tokenizer: Any) -> MergeRules:
    """For a BPE on tiktoken or on tokenizers."""
    if tokenizer.engine == "tokenizers":
        model = json.loads(tokenizer.plain_definition())["model"]
        ids, prefix = model["vocab"], model["continuing_subword_prefix"] or ""
        merges = {
            (ids[left], ids[right]): (rank, ids[left + right.removeprefix(prefix)])
            for rank, (left, right) in enumerate(model["merges"])
        }
        return MergeRules(merges, model["ignore_merges"])
    if merge_list.recognises(tokenizer.source.data):
        listed = list(enumerate(merge_list.read(tokenizer.source).merges, 256))
        return MergeRules({pair: (token_id, token_id) for token_id, pair in reversed(listed)}, False)
    return MergeRules(
        {(left, right): (rank, rank) for left, right, rank in pairs_that_spell_a_token(tokenizer.ranks)}, True
    )


def pairs_that_spell_a_token(ranks: dict[bytes, int]) -> list[tuple[int, int, int]]:
    """A rank file's merges, in order: tiktoken joins any two neighbours that spell a token. Left, right and joined."""
    return [
        (left, right, ranks[piece])
        for piece in sorted(ranks, key=ranks.__getitem__)
        for cut in range(1, len(piece))
        if (left := ranks.get(piece[:cut])) is not None and (right := ranks.get(piece[cut:])) is not None
    ]
