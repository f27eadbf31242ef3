"""One fine-tuning example, opened from the list of those at risk."""

import json

import numpy as np
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.documents.example_shapes import EXAMPLE
from tokenloupe.shards.columns import LOSS_MASK
from tokenloupe.shards.export.at_risk import OVER, Finding
from tokenloupe.shards.export.corpus_profile import CorpusProfile
from tokenloupe.shards.export.examples import ExampleEncoder, Refused
from tokenloupe.shards.export.full_survey import with_content
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.ui.export import preview
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.viewer import id_view

_MOST_CHARACTERS = 20_000


def about(finding: Finding) -> str:
    if finding.tokens is None:
        return finding.detail
    return f"{counted(finding.tokens, 'token')}, {finding.trained_tokens:,} trained on. {finding.detail}".strip()


def show(finding: Finding, sample: CorpusProfile, each: Chosen, options: ExportOptions) -> None:
    """The whole of it, also what lies past the limit. One that has no tokens is shown as its record."""
    if finding.risks:
        messages.warning(f"{', '.join(finding.risks).capitalize()}: {about(finding)}")
    if not finding.document:
        return
    try:
        with st.spinner("Reading it…"):
            document = with_content(finding.document, sample)
            [whole] = ExampleEncoder(each.tokenizer, options).encode([document])
    except InputError as error:
        messages.error(str(error))
        return
    if isinstance(whole, Refused):
        record = json.dumps(document.fields[EXAMPLE], ensure_ascii=False, indent=1, default=str)
        st.code(record[:_MOST_CHARACTERS], language="json", wrap_lines=True, height=400)
        return
    stretches, limit, size = preview.pair_stretches(whole), options.sequence_length, len(whole.ids)
    trained = np.array(whole.columns[LOSS_MASK], bool)
    if limit and size > limit and not options.pairs:
        stretches = [id_view.Stretch(limit, size, "over the limit", f"Past the first {counted(limit, 'token')}")]
        trained[limit:] &= options.cut != "trim"
    elif OVER in finding.risks:
        messages.note("This is the whole pair, with its mask before any cut.")
    id_view.show(each.tokenizer, whole.ids, stretches, key="export-example", height=460, trained=trained)
