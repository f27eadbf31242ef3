"""Which tokenizer suits a corpus."""

import streamlit as st

from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.comparison import compare
from tokenloupe.ui.compare import settings, views
from tokenloupe.ui.inputs import corpus, tokenizers
from tokenloupe.ui.parts import messages, page

heading = page.heading("Compare", "Which tokenizer suits these documents, and what each one loses.")
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    st.stop()

answer = st.container()
toolbar = page.toolbar()
if not (documents := corpus.choose(default="languages", row=toolbar)):
    st.stop()
with toolbar:
    documents, by = settings.grouped(documents)
loaded = tuple(each.tokenizer for each in chosen)
if not (comparison := documents.compute("comparison", loaded, lambda stream: compare(stream, loaded, by=by))):
    st.stop()
with toolbar:
    tables = settings.tables_of(comparison, documents)

with answer:
    views.answer(tables, chosen)
with heading, st.popover("Download"):
    page.menu_download("HTML report", "comparison.html", lambda: report.as_html(tables))
    page.menu_download("CSV", "comparison.csv", lambda: report.as_csv(tables.rows))
if tables.caveat:
    messages.warning(tables.caveat)

shown = {"By group": views.by_group} if tables.group_metrics else {}
shown |= {
    "All the text": views.scores,
    "Where they differ most": views.contested,
    "Frequent and unused tokens": views.tokens_in_use,
}
for tab, show in zip(page.kept_tabs(list(shown), "compare-tab"), shown.values(), strict=True):
    if tab.open:
        with tab:
            show(tables, chosen)
messages.command_line(["compare", *tokenizers.arguments(), *settings.arguments(tables, by), *documents.arguments])
