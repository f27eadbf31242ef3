"""A tokenizer's own configs, with the new ids."""

from collections.abc import Mapping
from typing import Any

import msgspec

from tokenloupe.core.source import STATED_KEY, Stated
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.configs.switches import class_of, family_of
from tokenloupe.formats.configs.tokens import DECODER
from tokenloupe.formats.configs.writing import GENERIC_CLASS, class_defaults, config_files, entries_by_id, whole_tokens
from tokenloupe.training.prune.files.base import NewIds

SENTENCEPIECE_CLASS = "SentencePieceBackend"
# A model's config.json is not copied, so what its `model_type` implied is said outright.
_CLASSES = {
    "bert": "BertTokenizer",
    "camembert": "CamembertTokenizer",
    "gemma": "GemmaTokenizer",
    "llama": "LlamaTokenizer",
    "mbart": "MBartTokenizer",
    "mbart50": "MBart50Tokenizer",
    "nllb": "NllbTokenizer",
    "t5": "T5Tokenizer",
    "xlmroberta": "XLMRobertaTokenizer",
}
# These name the old files or the old size, or are written anew.
_LEFT_OUT = ("auto_map", "chat_template", "encoding", "name_or_path", "pattern", "vocab_size", STATED_KEY, DECODER)


def model_class(tokenizer: Tokenizer) -> str | None:
    """The class that transformers takes for it, unless that is the model's own code or is not known."""
    source = tokenizer.source
    if not source.is_configured or "auto_map" in source.config:
        return None
    if class_of(source):
        return class_of(source)
    return "RobertaTokenizer" if source.model_config.get("model_type") == "roberta" else _CLASSES.get(family_of(source))


def renumbered_configs(tokenizer: Tokenizer, new_ids: NewIds, settings: Mapping[str, Any]) -> dict[str, bytes]:
    """`settings` go over those that it has."""
    own, tokens = tokenizer.source.config, whole_tokens(tokenizer)
    config = {key: value for key, value in own.items() if key not in _LEFT_OUT and not key.endswith("_file")}
    config |= {key: new_ids.get(own[key]) for key in config if key.endswith("_token_id") and type(own[key]) is int}
    if settings.get("tokenizer_class") in (GENERIC_CLASS, SENTENCEPIECE_CLASS):
        config = class_defaults(tokenizer) | config
    config[DECODER] = entries_by_id({text: token._replace(id=new_ids[token.id]) for text, token in tokens.items()})
    files = config_files(tokenizer, config | dict(settings))
    if (sentences := "sentence_bert_config.json") in tokenizer.source.files:
        files[sentences] = tokenizer.source.files[sentences]
    return files


def stated_settings(tokenizer: Tokenizer, new_ids: NewIds, stated: Stated) -> dict[str, Any]:
    """`stated`, which may hold old ids, with the tokenizer's BOS and EOS and what it puts around a text."""

    def renumbered(tokens: Mapping[str, int] | None) -> dict[str, int] | None:
        return None if tokens is None else {text: new_ids[token_id] for text, token_id in tokens.items()}

    before, after = (tuple(map(new_ids.__getitem__, ids)) for ids in (tokenizer.added_before, tokenizer.added_after))
    stated = msgspec.structs.replace(
        stated,
        special_tokens=renumbered(stated.special_tokens),
        added_tokens=renumbered(stated.added_tokens),
        bos_id=None if tokenizer.bos_id is None else new_ids[tokenizer.bos_id],
        eos_id=None if tokenizer.eos_id is None else new_ids[tokenizer.eos_id],
        added_around=(before, after),
    )
    return {STATED_KEY: msgspec.to_builtins(stated)}
