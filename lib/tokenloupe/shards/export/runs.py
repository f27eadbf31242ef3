"""Documents in runs, for shuffling and for encoding."""

from collections.abc import Iterable, Iterator

from tokenloupe.documents.document import Document


def runs(documents: Iterable[Document], characters: int, count: int) -> Iterator[list[Document]]:
    """Lists that end once they hold this many characters or documents.

    Unlike `batched`, it never encodes a text to measure it. Where it cuts decides the order of a shuffle.
    """
    run, size = [], 0
    for document in documents:
        run.append(document)
        size += len(document.text)
        if size >= characters or len(run) >= count:
            yield run
            run, size = [], 0
    if run:
        yield run
