"""Whether two sides are the same in every part, and not only on the documents at hand."""

from collections.abc import Callable

from tokenloupe.analysis.agreement.behaviour import check_added_tokens, check_decoding
from tokenloupe.analysis.agreement.chats import check_chat_template
from tokenloupe.analysis.agreement.check import Checker
from tokenloupe.analysis.agreement.inputs import HARD_CASES_SOURCE, reported
from tokenloupe.analysis.agreement.parts import PARTS, PartCheck
from tokenloupe.analysis.agreement.probes import joined, probe_texts
from tokenloupe.analysis.agreement.probing import PROBING, check_probes, ids_finding
from tokenloupe.analysis.agreement.programs import ProgramSide
from tokenloupe.analysis.agreement.sides import Side, VectorizedSide
from tokenloupe.analysis.agreement.tables import check_special_tokens, check_vocabulary, differing_ids
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress, no_progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document, utf8_size

_PROGRAM_RUNS = 40  # a program starts once for each text, so its probes are joined into this many
_PROGRESS_STEPS = 20


def compare_parts(a: Tokenizer, b: Tokenizer, progress: Progress = no_progress) -> list[PartCheck]:
    """A line for each of `parts.PARTS`, in that order."""
    differing = differing_ids(a, b)
    probes, rows = check_probes(a, b, progress)
    progress("Comparing the other parts", 0, 0)
    return [
        check_vocabulary(a, b, differing),
        _unless_unreadable("special tokens", lambda: check_special_tokens(a, b)),
        check_added_tokens(a, b),
        check_decoding(a, b, rows, differing),
        _unless_unreadable("chat template", lambda: check_chat_template(a, b)),
        probes,
    ]


def compare_with_side(
    tokenizer: Tokenizer, other: Side, progress: Progress, *, strict: bool, **switches: bool
) -> list[PartCheck]:
    """A side that is no tokenizer shows only ids. The user's own code gets the probes only in a strict check."""
    if other.tokenizer:
        return compare_parts(tokenizer, other.tokenizer, progress)
    if not other.takes_any_text:
        probes = PartCheck("probes", "not checked", "Saved ids say nothing of other texts.")
    elif strict:
        probes = _probe_side(tokenizer, other, switches, progress)
    elif isinstance(other, VectorizedSide):
        probes = _unless_unreadable("probes", lambda: _probe_side(tokenizer, other, switches, progress))
    else:
        probes = PartCheck("probes", "not checked", "Only a strict check sends it texts built from the vocabulary.")
    unseen = [PartCheck(part, "not checked", "The other side shows only ids.") for part in PARTS if part != "probes"]
    return [*unseen, probes]


def _unless_unreadable(part: str, check: Callable[[], PartCheck]) -> PartCheck:
    """A damaged config need not stop the comparison of ids."""
    try:
        return check()
    except InputError as error:
        return PartCheck(part, "not checked", str(error))


def _probe_side(tokenizer: Tokenizer, other: Side, switches: dict[str, bool], progress: Progress) -> PartCheck:
    progress(PROBING, 0, 0)
    texts = probe_texts(tokenizer)
    if isinstance(other, ProgramSide):
        texts = [joined(texts[start::_PROGRAM_RUNS]) for start in range(_PROGRAM_RUNS)]
    probes = [Document(f"probe {line}", text, HARD_CASES_SOURCE, line) for line, text in enumerate(texts, 1)]
    size, checker = sum(map(utf8_size, texts)), Checker(tokenizer, other, **switches)
    result = checker.check(reported(probes, PROBING, progress, size), size // _PROGRESS_STEPS)
    examples = [
        ids_finding(each.minimal or "", tokenizer, each.ours, tokenizer, each.theirs)
        for cause in result.causes
        for each in cause.examples
    ]
    tried = f"{counted(len(texts), 'text')} built from the vocabulary"
    summary = f"The ids differ on {result.differing:,} of {tried}." if result.causes else f"The same ids on {tried}."
    return PartCheck.of("probes", summary, len(texts), result.differing, examples)
