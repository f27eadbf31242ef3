"""`tokenloupe tokens`"""

from typing import Annotated

from typer import Context, Option

from tokenloupe.cli.export import Scheduler, export_and_report
from tokenloupe.cli.options import Json
from tokenloupe.core.errors import InputError

Config = Annotated[str | None, Option("-c", "--config", metavar="FILE", help="For `tokens`: a dolma config file.")]
# dolma's flags pass through to the library's parser.
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}


def run(context: Context, config: Config = None, scheduler: Scheduler = None, as_json: Json = False) -> None:
    """Run a `dolma tokens` command line or config file.

    \b
    Required:
      --documents PATH...  --destination DIR  --tokenizer.name_or_path SPEC
      --tokenizer.eos_token_id N, or --tokenizer.bos_token_id N, or both
    \b
    Optional, with their defaults:
      --processes 1  --files_per_process 1  --max_size 1073741824 (bytes)
      --dtype uint16  --seed 3920  --batch_size 10000  --ring_size 8
      --fields.text_field_name text  --fields.id_field_name id
      --tokenizer.encode_special_tokens  --tokenizer.segment_before_tokenization
      --sample_ring_prop  --dryrun
    \b
    Not in dolma:
      --skip-bad  --oversize error|split|skip
    \b
    Taken, with no effect:
      --tokenizer.pad_token_id  --tokenizer.refresh  --tokenizer.fast
      --fields.*_type  --work_dir.*  --debug
    """
    from tokenloupe.cli.output import harmless, load_all, print_json
    from tokenloupe.documents.inputs import find_inputs
    from tokenloupe.shards.dolma_tokens.options import export_options, read_options, spec_and_destination
    from tokenloupe.shards.dolma_tokens.settings import as_yaml, read_settings

    settings = read_settings(context.args, config or context.find_root().params["config"])
    if not (files := find_inputs(settings.documents)):
        raise InputError("--documents is required. Give it as a flag, or in a file: tokenloupe -c FILE tokens")
    if settings.dryrun:
        print_json(settings) if as_json else print(harmless(as_yaml(settings)), end="")
        return
    spec, out = spec_and_destination(settings)
    [tokenizer] = load_all([spec])
    options = export_options(settings, tokenizer)
    export_and_report(tokenizer, files, out, read_options(settings), options, settings.processes, scheduler, as_json)
