"""One tokenizer and one order of removal, from which any size can be made."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted, quoted_token
from tokenloupe.formats import build
from tokenloupe.formats.configs.writing import whole_tokens
from tokenloupe.training.prune.files.kinds import prunable


class Pruned(NamedTuple):
    old_ids: list[int]
    files: dict[str, bytes]
    tokenizer: Tokenizer  # loaded from those files


class Pruner:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self._file = tokenizer, prunable(tokenizer)
        self.pieces = pieces = self._file.pieces()
        self._ids = tokenizer.vocabulary.ids.tolist()
        whole = {token.id for token in whole_tokens(tokenizer).values()}
        if stranded := {each: pieces.stranded[each] for each in pieces.stranded.keys() - whole}:
            raise _would_lose(tokenizer, stranded)
        roles = (tokenizer.bos_id, tokenizer.eos_id, tokenizer.unknown_id)
        pieces.removable -= {*roles, *tokenizer.added_before, *tokenizer.added_after, *whole}
        staying = [each for each in self._ids if each not in pieces.removable]
        for token_id in staying:  # the list grows by the parts of what is in it
            parts = pieces.removable.intersection(pieces.parts.get(token_id, ()))
            pieces.removable -= parts
            staying += parts
        self.size, self.minimum = len(self._ids), len(staying)

    def check_size(self, size: int) -> None:
        name = self.tokenizer.name
        if size > self.size:
            raise InputError(f"--vocab-size is {size:,}, but {name} has only {self.size:,} tokens. Give fewer.")
        if size < self.minimum:
            raise InputError(
                f"--vocab-size is {size:,}, but the minimum for {name} is {self.minimum}: its special and added "
                "tokens, and the bytes or characters without which some text would become unknown."
            )

    def pruned(self, order: Sequence[int], size: int, name: str = "") -> Pruned:
        """Without the first tokens of `order`. The rest keep their order, and so their ranks."""
        gone = set(order[: self.size - size])
        old_ids = [each for each in self._ids if each not in gone]
        files = self._file.files({old: new for new, old in enumerate(old_ids)})
        return Pruned(old_ids, files, build(Source(name or self.tokenizer.name, next(iter(files)), files)))


def _would_lose(tokenizer: Tokenizer, stranded: dict[int, set[str]]) -> InputError:
    """Keeping such tokens is not enough: once the text before one is cut elsewhere, it may no longer fit."""
    characters = sorted(set[str]().union(*stranded.values()))
    shown = ", ".join(map(quoted, characters[:20])) + (" and others" if characters[20:] else "")
    return InputError(
        f"{tokenizer.name} has {counted(len(characters), 'character')} only inside longer tokens, such as "
        f"{quoted_token(tokenizer.vocabulary.spelling(min(stranded)))}, so pruning could make a word unknown. "
        f"First give each a token of its own with `tokenloupe train --base` and `--word`, then prune the result: "
        f"{shown}."
    )
