"""Which tokenizer suits a corpus."""

import streamlit as st

from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.comparison import compare
from tokenloupe.ui.compare import behind, pictures, settings, views
from tokenloupe.ui.inputs import corpus, tokenizers
from tokenloupe.ui.parts import messages, page

heading = page.heading("Compare", "Which tokenizer suits these documents, and what each one loses or changes.")
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    st.stop()

answer = st.container()
toolbar = page.toolbar()
if not (documents := corpus.choose(default="languages", row=toolbar)):
    st.stop()
with toolbar:
    grouping = settings.grouping(documents)
loaded = tuple(each.tokenizer for each in chosen)
with st.spinner("Comparing…"):
    computed = grouping.corpus.compute_with_report(
        "comparison",
        (loaded, grouping.by, grouping.columns),
        lambda stream: compare(stream, loaded, by=grouping.by, columns=grouping.columns),
    )
if not computed:
    st.stop()
comparison, read = computed
with toolbar:
    tables = settings.tables_of(comparison, documents)

with answer:
    views.verdict(tables)
with st.container():
    for warning in tables.warnings:
        messages.warning(warning)
pictures.overview(tables, chosen)
views.totals(tables, chosen)

shown = {
    "By group": pictures.heat_map,
    "Words and documents": behind.explorer,
    "Changed text": views.changes,
    "Context and cost": views.decisions,
    "All the text": views.scores,
    "Where they differ most": views.contested,
    "Frequent and unused tokens": views.tokens_in_use,
}
for tab, show in zip(page.kept_tabs(list(shown), "compare-tab"), shown.values(), strict=True):
    if tab.open:
        with tab:
            show(tables, chosen)

colours, metric = [each.colour for each in chosen], pictures.chosen_metric()
with heading, st.popover("Download"):
    page.menu_download("HTML report", "comparison.html", lambda: report.as_html(tables, read, colours, metric))
    page.menu_download("CSV", "comparison.csv", lambda: report.as_csv(tables.named("groups")))
messages.command_line(["compare", *tokenizers.arguments(), *settings.arguments(tables, grouping), *documents.arguments])
