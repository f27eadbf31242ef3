"""What an export of fine-tuning examples settles before any work: its template's text, and whether it holds pairs."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from tokenloupe.conversations.examples import example_in
from tokenloupe.conversations.run import read_template
from tokenloupe.conversations.sandbox import variables_read
from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export.options import ExportOptions


def reading_for(reading: ReadOptions, options: ExportOptions) -> ReadOptions:
    return replace(reading, chat=True) if options.chat else reading


def with_template_text(options: ExportOptions) -> ExportOptions:
    """The text takes the place of the file's name. So it reaches every worker, and a changed one is another export."""
    if not options.chat or options.template is None:
        return options
    text = read_template(options.template) or ""
    if not is_template_text(text):
        raise InputError(f"--template {options.template!r} is no chat template: it has neither {{{{ nor {{%.")
    variables_read(text)  # a template that does not compile is no record's fault
    return replace(options, template=text)


def is_template_text(text: str) -> bool:
    return "{{" in text or "{%" in text


def with_pairs_found(options: ExportOptions, files: Sequence[InputFile], reading: ReadOptions) -> ExportOptions:
    """The first sound example decides, since a file has the columns of one kind only. A pipe is left unread."""
    if options.chat:
        for document in read_inputs([file for file in files if file.fingerprint], reading, ReadReport()):
            with suppress(InputError):  # the export itself reports it
                return replace(options, pairs=example_in(document).rejected is not None)
    return options
