"""A tokenizer's fact sheet: the same lines for every engine."""

from tokenloupe.core.tokenizer import Tokenizer

_SPECIAL_TOKENS_SHOWN = 12


def fact_sheet(tokenizer: Tokenizer) -> dict[str, str]:
    vocabulary = tokenizer.vocabulary

    def named(*ids: int | None) -> str:
        return ", ".join(f"{vocabulary.spelling(each)} ({each})" for each in ids if each is not None) or "none"

    special = sorted(set(tokenizer.special_tokens.values()))
    more = f" and {len(special) - _SPECIAL_TOKENS_SHOWN:,} more" if len(special) > _SPECIAL_TOKENS_SHOWN else ""
    normalizer, pattern, ranking = tokenizer.summary()
    return {
        "Algorithm": tokenizer.algorithm,
        "Engine": tokenizer.engine,
        "Entries": f"{len(vocabulary):,}",
        "Highest id": str(vocabulary.highest_id),
        "Normalizer": normalizer or "none",
        "Split pattern": pattern or "none",
        "Merges or scores": ranking,
        "Special tokens": named(*special[:_SPECIAL_TOKENS_SHOWN]) + more,
        "BOS": named(tokenizer.bos_id),
        "EOS": named(tokenizer.eos_id),
        "Unknown token": named(tokenizer.unknown_id),
        "Adds before the text": named(*tokenizer.added_before),
        "Adds after the text": named(*tokenizer.added_after),
    }
