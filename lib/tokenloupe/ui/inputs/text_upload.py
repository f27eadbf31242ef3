"""Any file that the reader knows, as one text."""

import re

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import utf8_size
from tokenloupe.documents.fields import UnclearTextFieldError
from tokenloupe.documents.formats.names import named_format
from tokenloupe.documents.inputs import InputFile, bytes_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.ui.parts.page_wording import without_advice

MOST_BYTES = 5_000_000  # of a text in the editor

# The reader's advice names options, and this upload has none.
_ADVICE = re.compile(r"(?<=\. )(?:If it is text after all|Name it with|Repair it, or name|--skip-bad|--input-format).*")


def as_one_text(data: bytes, name: str) -> tuple[str, str]:
    """The text, and a note on how it was read."""
    try:
        text, note = _read(bytes_inputs(data, name), name)
    except InputError as error:
        advice = "Upload it as UTF-8 text, or use the Chunks page, which has reading options."
        raise InputError(without_advice(_ADVICE.sub(advice, str(error)))) from None
    return text, without_advice(note)


def _read(files: list[InputFile], name: str) -> tuple[str, str]:
    try:
        return _joined(files, ReadOptions())
    except InputError as error:
        if named_format(name) in ("json", "jsonl", "csv", "tsv"):
            remark = "Shown as saved, because it does not read as records with one clear text field."
            return _joined(files, ReadOptions(format="text"), remark)
        if isinstance(error, UnclearTextFieldError) and error.candidates:
            field = error.candidates[0]
            return _joined(files, ReadOptions(text_field=field), f"Took the field {quoted(field)}, the longest.")
        raise


def _joined(files: list[InputFile], options: ReadOptions, remark: str = "") -> tuple[str, str]:
    report, size, which = ReadReport(), 0, "all"
    texts: list[str] = []
    for document in read_inputs(files, options, report):
        if size > MOST_BYTES:
            which = "the first"
            break
        texts.append(document.text)
        size += utf8_size(document.text) + 2
    notes = [remark, *report.notes]
    if len(texts) > 1:
        notes.append(f"Joined {which} {counted(len(texts), 'document')}, with a blank line between them.")
    elif which != "all":
        notes.append("This is only the first document.")
    return "\n\n".join(texts), " ".join(filter(None, notes))
