"""Before a run: the lengths of fine-tuning examples against the limit, and those that are at risk."""

from collections.abc import Hashable
from dataclasses import replace

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export import at_risk
from tokenloupe.shards.export.at_risk import Finding
from tokenloupe.shards.export.chat_options import with_template_text
from tokenloupe.shards.export.corpus_profile import CorpusProfile
from tokenloupe.shards.export.estimate import Estimate
from tokenloupe.shards.export.full_survey import full_survey
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.survey import Survey, survey
from tokenloupe.ui.export import example, lengths, preview
from tokenloupe.ui.export.settings import ExportForm
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import bins, facts, messages, page
from tokenloupe.ui.parts.page_wording import for_page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.streamlit_internals import Container

_PAGE_ROWS, _MOST_WARNINGS = 4, 5
_IN_FULL = "export_surveyed_in_full"  # the data and options for which that was asked


def expect(documents: Corpus, each: Chosen, settings: ExportForm, below: Container) -> Estimate | None:
    """Draws the figures, and `below` them the rest. None, or an InputError, if the export would stop."""
    # Bad records belong in the list, so the sample goes on past them.
    lenient = replace(documents, options=msgspec.structs.replace(documents.options, skip_bad=True))
    if not (sample := preview.sample_of(lenient)):
        return None
    options = with_template_text(settings.options)
    key = (lenient.key, each, options)
    found, surveyed = _survey(lenient, sample, each, options, key)
    options = msgspec.structs.replace(options, pairs=found.pairs)
    findings = at_risk.at_risk(found, surveyed)
    counts = at_risk.risk_counts(findings, surveyed)
    reason = at_risk.why_it_would_stop(counts, options, skip_bad=documents.options.skip_bad)
    with below, st.container(gap="xsmall"):
        left, right = st.columns([8, 9], gap="medium")
        places = right.container(), left if reason else right  # with no preview, the lengths take its place
        if opened := _list_and_lengths(documents, found, findings, counts, each, options.sequence_length, key, places):
            bins.dialog(_place(documents, opened), lambda: example.show(opened, sample, each, options))
        _remarks(documents, surveyed, found)
    if reason:
        raise InputError(reason)
    expected = preview.expect(lenient, sample, each, settings)
    with left:
        preview.first_sequences(expected, each, settings)
    return expected


def _survey(
    documents: Corpus, sample: CorpusProfile, each: Chosen, options: ExportOptions, key: Hashable
) -> tuple[Survey, CorpusProfile]:
    """With the sample, whose report is then that of the reading behind the survey."""
    if st.session_state.get(_IN_FULL) != key:
        with st.spinner("Finding the trained tokens…"):
            return page.remembered("export_survey", key, lambda: survey(each.tokenizer, sample, options)), sample

    def in_full() -> tuple[Survey, CorpusProfile]:
        report, bar = ReadReport(), st.empty()
        try:
            found = full_survey(each.tokenizer, sample, options, documents.watched(report, bar.progress))
        finally:
            bar.empty()
        return found._replace(refused=[*report.skipped_places, *found.refused]), replace(sample, report=report)

    return page.remembered("export_full_survey", key, in_full)


def _remarks(documents: Corpus, sample: CorpusProfile, found: Survey) -> None:
    for note in sample.report.notes:
        messages.note(note)
    lines = [
        f"In {counted(len(some), 'example')}, first at {_place(documents, some[0])}: {warning}"
        for warning, some in at_risk.other_warnings(found).items()
    ]
    if more := lines[_MOST_WARNINGS:]:
        lines[_MOST_WARNINGS:] = [f"And {counted(len(more), 'other warning')}."]
    if lines:
        messages.warning("\n".join(lines))


def _list_and_lengths(
    documents: Corpus,
    found: Survey,
    findings: list[Finding],
    counts: dict[str, int],
    each: Chosen,
    limit: int | None,
    key: Hashable,
    places: tuple[Container, Container],
) -> Finding | None:
    """Gives the example to open."""
    looked_at = counted(len(found.examples) + counts[at_risk.MALFORMED], "record")
    scope = f"all {looked_at}" if found.whole else f"a sample of {looked_at}"
    for_list, for_lengths = places
    page.remembered("export_listed_bin", key, bins.close)  # other data or options have other bins
    with for_lengths:
        clicked = lengths.show([x.tokens for x in found.examples], limit, each, scope)
    with for_list, st.container(gap="xxsmall"):
        if clicked:
            shown = [at_risk.finding_of(x) for x in found.examples if clicked.least <= x.tokens <= clicked.most]
            shown.sort(key=lambda finding: -(finding.tokens or 0))
            st.html(f"<b>{counted(len(shown), 'example')} of {clicked.span}</b>")
            st.button("Back to those at risk", icon=":material/arrow_back:", type="tertiary", on_click=bins.close)
        else:
            shown = findings
            st.html(f"<b>{'At' if findings else 'None at'} risk, among {scope}</b>")
            messages.note(" · ".join(f"{count:,} {risk}" for risk, count in counts.items()))
        if unnamed := counts[at_risk.MALFORMED] - sum(at_risk.MALFORMED in x.risks for x in findings):
            messages.note(f"The list leaves out {unnamed:,} of the malformed records.")
        if not found.whole:
            with page.toolbar(vertical_alignment="center"):
                messages.note("Only this sample was looked at.")
                if st.session_state.get(_IN_FULL) != key:
                    st.button("Look at every record", on_click=lambda: st.session_state.update({_IN_FULL: key}))
        return _rows(documents, shown, "examples.csv" if clicked else "at-risk.csv")


def _rows(documents: Corpus, findings: list[Finding], file_name: str) -> Finding | None:
    """A page of them, and the one to open."""
    if not findings:
        return None
    rows, opened = st.container(gap="xxsmall"), None
    with page.toolbar(vertical_alignment="center", horizontal_alignment="distribute"):
        page.download("Download the list", file_name, lambda: at_risk.findings_csv(findings), type="tertiary")
        pages = -(-len(findings) // _PAGE_ROWS)
        start = (st.pagination(pages) - 1) * _PAGE_ROWS if pages > 1 else 0
    for number, finding in enumerate(findings[start : start + _PAGE_ROWS], start):
        place, aside = _place(documents, finding), for_page(example.about(finding))
        with rows:
            if facts.record(place, ", ".join(finding.risks), aside, "Open", f"open-example-{number}"):
                opened = finding
    return opened


def _place(documents: Corpus, record: Finding | Document) -> str:
    return f"{documents.label(record.source)}, {record.unit} {record.line:,}" if record.line else "A record"
