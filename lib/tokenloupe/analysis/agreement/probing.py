"""Encoding the probes on both sides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from tokenloupe.analysis.agreement.parts import FINDINGS_KEPT, PartCheck, PartExample
from tokenloupe.analysis.agreement.probes import Group, joined, probe_groups
from tokenloupe.analysis.agreement.rivals import changed_scores, rival_probes
from tokenloupe.analysis.agreement.shrink import shrink
from tokenloupe.analysis.agreement.sides import IdList
from tokenloupe.core.differences import first_difference
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import counted, quoted, quoted_token

PROBING = "Trying texts built from the vocabulary"
_MOST_DIFFERING = 1_000  # unrelated tokenizers differ on nearly every probe
_SHRINK_SECONDS = 0.5  # for each example
_TOKENS_SHOWN = 6

Encode = Callable[[str], IdList | None]  # None where it gives no ids for the text


@dataclass
class ProbeRun:
    """The probes that differ, and the first side's ids of all those that were tried."""

    tried: int = 0
    differing: list[str] = field(default_factory=list)
    rows: list[IdList] = field(default_factory=list)
    is_complete: bool = True


def encoder_of(tokenizer: Tokenizer, *, parse_special: bool = False) -> Encode:
    """A tokenizer with no unknown token refuses some texts. That is an answer too."""

    def encode(text: str) -> IdList | None:
        try:
            return tokenizer.encode(text, parse_special=parse_special)
        except InputError:
            return None

    return encode


def run_probes(groups: Sequence[Group], ours: Encode, theirs: Encode, progress: Progress) -> ProbeRun:
    run, texts = ProbeRun(), list(map(joined, groups))
    done, total = 0, sum(len(text.encode()) for text in texts)
    for group, text in zip(groups, texts, strict=True):
        if len(run.differing) >= _MOST_DIFFERING:
            run.is_complete = False
            break
        run.tried += len(group)
        ids = ours(text)
        run.rows.append(ids or [])
        differs = ids != theirs(text)
        if differs or ids is None:
            singly = [each for each in group if ours(each) != theirs(each)]
            run.differing += singly or ([text] if differs else [])
        progress(PROBING, done := done + len(text.encode()), total)
    return run


def check_probes(a: Tokenizer, b: Tokenizer, progress: Progress) -> tuple[PartCheck, list[IdList]]:
    """Also gives `a`'s ids of the probes."""
    ours, theirs = encoder_of(a), encoder_of(b)
    progress(PROBING, 0, 0)
    groups = probe_groups(a, b)
    run = run_probes(groups, ours, theirs, progress)
    if not run.differing:
        contests = run_probes([[text] for text in rival_probes(a, b)], ours, theirs, progress)
        run = ProbeRun(run.tried + contests.tried, contests.differing, run.rows, contests.is_complete)
    if not run.differing and (scores := changed_scores(a, b)):
        # Sums of scores decide, so a longer text than any probe may tip over.
        summary = f"No probe differs, but the scores of {counted(len(scores), 'piece')} do, so other texts may."
        examples = [
            PartExample(f"The score of {quoted_token(show_bytes(piece))}", f"{one:.6g}", f"{other:.6g}")
            for piece, (one, other) in list(scores.items())[:FINDINGS_KEPT]
        ]
        return PartCheck.of("probes", summary, run.tried, len(scores), examples), run.rows
    return probes_checked(run, a, b, ours, theirs), run.rows


def probes_checked(run: ProbeRun, a: Tokenizer, b: Tokenizer, ours: Encode, theirs: Encode) -> PartCheck:
    """The checklist's line. Their ids are read in `b`'s vocabulary."""
    examples = []
    for text in run.differing[: 2 * FINDINGS_KEPT]:
        smallest, _ = shrink(text, 0, lambda shorter: ours(shorter) != theirs(shorter), _SHRINK_SECONDS)
        examples.append(ids_finding(smallest, a, ours(smallest), b, theirs(smallest)))
    tried = f"{counted(run.tried, 'text')} built from the vocabulary"
    if not run.is_complete:
        summary = f"The ids differ on {len(run.differing):,} of the first {tried}. The rest were not tried."
    elif run.differing:
        summary = f"The ids differ on {len(run.differing):,} of {tried}."
    else:
        ordinary = a.vocabulary.ordinary_ids.tolist()
        used = len(set(chain.from_iterable(run.rows)).intersection(ordinary))
        summary = f"The same ids on {tried}, which gave {used:,} of its {counted(len(ordinary), 'ordinary token')}."
    return PartCheck.of("probes", summary, run.tried, len(run.differing), examples)


def ids_finding(
    text: str, a: Tokenizer, ours: IdList | None, b: Tokenizer, theirs: IdList | None, *, parse_special: bool = False
) -> PartExample:
    start = max(first_difference(ours or [], theirs or []) - 2, 0)
    return PartExample(quoted(text), listed(a, ours, start), listed(b, theirs, start), text, parse_special)


def listed(tokenizer: Tokenizer, ids: Sequence[int] | None, start: int = 0) -> str:
    """A few tokens, each with its id: `'Hello' 15496, ' world' 995`."""
    if not ids:
        return "refuses it" if ids is None else "nothing"
    vocabulary, end = tokenizer.vocabulary, start + _TOKENS_SHOWN
    shown = ", ".join(
        f"{quoted_token(show_bytes(vocabulary.token_bytes[i]), 40) if i in vocabulary else 'no token'} {i}"
        for i in ids[start:end]
    )
    return ("… " if start else "") + shown + (" …" if len(ids) > end else "")
