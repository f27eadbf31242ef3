"""`tokenloupe tokens`"""

from typing import Annotated

from typer import Context, Option

from tokenloupe.cli.export import print_manifest, resumable
from tokenloupe.cli.flags import flag_of
from tokenloupe.cli.parameters import Json
from tokenloupe.shards.export.options import WorkerOptions

Config = Annotated[str | None, Option("-c", "--config", metavar="FILE", help="For `tokens`: a dolma config file.")]
Scheduler = Annotated[str | None, flag_of(WorkerOptions, "scheduler")]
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
    from tokenloupe.cli.output import harmless, print_json, progress_bar
    from tokenloupe.shards.dolma_tokens.run import find_documents, run_dolma
    from tokenloupe.shards.dolma_tokens.settings import as_yaml, read_settings

    settings = read_settings(context.args, config or context.find_root().params["config"])
    if settings.dryrun:
        find_documents(settings)
        print_json(settings) if as_json else print(harmless(as_yaml(settings)), end="")
        return
    with resumable(), progress_bar() as progress:
        manifest = run_dolma(settings, scheduler, progress)
    print_manifest(manifest, settings.destination, as_json)
