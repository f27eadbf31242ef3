"""One list of ids, read strictly: a comparison must pass over nothing. `pasted_ids` finds ids among other things."""

import re

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

# What surrounds the numbers in a printed value. Numbers inside these are not ids.
_WRAPPING = re.compile(
    r"""
      \b(?:shape|size)\s*=\s*\([^()]{0,100}\)
    | \b(?:dtype|device|requires_grad)\s*=\s*(?:'[^']{0,100}'|"[^"]{0,100}"|[\w.]{1,100})
    | <?\btf\.Tensor:? | \bnumpy\s*= | \b[A-Za-z_][\w.]{0,100}(?=\()
    | \A\s*[A-Za-z_][\w.]{0,100}(?:[ ][A-Za-z]{1,20}){0,3}(?:\[\d+\])?\s*[=:] | ```[a-z]*
    """,
    re.VERBOSE,
)
# In a tokenizer's whole printed output, the ids are one member.
_MEMBER = re.compile(r"""["'](?:input_ids|ids|tokens)["']\s*:[^\[]{0,200}(\[[^a-zA-Z"'}]*\])""")
_SHAPE = re.compile(r"\b(?:Size|TensorShape)\(")
_WORD = re.compile(r"""[^\s,;\[\](){}>"'`\ufeff]+""")
_THOUSANDS = re.compile(r"\b\d{1,3},\d{3}\b")
MASKED = -100  # a label that the loss leaves out


def parse_ids(text: str) -> list[int]:
    """`tensor([[15496, 995]], device='cuda:0')` gives [15496, 995]."""
    members = _MEMBER.findall(text)
    if len(members) > 1:
        raise InputError(f"This holds {len(members)} lists of ids. Give one.")
    if not members and _SHAPE.search(text):
        raise InputError("This holds a tensor's shape. Give only the ids.")
    return ids_in(_WRAPPING.sub(" ", members[0] if members else text))


def ids_in(body: str, *, masks: bool = False) -> list[int]:
    """The ids of a text that holds nothing else but brackets and separators. With `masks`, MASKED passes too."""
    if _THOUSANDS.search(body) and re.search(r"\d,?[ \t]+\d", body):
        raise InputError("Commas stand both inside and between the numbers here. Write ids without thousands marks.")
    ids = []
    for place, word in enumerate(_WORD.findall(body), 1):
        if word in ("...", "…"):
            raise InputError(f"The list is shortened with {word} at number {place:,}. Print it whole, with .tolist().")
        is_id = word.isascii() and word.isdigit() and len(word) <= 10
        if not (is_id or (masks and word == str(MASKED))):
            raise InputError(f"{quoted(word)} (number {place:,} in the list) is not an id: a whole number from 0 up.")
        ids.append(int(word))
    return ids
