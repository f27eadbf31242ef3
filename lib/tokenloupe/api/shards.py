"""Writing token shards, and reading them."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from tokenloupe.api.calls import READING, inputs_of, log, progress_of, read_options
from tokenloupe.chunking.options import Cut, Strategy
from tokenloupe.conversations.options import TrainOn
from tokenloupe.conversations.template_args import spell_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.spec import TokenizerLike, load
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.export.options import ExportOptions, Oversize, WorkerOptions
from tokenloupe.shards.export.request import export_as_asked
from tokenloupe.shards.export.summary import warnings
from tokenloupe.shards.manifest import Manifest
from tokenloupe.shards.options import ShardsOptions
from tokenloupe.workspace.paths import PathLike

_DEFAULTS = ExportOptions()


@keywords_in_errors()
def export(
    tokenizer: TokenizerLike,
    inputs: Inputs | None = None,
    out: PathLike | None = None,
    *,
    texts: str | Iterable[str] | None = None,
    format: str = _DEFAULTS.format,
    max_size: int | str | None = None,
    oversize: Oversize = _DEFAULTS.oversize,
    files_per_process: int = _DEFAULTS.files_per_process,
    dtype: str | None = None,
    add_bos: bool = False,
    add_eos: bool = _DEFAULTS.add_eos,
    bos_id: int | None = None,
    eos_id: int | None = None,
    parse_special: bool = False,
    add_special: bool = False,
    shuffle: bool = False,
    global_shuffle: bool = False,
    weight: float | Sequence[float] | None = None,
    seed: int = _DEFAULTS.seed,
    shuffle_window: int = _DEFAULTS.shuffle_window,
    validation: float = _DEFAULTS.validation,
    max_documents: int | None = None,
    max_tokens: int | None = None,
    sequence_length: int | None = None,
    cut: Cut | None = None,
    overlap: int = _DEFAULTS.overlap,
    pack: Strategy | None = None,
    pad_id: int | None = None,
    chat: bool = False,
    train_on: TrainOn = _DEFAULTS.train_on,
    template: PathLike | None = None,
    template_args: Mapping[str, object] | None = None,
    processes: int | None = 1,
    scheduler: str | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    per: Per = READING.per,
    separator: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    input_format: InputFormat | None = None,
    no_header: bool = False,
    quoting: Quoting | None = None,
    progress: bool | Progress = False,
) -> dict[str, Any]:
    """Write token shards to the folder `out`, and give its manifest. Called again, it resumes.

        export("gpt2", "corpus/*.jsonl", "shards", format="megatron", max_size="500MB")

    `processes=None` chooses a number by the size of the inputs, as the command does.
    `weight=[3, 1]` gives each of a list of inputs its share of the tokens.
    With `chat=True` each record is a fine-tuning example, and gets a loss mask. `template` is a chat template or its
    file, and `template_args` its variables. `cut` is "window" unless given, but an example is cut only if you give it.
    """
    options = ExportOptions.of(
        format=format,
        max_size=max_size,
        oversize=oversize,
        files_per_process=files_per_process,
        dtype=dtype,
        add_bos=add_bos,
        add_eos=add_eos,
        bos_id=bos_id,
        eos_id=eos_id,
        parse_special=parse_special,
        add_special=add_special,
        shuffle=shuffle,
        global_shuffle=global_shuffle,
        weights=weight,
        seed=seed,
        shuffle_window=shuffle_window,
        validation=validation,
        max_documents=max_documents,
        max_tokens=max_tokens,
        sequence_length=sequence_length,
        cut=_DEFAULTS.cut if cut is None else cut,
        overlap=overlap,
        pack=pack,
        pad_id=pad_id,
        chat=chat,
        train_on=train_on,
        template=template,
        template_args=spell_template_args(template_args),
    )
    if cut is not None:
        options = options.with_windows_chosen()
    workers = WorkerOptions.of(processes=processes, scheduler=scheduler)
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    if not isinstance(out, str | os.PathLike):
        raise InputError(
            f"out= is {'missing' if out is None else 'not a path'}. Give a new or empty folder for the shards."
        )
    loaded = load(tokenizer)
    with inputs_of(inputs, texts, how, progress) as reading:
        return _reported(export_as_asked(loaded, reading, out, options, workers))


def tokens(
    arguments: str | Sequence[str] = (),
    *,
    config: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool | Progress = False,
) -> dict[str, Any]:
    """Run a `dolma tokens` command line or config file, and give the manifest; with `--dryrun`, the settings.

    tokens(["--destination", "shards"], config="tokenize.yaml")
    """
    from tokenloupe.shards.dolma_tokens.run import run_dolma
    from tokenloupe.shards.dolma_tokens.settings import read_settings

    words = shlex.split(arguments) if isinstance(arguments, str) else list(map(str, arguments))
    settings = read_settings(words, None if config is None else os.fspath(config))
    if settings.dryrun:
        return dict(msgspec.to_builtins(settings))
    with progress_of(progress) as report:
        return _reported(run_dolma(settings, scheduler, report))


@keywords_in_errors()
def open_shards(
    path: PathLike,
    tokenizer: TokenizerLike | None = None,
    *,
    format: str | None = None,
    dtype: str | None = None,
    eos_id: int | None = None,
) -> Shards:
    """Open a shard or a folder of them, ours or another tool's, as a sequence of documents.

    shards = open_shards("shards")
    len(shards), shards[3], shards.text(3), shards.trained(3), shards.verify().problems
    """
    options = ShardsOptions.of(format=format, dtype=dtype, eos_id=eos_id)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is a {type(path).__name__}. Give the path of a shard, or of a folder of them.")
    loaded = None if tokenizer is None else load(tokenizer)
    return Shards(path, tokenizer=loaded, format=options.format, dtype=options.dtype, eos_id=options.eos_id)


def _reported(manifest: Manifest) -> dict[str, Any]:
    log(*warnings(manifest))
    return dict(msgspec.to_builtins(manifest))
