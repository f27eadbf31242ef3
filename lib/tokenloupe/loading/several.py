"""One tokenizer or several, as a Python caller gives them."""

from collections.abc import Iterable, Mapping

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.loading.live import is_live
from tokenloupe.loading.spec import TokenizerLike, load

Tokenizers = TokenizerLike | Iterable[TokenizerLike]


def load_each(given: Tokenizers) -> list[Tokenizer]:
    if (
        isinstance(given, Iterable)
        and not isinstance(given, str | bytes | Mapping)
        and not (is_live(given) or hasattr(given, "columns"))
    ):
        return [load(each) for each in given]
    return [load(given)]  # type: ignore[arg-type]
