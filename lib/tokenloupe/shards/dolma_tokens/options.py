"""What dolma's settings come to in ours."""

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.dolma_tokens.settings import DolmaSettings
from tokenloupe.shards.export.options import ExportOptions


def spec_and_destination(settings: DolmaSettings) -> tuple[str, str]:
    spec = settings.tokenizer.name_or_path or settings.tokenizer_name_or_path
    if not spec or not settings.destination:
        missing = "destination" if spec else "tokenizer.name_or_path"
        raise InputError(f"--{missing} is required. Give it as a flag, or in a file: tokenloupe -c FILE tokens")
    return spec, settings.destination


def read_options(settings: DolmaSettings) -> ReadOptions:
    fields = settings.fields
    return ReadOptions(
        text_field=fields.text_field_name,
        id_field=fields.id_field_name,
        skip_bad=settings.skip_bad,
        format="jsonl",  # whatever the files are called
    )


def export_options(settings: DolmaSettings, tokenizer: Tokenizer) -> ExportOptions:
    given = settings.tokenizer
    bos_id, eos_id = given.bos_token_id, given.eos_token_id
    if eos_id is None and not given.name_or_path:  # the deprecated spelling implies the last id
        eos_id = tokenizer.vocabulary.highest_id
    if bos_id is None and eos_id is None:
        hint = "" if tokenizer.eos_id is None else f" The EOS of {tokenizer.name} is {tokenizer.eos_id}."
        raise InputError(f"Give --tokenizer.eos_token_id or --tokenizer.bos_token_id, to mark the documents.{hint}")
    if settings.batch_size < 1:
        raise InputError(f"--batch_size is {settings.batch_size}; it must be at least 1.")
    options = {
        "max_size": settings.max_size,
        "oversize": settings.oversize,
        "files_per_process": 1 if settings.files_per_process is None else settings.files_per_process,
        "records_apart": True,
        "dtype": settings.dtype,
        "bos_id": bos_id,
        "eos_id": eos_id,
        "add_eos": eos_id is not None,
        "parse_special": not given.encode_special_tokens,
        "shuffle": True,
        "seed": settings.seed,
        "shuffle_window": settings.batch_size,
        "strip": True,
        "no_doubles": True,
        "by_paragraph": given.segment_before_tokenization,
        "ring_size": settings.ring_size,
        "ring_by_size": settings.sample_ring_prop,
    }
    try:
        return msgspec.convert(options, ExportOptions)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad setting: {error}") from None
