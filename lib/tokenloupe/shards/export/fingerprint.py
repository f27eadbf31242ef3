"""Options as they count in the name of an export's work, so that a new option never stops an old export resuming."""

from typing import Any

import msgspec

from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export.options import CHAT_FIELDS, MIX_FIELDS, ExportOptions

# The first release hashed all its fields, in this order. Never change these lists.
_FIRST_READING = """
    text_field id_field per separator encoding skip_bad format keep_fields conversations
""".split()  # noqa: SIM905
_FIRST_EXPORT = """
    format max_size oversize files_per_process dtype add_bos add_eos bos_id eos_id parse_special add_special shuffle
    seed shuffle_window validation max_documents max_tokens sequence_length cut overlap pack pad_id strip no_doubles
    by_paragraph ring_size ring_by_size
""".split()  # noqa: SIM905


def recorded_fields(options: ReadOptions | ExportOptions) -> dict[str, Any]:
    """For the manifest. That of plain text says nothing of fine-tuning."""
    values: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(options))
    values = {name: value for name, value in values.items() if value or name not in MIX_FIELDS}
    values.pop("keep_blank", None)  # only `agree` sets it
    values.pop("records_apart", None)
    return {name: value for name, value in values.items() if options.chat or name not in CHAT_FIELDS}


def deciding_fields(options: ReadOptions | ExportOptions) -> dict[str, object]:
    """The first release's fields, then by name any later ones that are not at their default.

    So a new option's default must give the bytes that there were before it.
    """
    values, defaults = msgspec.structs.asdict(options), type(options)()
    values.pop("records_apart", None)  # it decides only the groups, whose files are in the name already
    first = _FIRST_READING if isinstance(options, ReadOptions) else _FIRST_EXPORT
    later = sorted(name for name in values.keys() - first if values[name] != getattr(defaults, name))
    return {name: values[name] for name in (*first, *later)}
