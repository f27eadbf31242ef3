"""The settings of `dolma tokens` 1.2.1, from a config file and a command line. The command line wins.

As in dolma, PyYAML reads the file and OmegaConf merges, checks and interpolates. OmegaConf's own loader would refuse a
repeated key and read `1e5` as a number, and it needs PyYAML anyway.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any, NoReturn, cast, get_type_hints

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tokenloupe.core.errors import InputError
from tokenloupe.core.process import cores
from tokenloupe.documents.inputs import find_inputs


@dataclass
class TokenizerSettings:
    name_or_path: str | None = None
    bos_token_id: int | None = None
    eos_token_id: int | None = None
    segment_before_tokenization: bool = False
    encode_special_tokens: bool = False
    # No effect on the output:
    pad_token_id: int | None = None
    refresh: int = 0
    fast: bool = True


@dataclass
class Fields:
    """Which fields of a record hold its text and its id."""

    text_field_name: str = "text"
    id_field_name: str | None = "id"
    # No effect on the output:
    text_field_type: str = "str"
    id_field_type: str = "str"


@dataclass
class WorkDir:
    input: str | None = None
    output: str | None = None


@dataclass
class DolmaSettings:
    documents: list[str] = field(default_factory=list)
    destination: str | None = None
    tokenizer: TokenizerSettings = field(default_factory=TokenizerSettings)
    tokenizer_name_or_path: str | None = None  # the deprecated spelling
    processes: int = 1
    files_per_process: int | None = 1
    batch_size: int = 10_000
    ring_size: int = 8
    sample_ring_prop: bool = False
    fields: Fields = field(default_factory=Fields)
    max_size: int = 2**30
    dtype: str = "uint16"
    seed: int = 3920
    dryrun: bool = False
    # No effect on the output:
    work_dir: WorkDir = field(default_factory=WorkDir)
    debug: bool = False
    # Ours, since errors advise them:
    skip_bad: bool = False
    oversize: str = "error"


def read_settings(arguments: Sequence[str], config_file: str | None = None) -> DolmaSettings:
    _register_resolvers()
    try:
        merged = OmegaConf.merge(OmegaConf.structured(DolmaSettings), _read_config(config_file), _read_flags(arguments))
        return cast(DolmaSettings, OmegaConf.to_object(merged))
    except OmegaConfBaseException as error:
        key = f" `{error.full_key}`" if error.full_key else ""
        place = f" in {config_file} or on the command line" if config_file else ""
        raise InputError(f"Bad setting{key}{place}: {str(error).splitlines()[0]}") from None


def as_yaml(settings: DolmaSettings) -> str:
    return OmegaConf.to_yaml(OmegaConf.structured(settings), sort_keys=True)


def _register_resolvers() -> None:
    """dolma's own interpolations, such as `${d.glob:data/*.gz}`."""
    resolvers: dict[str, Any] = {
        "d.glob": lambda pattern: [file.name for file in find_inputs([pattern])],
        "d.cache": lambda path: path,  # inputs are read where they are
        **dict.fromkeys(("d.processes", "d.procs"), lambda spare=0: max(1, cores() - spare)),
    }
    for name, resolver in resolvers.items():
        OmegaConf.register_resolver(name, resolver, replace=True)


def _read_config(name: str | None) -> dict[str, Any]:
    if name is None:
        return {}
    with find_inputs([name])[0].open() as stream:
        try:
            config = yaml.safe_load(stream) or {}
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{name} is not valid YAML or JSON: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{name} must hold settings by name, such as `destination: shards`.")
    for key, kind in get_type_hints(DolmaSettings).items():
        if is_dataclass(kind) and not isinstance(config.get(key), dict | None) and "${" not in str(config[key]):
            raise InputError(f"In {name}, `{key}` must hold settings by name: {', '.join(get_type_hints(kind))}.")
    # dolma prints an unset tokenizer as null.
    return {key: value for key, value in config.items() if (key, value) != ("tokenizer", None)}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. `tokenloupe tokens --help` lists the flags.")


def _read_flags(arguments: Sequence[str]) -> dict[str, Any]:
    """With argparse, as in dolma, so that lists, `--key=value` and abbreviations mean the same."""
    parser = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    for key, kind in _keys(DolmaSettings):
        if kind is bool:
            parser.add_argument(f"--{key}", action=argparse.BooleanOptionalAction, default=argparse.SUPPRESS)
        else:
            parser.add_argument(f"--{key}", nargs="*" if kind == list[str] else "?")
    nested: dict[str, Any] = {}
    for key, value in vars(parser.parse_args(list(map(_with_underscores, arguments)))).items():
        group, _, name = key.rpartition(".")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    return nested


def _keys(settings: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, kind in get_type_hints(settings).items():
        yield from _keys(kind, f"{name}.") if is_dataclass(kind) else [(prefix + name, kind)]


def _with_underscores(argument: str) -> str:
    """Our errors spell flags with dashes, as in --max-size."""
    if not argument.startswith("--"):
        return argument
    start = "--no-" if argument.startswith("--no-") else "--"
    key, sign, value = argument.removeprefix(start).partition("=")
    return start + key.replace("-", "_") + sign + value
