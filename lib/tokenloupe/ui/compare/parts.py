"""What the views of the Compare page share."""

from collections.abc import Callable, Sequence

import streamlit as st

from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.charts import Chart
from tokenloupe.analysis.corpora.costly_documents import CostlyDocument
from tokenloupe.analysis.corpora.tables import Table
from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.parts import messages, page, streamlit_internals
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short


def draw_table(table: Table, chosen: Sequence[Chosen] = (), *, texts: bool = False) -> None:
    """`chosen` are the tokenizers whose colours underline the columns."""
    rows = [[name._replace(value=short(name.value)), *cells] for name, *cells in table.rows]
    table = table._replace(headers=list(map(short, table.headers)), rows=rows)
    html = report.table_html(table, [each.colour for each in chosen], texts=texts)
    st.html(
        f'<style>{report.TABLE_STYLE}</style><div style="font-size: 14px; container-type: inline-size">{html}</div>'
    )


def draw_title(title: str, about: str) -> None:
    st.html(f'<b>{messages.escaped(short(title))}</b><div class="loupe-note">{messages.escaped(about)}</div>')


def draw_chart(chart: Chart, *, key: str, on_click: Callable[[], None] | None = None, titled: bool = True) -> None:
    """With a button that saves it as a picture."""
    streamlit_internals.set_plotly_theme()
    saving = {"filename": chart.title, "scale": 1 if chart.figure["layout"]["height"] > 4000 else 2}
    config = {"displaylogo": False, "displayModeBar": True, "modeBarButtons": [["toImage"]]}
    with st.container(gap="xxsmall"):
        draw_title(chart.title if titled else "", chart.about)
        st.plotly_chart(
            chart.figure,
            key=key,
            config=config | {"toImageButtonOptions": saving},
            on_select=on_click or "ignore",
            selection_mode="points",
        )


def open_on_splits(text: str, name: str, note: str = "") -> None:
    # As a file, it stays out of the URL.
    shared_text.draft().replace(text, file_name=name, note=f"From Compare{note}.")
    page.switch_to("splits")


def open_document(found: CostlyDocument, name: str) -> None:
    kept = len(found.document.text)
    open_on_splits(found.document.text, name, f", its first {kept:,} characters" if kept < found.characters else "")
