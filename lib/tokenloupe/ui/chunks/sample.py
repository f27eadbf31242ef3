"""The part of a corpus that the page keeps in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import streamlit as st

from tokenloupe.chunking.waste import Groups, Lengths
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.export.layout import resolve
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.plan import group_files
from tokenloupe.shards.export.sequences import sequences
from tokenloupe.shards.manifest import Skipped
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import messages, page, sources
from tokenloupe.ui.parts.palette import Chosen

MOST_BYTES = 10_000_000
MOST_DOCUMENTS = 20_000
_MOST_LISTED = 1_000
_BATCH_BYTES = 500_000


@dataclass
class HeldDocuments:
    """The first documents of a corpus, as many as the page keeps in memory."""

    documents: list[Document] = field(default_factory=list)
    size: int = 0
    caveat: str = ""  # empty when this is the whole corpus
    losses: dict[tuple[Chosen, ExportOptions], Losses] = field(default_factory=dict)  # found with the lengths
    _lengths: dict[tuple[Chosen, ExportOptions], Lengths] = field(default_factory=dict)

    @classmethod
    def take(cls, documents: Iterator[Document]) -> "HeldDocuments":
        """Reads until the limit. `caveat` says what was left out."""
        sample = cls()
        for document in documents:
            size = utf8_size(document.text)
            if not sample.documents and size > MOST_BYTES:
                start = document.text[:MOST_BYTES].encode()[:MOST_BYTES].decode(errors="ignore")
                caveat = f"the first {MOST_BYTES / 1e6:g} MB of the first document"
                return cls([replace(document, text=start)], utf8_size(start), caveat)
            if sample.size + size > MOST_BYTES or len(sample.documents) == MOST_DOCUMENTS:
                sample.caveat = f"the first {counted(len(sample.documents), 'document')} ({sample.size / 1e6:.1f} MB)"
                break
            sample.documents.append(document)
            sample.size += size
        return sample

    def lengths(self, each: Chosen, options: ExportOptions) -> Lengths:
        """Each document's tokens, by the export's own code: an empty one has none, and an EOS is never doubled."""
        if (each, options) not in self._lengths:
            layout, bar = resolve(options, each.tokenizer), st.empty()
            encoder = BulkEncoder(each.tokenizer, parse_special=options.parse_special)
            counts, done = np.zeros(len(self.documents), np.int64), 0
            losses = self.losses[each, options] = Losses()
            for batch in batched(self.documents, _BATCH_BYTES):
                if self.size > _BATCH_BYTES:
                    bar.progress(done / len(self.documents), f"Counting with {messages.literal(each.spec)}")
                for sequence in sequences(batch, encoder, options, layout, Skipped(), done, losses):
                    counts[sequence.number] = len(sequence.ids)
                done += len(batch)
            bar.empty()
            self._lengths[each, options] = counts
        return self._lengths[each, options]

    def groups(self, corpus: Corpus) -> Groups:
        """The documents that an export packs together, which are those of one set of shards."""
        sets = group_files(corpus.files, corpus.options, ExportOptions())
        set_of = {file.name: number for number, files in enumerate(sets) for file in files}
        # An export's stored copy of Python objects gives documents that name a source of their own.
        places = np.array([set_of.get(document.source, 0) for document in self.documents])
        return [np.flatnonzero(places == number) for number in np.unique(places)]

    def name(self, number: int, corpus: Corpus) -> str:
        """What to call a document in a list."""
        document = self.documents[number]
        name = corpus.label(document.source)
        if document.id != f"{document.source}:{document.line}":
            return f"{document.id[:60]} · {name}"
        return name if document.line == 1 else sources.place(name, document.line, corpus.options.format)

    def pick(self, corpus: Corpus) -> Document:
        """Draws the choice of a document, and gives the chosen one."""
        count = len(self.documents)
        scope = (count, [corpus.label(file.name) for file in corpus.files], corpus.options.arguments())
        if count == 1:
            return self.documents[0]
        if count > _MOST_LISTED:
            kept = page.kept("chunk-document", 180, holds=page.between(1, count), scope=scope)
            number: int = st.number_input(f"Document, 1 to {count:,}", 1, count, **kept)
            return self.documents[number - 1]
        names = [f"{number + 1}. {self.name(number, corpus)}" for number in range(count)]
        kept = page.kept("chunk-document", 200, holds=page.between(0, count - 1), scope=scope)
        return self.documents[st.selectbox("Show", range(count), format_func=names.__getitem__, **kept)]
