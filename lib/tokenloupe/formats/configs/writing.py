"""The configs that go beside a tokenizer file, so that AutoTokenizer and `-t DIR` find its roles and templates."""

import json
from collections.abc import Mapping
from typing import Any

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import OTHER_ROLES, Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer
from tokenloupe.formats.configs.chat_templates import named_templates
from tokenloupe.formats.configs.switches import BERT, CONFIG, class_of, family_of
from tokenloupe.formats.configs.tokens import DECODER

GENERIC_CLASS = "PreTrainedTokenizerFast"  # takes a tokenizer.json as it is
_KEPT_KEYS = ("model_max_length", "padding_side", "truncation_side", "model_input_names")
# We take these for the BOS and EOS of a BERT, by their names. In transformers it has neither, and must not gain them.
_STAND_INS = {"bos": "[CLS]", "eos": "[SEP]"}
_HAVE_THEM = ("albert", "deberta", "rembert")  # relatives whose classes do give them those roles


def whole_tokens(tokenizer: Tokenizer) -> dict[str, AddedToken]:
    """Its special and added tokens, in order of id. Where an id has two names, the one that it decodes to."""
    if isinstance(tokenizer, HuggingFaceTokenizer):
        found = {
            each.content: AddedToken(i, each.lstrip, each.rstrip, each.single_word, each.normalized, each.special)
            for i, each in tokenizer.library(parse_special=True).get_added_tokens_decoder().items()
        }
    else:
        found = {text: AddedToken(i, special=True) for text, i in tokenizer.special_tokens.items()}
        found |= tokenizer.added_tokens
    by_id = {token.id: (text, token) for text, token in found.items()}
    return dict(by_id[token_id] for token_id in sorted(by_id))


def token_entry(text: str, token: AddedToken) -> dict[str, Any]:
    """As tokenizer.json and tokenizer_config.json write it, but for its id."""
    return {
        "content": text,
        "single_word": token.is_whole_word,
        "lstrip": token.takes_space_before,
        "rstrip": token.takes_space_after,
        "normalized": token.normalized,
        "special": token.special,
    }


def entries_with_ids(tokens: Mapping[str, AddedToken]) -> list[dict[str, Any]]:
    """The `added_tokens` of a tokenizer.json."""
    return [{"id": token.id, **token_entry(text, token)} for text, token in tokens.items()]


def entries_by_id(tokens: Mapping[str, AddedToken]) -> dict[str, dict[str, Any]]:
    """The `added_tokens_decoder` of a tokenizer_config.json."""
    return {str(token.id): token_entry(text, token) for text, token in tokens.items()}


def role_tokens(tokenizer: Tokenizer) -> dict[str, str]:
    """The text of its `bos`, `eos`, `unk`, `pad`… token, by role."""
    source, tokens = tokenizer.source, whole_tokens(tokenizer)
    texts = {token.id: text for text, token in tokens.items()}
    roles = [key.removesuffix("_token") for key in source.config if key.endswith("_token")]
    found = {role: source.configured_token(role) for role in roles}
    if isinstance(extra := source.config.get("extra_special_tokens"), dict):
        found |= {name.removesuffix("_token"): text for name, text in extra.items() if isinstance(text, str)}
    for role, token_id in (("bos", tokenizer.bos_id), ("eos", tokenizer.eos_id), ("unk", tokenizer.unknown_id)):
        if token_id in texts and role not in found:  # a config's word is final, also where it says there is none
            found[role] = texts[token_id]
    return {role: text for role, text in found.items() if text is not None and text in tokens}


def class_defaults(tokenizer: Tokenizer) -> dict[str, Any]:
    """What a model's own class in transformers knows without a config, and the generic one has to be told."""
    source, special = tokenizer.source, tokenizer.special_tokens
    usual = OTHER_ROLES | {"pad": (*OTHER_ROLES["pad"], "<|padding|>")}
    if "<mask>" in special and tokenizer.added_before and tokenizer.added_after:  # RoBERTa and its kin
        usual |= {"cls": ("<s>",), "sep": ("</s>",)}
    config: dict[str, Any] = {
        f"{role}_token": name for role, names in usual.items() for name in reversed(names) if name in special
    }
    is_bert = family_of(source) == BERT and "[CLS]" in special
    if is_bert and "distilbert" not in _model_names(source):  # DistilBERT has no segments
        config["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    return config


def _model_names(source: Source) -> str:
    return f"{class_of(source)} {source.model_config.get('model_type')}".lower()


def config_files(tokenizer: Tokenizer, settings: Mapping[str, Any] | None = None) -> dict[str, bytes]:
    """tokenizer_config.json and the chat templates. It names no id, so it also fits a larger or smaller vocabulary.

    With no `settings` it is for a tokenizer.json, which holds the added tokens and what goes around a text itself.
    """
    own = tokenizer.source.config
    config: dict[str, Any] = {key: own[key] for key in _KEPT_KEYS if key in own}
    config |= {key: None for key in ("bos_token", "eos_token") if key in own and own[key] is None}
    stand_ins = {} if any(name in _model_names(tokenizer.source) for name in _HAVE_THEM) else _STAND_INS
    config |= {
        f"{role}_token": text
        for role, text in role_tokens(tokenizer).items()
        if text != stand_ins.get(role) or f"{role}_token" in own
    }
    if settings is None:
        # A model's own class would lay its fixed pipeline over the file's.
        settings = {"tokenizer_class": GENERIC_CLASS, "clean_up_tokenization_spaces": False}
        config = class_defaults(tokenizer) | config
        named = set(map(str, config.values()))
        special = [text for text, token in whole_tokens(tokenizer).items() if token.special and text not in named]
        config |= {"additional_special_tokens": special} if special else {}
    templates, files = named_templates(tokenizer.source), {}
    if list(templates) == ["default"]:
        files["chat_template.jinja"] = templates["default"].encode()
    elif templates:  # in the config, since a template's name may be no safe name for a file
        config["chat_template"] = [{"name": name, "template": template} for name, template in templates.items()]
    return {CONFIG: as_json({**settings, **config}), **files}


def as_json(config: Mapping[str, Any]) -> bytes:
    return json.dumps(config, indent=2, ensure_ascii=False).encode() + b"\n"


def listed_settings(tokenizer: Tokenizer, tokens: Mapping[str, AddedToken] | None = None) -> dict[str, Any]:
    """The `settings` for a SentencePiece model. `tokens` stand in for its own, where their ids have changed."""
    tokens = whole_tokens(tokenizer) if tokens is None else tokens
    settings = {
        "add_bos_token": bool(tokenizer.added_before),
        "add_eos_token": bool(tokenizer.added_after),
        DECODER: entries_by_id(tokens),
    }
    if isinstance(tokenizer, SentencePieceTokenizer):
        settings["legacy"] = tokenizer.marks_each_stretch
    return settings
