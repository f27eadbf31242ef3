"""A survey's findings as a list: the examples that may teach the wrong thing, each with its place and its reasons."""

import re
from collections import Counter
from typing import NamedTuple

from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.shards.export.corpus_profile import CorpusProfile
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.survey import Survey, SurveyedExample

OVER, UNTRAINED, UNENDED = "over the limit", "nothing to train on", "end of turn lost"
SPECIAL_TEXT, MALFORMED = "special-token text", "malformed"
RISKS = (OVER, UNTRAINED, UNENDED, SPECIAL_TEXT, MALFORMED)
_PLACED = re.compile(r"(.*?), (line|row|sheet .*?, row) ([\d,]+): (.*)", re.DOTALL)


class Finding(NamedTuple):
    """One example, with whatever threatens it."""

    source: str
    line: int | None
    risks: tuple[str, ...]
    detail: str = ""
    tokens: int | None = None  # before any cut; None if it is malformed, or the template refuses it
    trained_tokens: int | None = None
    document: Document | None = None  # None if the record could not be read
    unit: str = "line"  # what `line` counts


def finding_of(example: SurveyedExample) -> Finding:
    """A sound example has no risks."""
    special = " ".join(example.special_text)
    found = {OVER: example.cut, UNTRAINED: example.untrained, UNENDED: example.unended, SPECIAL_TEXT: bool(special)}
    risks, document = tuple(risk for risk in found if found[risk]), example.document
    return Finding(
        document.source, document.line, risks, special, example.tokens, example.trained_tokens, document, document.unit
    )


def at_risk(survey: Survey, sample: CorpusProfile) -> list[Finding]:
    """In the order of the files. Of the records that the reader skipped, it names only the first few."""
    places = Counter((each.source, each.line) for each in sample.examples)  # JSON can have many records on one line
    documents = {(each.source, each.line): each for each in sample.examples if places[each.source, each.line] == 1}
    found = [each for each in map(finding_of, survey.examples) if each.risks]
    for message in survey.refused:
        if placed := _PLACED.fullmatch(message):
            place = placed[1], int(placed[3].replace(",", ""))
            found.append(Finding(*place, (MALFORMED,), placed[4], document=documents.get(place), unit=placed[2]))
        else:
            found.append(Finding("", None, (MALFORMED,), message))
    order = {file.name: number for number, file in enumerate(sample.files)}
    return sorted(found, key=lambda each: (order.get(each.source, len(order)), each.source, each.line or 0))


def risk_counts(findings: list[Finding], sample: CorpusProfile) -> dict[str, int]:
    """For each of RISKS. It also counts the skipped records that the reader did not name."""
    counts = Counter(risk for each in findings for risk in each.risks)
    counts[MALFORMED] += sample.report.skipped - len(sample.report.skipped_places)
    return {risk: counts[risk] for risk in RISKS}


def why_it_would_stop(counts: dict[str, int], options: ExportOptions, *, skip_bad: bool) -> str:
    """Empty if nothing in the list stops the export, or if a cap may end it before that record."""
    if options.max_documents or options.max_tokens:
        return ""
    if counts[MALFORMED] and not skip_bad:
        found = counted(counts[MALFORMED], "malformed record")
        return f"The export would stop, with {found}. Mend the data, or use --skip-bad."
    may_cut = options.cut == "trim" or options.overlap or options.pack == "concatenate"
    if counts[OVER] and options.oversize == "error" and not may_cut:
        return (
            f"The export would stop, with {counted(counts[OVER], 'example')} over the limit. "
            "Raise --sequence-length, or choose what happens to a longer example."
        )
    return ""


def other_warnings(survey: Survey) -> dict[str, list[Document]]:
    """Those that make no finding, each with the examples that it is about."""
    found: dict[str, list[Document]] = {}
    for example in survey.examples:
        for warning in example.warnings:
            if warning not in example.special_text:
                found.setdefault(warning, []).append(example.document)
    return found


def findings_csv(findings: list[Finding]) -> bytes:
    rows = ([x.source, x.line, "; ".join(x.risks), x.tokens, x.trained_tokens, x.detail] for x in findings)
    return safe_csv(["file", "line", "risks", "tokens", "trained_tokens", "detail"], rows)
