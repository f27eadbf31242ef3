"""The tokens that a run learned or removed, as rows to show and to search."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind, show_bytes
from tokenloupe.training.extend.report import Extension
from tokenloupe.training.prune.outcome import RemovedToken


class ListedToken(NamedTuple):
    id: int
    token: str  # its text, with bytes that make no character escaped
    detail: str = ""  # what the list says of each, such as its uses


def learned_tokens(tokenizer: Tokenizer) -> list[ListedToken]:
    """By id, without the special tokens and the single bytes, which every run starts from."""
    vocabulary = tokenizer.vocabulary
    return [
        ListedToken(each, show_bytes(vocabulary.token_bytes[each]))
        for each in vocabulary.ids.tolist()
        if vocabulary.kinds[each] <= Kind.PARTIAL and len(vocabulary.token_bytes[each]) > 1
    ]


def added_tokens(extension: Extension) -> list[ListedToken]:
    """Each with its base ids."""
    return [ListedToken(each.id, each.token, " ".join(map(str, each.base_ids))) for each in extension.tokens]


def removed_tokens(base: Tokenizer, removed: Iterable[RemovedToken]) -> list[ListedToken]:
    """Each under its old id, with its uses in the corpus."""
    token_bytes = base.vocabulary.token_bytes
    return [ListedToken(each.old_id, show_bytes(token_bytes[each.old_id]), str(each.uses)) for each in removed]


def matching(tokens: Sequence[ListedToken], query: str) -> list[ListedToken]:
    """Those that hold the query, in any case. A · also stands for a space, as it does on a page."""
    wanted = {query.casefold(), query.casefold().replace("·", " ")}
    return [each for each in tokens if any(form in each.token.casefold() for form in wanted)]


def readable_first(tokens: Sequence[ListedToken]) -> list[ListedToken]:
    """Those with escaped bytes go last, or they would fill the start of most lists."""
    return sorted(tokens, key=lambda each: "\\x" in each.token)
