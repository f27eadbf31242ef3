"""Whether two tokenizers are the same in every part, and not only on the documents at hand."""

from tokenloupe.analysis.agreement.behaviour import check_added_tokens, check_decoding
from tokenloupe.analysis.agreement.chats import check_chat_template
from tokenloupe.analysis.agreement.parts import PartCheck
from tokenloupe.analysis.agreement.probing import check_probes
from tokenloupe.analysis.agreement.tables import check_special_tokens, check_vocabulary, differing_ids
from tokenloupe.core.tokenizer import Tokenizer


def compare_parts(a: Tokenizer, b: Tokenizer) -> list[PartCheck]:
    """A line for each of `parts.PARTS`, in that order."""
    differing = differing_ids(a, b)
    probes, rows = check_probes(a, b)
    return [
        check_vocabulary(a, b, differing),
        check_special_tokens(a, b),
        check_added_tokens(a, b),
        check_decoding(a, b, rows, differing),
        check_chat_template(a, b),
        probes,
    ]
