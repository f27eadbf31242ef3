"""Empty and whitespace-only texts. Other commands pass over them, but here they are cases like any other."""

from collections.abc import Iterable, Iterator

from tokenloupe.analysis.agreement.sides import ListedSide, id_rows
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import BLANK, Blank, Document


def _blank(document: Document) -> Blank | None:
    """Why the reader would have passed over it, if it would have."""
    return document.fields.get(BLANK)


def cases(documents: Iterable[Document], warnings: list[str], *, strict: bool) -> Iterator[Document]:
    """For a side that takes any text. Only a strict check counts the blank ones, as the first release did not."""
    left_out = 0
    for document in documents:
        if not (blank := _blank(document)) or (strict and blank == "case"):
            yield document
        elif blank == "case":
            left_out += 1
    if left_out:
        warnings.append(f"Passed over {counted(left_out, 'blank text')} between the documents. --strict checks them.")


def paired(
    documents: list[Document], listing: str, name: str, warnings: list[str], *, strict: bool, add_special: bool
) -> tuple[list[Document], ListedSide]:
    """The documents that the listing has a list for: all of them, if it has enough."""
    rows = id_rows(listing)
    filled = max((number for number, row in enumerate(rows, 1) if row.strip()), default=0)
    inner = [each for each in documents if _blank(each) != "end"]
    worded = [each for each in documents if not _blank(each)]
    for fewest in (len(rows), filled):  # an editor may have left empty lines at the end
        for chosen in (documents, inner):
            if fewest <= len(chosen) <= len(rows):
                return chosen, ListedSide(listing, name, len(chosen))
    if len(inner) == len(rows) + 1 and listing.endswith("\n") and not (inner[-1].text or add_special or len(rows) == 1):
        return inner, ListedSide(listing + "\n", name, len(inner))  # its last line is empty, and has no line end
    if blanks := len(inner) - len(worded):
        if strict or not (len(worded) == 1 or filled <= len(worded) <= len(rows)):
            raise InputError(
                f"{name} has {counted(len(rows), 'list')} of ids for {counted(len(inner), 'document')}, "
                f"{blanks:,} of them blank. Give a line for each, and an empty line where there are no ids."
            )
        warnings.append(
            f"{name} has ids only for the texts that are not blank, so {counted(blanks, 'blank text')} went unchecked."
        )
    return worded, ListedSide(listing, name, len(worded))
