"""From a paste to rows of ids.

read_pasted("12:00:01 step 7 torch.Size([2, 2]) tensor([[15496, 995], [-100, 11]])").rows
gives the rows [15496, 995] and [-100, 11], and the time, the step and the shape are named as passed over.
"""

import re

from tokenloupe.core.errors import InputError
from tokenloupe.core.pasted_ids.lines import read_lines
from tokenloupe.core.pasted_ids.lists import read_lists
from tokenloupe.core.pasted_ids.rows import PastedIds

_DECORATION = re.compile(r"\x1b\[[\d;]*m|\ufeff|```[a-z]*")
_DIMENSIONS = r"(?:\([\d\s,]{0,100}\)|\[[\d\s,]{0,100}\])"
_SHAPE = re.compile(
    rf"""
      (?:\b(?:shape|size)["']?\s*[=:]?\s*)?\b(?:torch\.Size|TensorShape)\({_DIMENSIONS}\)
    | \b(?:shape|size)["']?\s*[=:]?\s*{_DIMENSIONS}
    | \b(?:u?int|[iu])(?:8|16|32|64)\[[\d,]{{0,100}}\]
    | \(\d+,(?:\s?\d+,?){{0,3}}\)(?=[\s,]*(?:\w+\s+)?(?:[\w.]+\(\s*)?\[)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WRAPPING = re.compile(
    r"""
      \b(?:dtype|device|requires_grad|weak_type|grad_fn)\s*=\s*(?:'[^']{0,100}'|"[^"]{0,100}"|[\w.]{1,100})
    | <?\btf\.Tensor:? | \bnumpy\s*= | (?<![\w.])[A-Za-z_][\w.]{0,100}(?=\() | \btorch\.(?:u?int\d+|long)\b
    """,
    re.VERBOSE,
)
_SERIES_FOOT = re.compile(r"^(?:Name: .{0,100}, )?dtype: \w+\s*\Z", re.MULTILINE)


def read_pasted(text: str) -> PastedIds:
    """Raises InputError where it is unclear which numbers are ids."""
    found = PastedIds()

    def drop_shape(match: re.Match[str]) -> str:
        found.pass_over(match[0])
        return " "

    text = _DECORATION.sub("", text).replace("\N{MINUS SIGN}", "-").replace("\r\n", "\n")
    text, indexed = _SERIES_FOOT.subn("", text)
    text = _WRAPPING.sub(" ", _SHAPE.sub(drop_shape, text))
    if _is_table(text) or not read_lists(text, found):
        read_lines(text, found, indexed=bool(indexed))
    if found.passed_over and not any(row.ids for row in found.rows):
        raise InputError(f"This holds no ids, only {found.passed_over[0][:60]}. Paste the values themselves.")
    return found


def _is_table(text: str) -> bool:
    """With a column of ids by name. Its other columns may hold any text, brackets too."""
    header = text.lstrip().partition("\n")[0]
    names = set(re.split(r"[,;\t]", header))
    return bool(re.fullmatch(r"[\w,;\t]+", header)) and len(names) > 1 and bool(names & {"id", "token_id", "input_ids"})
