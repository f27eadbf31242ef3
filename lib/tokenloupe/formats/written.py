"""What a writer gives, and what several of them say."""

from typing import NamedTuple

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted
from tokenloupe.formats.configs.writing import whole_tokens


class TokenizerFiles(NamedTuple):
    """A tokenizer's files in another format, with the main one first."""

    files: dict[str, bytes]
    not_carried: list[str]  # a sentence for each part that the files lack, or hold otherwise


def lost_flags(tokenizer: Tokenizer, library: str) -> list[str]:
    """For a library that finds a token by its text alone."""
    tokens = whole_tokens(tokenizer).items()
    flagged = [text for text, each in tokens if each.takes_space_before or each.takes_space_after or each.is_whole_word]
    if not flagged:
        return []
    return [
        f"{library} has no rule for what stands beside a token, such as taking the space before it. That concerns "
        f"{counted(len(flagged), 'token')}, starting with {quoted(flagged[0])}."
    ]


def left_to_the_caller(tokenizer: Tokenizer, library: str) -> list[str]:
    """For a library that adds nothing around a text."""
    added = " and ".join(map(tokenizer.vocabulary.spelling, (*tokenizer.added_before, *tokenizer.added_after)))
    return [f"{library} has no post-processor, so its caller has to add {added}."] if added else []
