"""Where another library is known to give other ids for a prompt than the tokenizer's own files do."""

import re

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.digits import may_differ

_DIGITS_STEP = re.compile(rb'"type"\s*:\s*"Digits"')
_SPACES_BEFORE_A_DIGIT = re.compile(r"\s\s\d")
_DROPS_DIGITS = (
    "transformers 5.27 gives other ids for white space before a digit, as in `x =  1`: it drops the Digits step of "
    "this tokenizer.json. These ids are the file's."
)


class LoaderDifferences:
    """Those that concern one tokenizer."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        source = tokenizer.source
        is_rebuilt = source.config.get("tokenizer_class") in ("GPT2Tokenizer", "GPT2TokenizerFast")
        self._drops_digits = is_rebuilt and bool(_DIGITS_STEP.search(source.data))

    def in_prompt(self, text: str) -> list[str]:
        """A warning for each that this text runs into."""
        return (
            [_DROPS_DIGITS] if self._drops_digits and may_differ(text) and _SPACES_BEFORE_A_DIGIT.search(text) else []
        )
