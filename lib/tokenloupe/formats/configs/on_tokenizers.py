"""A tokenizer.json, read or made from older files, as its configs shape it."""

from functools import cache
from typing import Any

import msgspec

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import Source
from tokenloupe.engines.huggingface.layout import steps
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.formats.configs import switches as config
from tokenloupe.formats.configs.languages import LANGUAGE_CODES, around_text
from tokenloupe.formats.configs.tokens import Additions, Base, WrittenToken

Step = dict[str, Any]
_BERT_SWITCHES = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


class _Numbered(WrittenToken, frozen=True, kw_only=True):
    id: int


class _Parts(msgspec.Struct):
    """The parts that configs bear on. The model is most of the file, and is parsed only if a token is new."""

    model: msgspec.Raw
    added_tokens: list[_Numbered] = []
    normalizer: Step | None = None
    pre_tokenizer: Step | None = None
    decoder: Step | None = None


class _Model(msgspec.Struct):
    vocab: dict[str, int] | list[tuple[str, float]]


def build(source: Source, definition: bytes, *, is_made: bool = False) -> HuggingFaceTokenizer:
    """`is_made` says that `definition` was made from files that hold no pipeline, so it cannot contradict a config."""
    if not source.is_configured:
        return HuggingFaceTokenizer(source, definition)
    family = config.family_of(source)
    try:
        parts = msgspec.json.decode(definition, type=_Parts)
        before = _shaped(parts)
        own = {entry.content: entry.token(entry.id) for entry in parts.added_tokens}
        additions = Additions(source, _base(parts), own, own_is_guessed=is_made)
        warnings = [*additions.warnings, *_apply_case(source, parts), *_apply_prefix_space(source, parts)]
        warnings += _departures(source, parts)
    except (msgspec.DecodeError, KeyError, AttributeError):
        HuggingFaceTokenizer(source, definition)  # says what is wrong with the file
        raise
    if additions.tokens != own:
        in_order = sorted(additions.tokens.items(), key=lambda item: item[1].id)
        parts.added_tokens = [_entry(text, token) for text, token in in_order]
    if (after := _shaped(parts)) != before:
        definition = msgspec.json.encode(msgspec.json.decode(definition, type=dict[str, msgspec.Raw]) | after)

    tokenizer = HuggingFaceTokenizer(source, definition)
    additions.give_roles(tokenizer)
    if family in LANGUAGE_CODES:
        tokenizer.added_before, tokenizer.added_after = around_text(source, tokenizer.special_tokens)
    if not is_made:
        warnings += _framing_conflicts(source, tokenizer)
    elif family not in (config.GENERIC, config.BERT, config.BYTE_LEVEL) and config.class_of(source):
        warnings.append(config.unknown_family(source))
    elif "<mask>" in own and own["<mask>"].takes_space_before and "added_tokens_decoder" not in source.config:
        warnings.append("<mask> takes the space before it, as in training. In transformers 5 it may not.")
    if "AutoTokenizer" in str(source.config.get("auto_map")):
        warnings.append(f"`auto_map` in {config.CONFIG} names code of the model's own, which is not run.")
    tokenizer.warnings += [*warnings, *config.switches_left_out(source)]
    return tokenizer


def _shaped(parts: _Parts) -> dict[str, Any]:
    names = ("added_tokens", "normalizer", "pre_tokenizer", "decoder")
    return {name: msgspec.to_builtins(getattr(parts, name)) for name in names}


def _entry(text: str, token: AddedToken) -> _Numbered:
    spaces = (token.takes_space_before, token.takes_space_after)
    return _Numbered(text, *spaces, token.is_whole_word, token.normalized, token.special, id=token.id)


def _base(parts: _Parts) -> Base:
    @cache
    def ids() -> dict[str, int]:
        vocab = msgspec.json.decode(parts.model, type=_Model).vocab
        return vocab if isinstance(vocab, dict) else {text: place for place, (text, _) in enumerate(vocab)}

    @cache
    def texts() -> dict[int, str]:
        return {token_id: text for text, token_id in ids().items()}

    control = {entry.id for entry in parts.added_tokens if entry.special}
    return Base(
        lambda text: ids().get(text), lambda token_id: texts().get(token_id), lambda: len(ids()), control.__contains__
    )


def _conflict(source: Source, key: str, *, config_wins: bool) -> str:
    outcome = "As in transformers, the config applies" if config_wins else f"{source.main} applies"
    return f"`{key}` in {config.CONFIG} contradicts {source.main}. {outcome}."


def _apply_case(source: Source, parts: _Parts) -> list[str]:
    """BERT's classes set their normalizer from the config. Other classes leave the file's as it is."""
    normalizer, warnings = list(steps(parts.normalizer)), []
    switches, is_bert = config.switches_of(source), config.family_of(source) == config.BERT
    bert = next((step for step in normalizer if step["type"] == "BertNormalizer"), None)
    if bert is None:
        lowers = any(step["type"] == "Lowercase" for step in normalizer)
        return [_conflict(source, "do_lower_case", config_wins=False)] if switches.do_lower_case and not lowers else []
    for key, name in _BERT_SWITCHES.items():
        own = bert["lowercase"] if bert.get(name) is None else bert[name]  # accents go with case, unless it says
        if (wanted := getattr(switches, key)) not in (None, own):
            warnings.append(_conflict(source, key, config_wins=is_bert))
            if is_bert:
                bert[name] = wanted
    if is_bert and switches.do_lower_case is None and not bert["lowercase"]:
        warnings.append(f"Case is kept, as in {source.main}. Without `do_lower_case`, transformers lower-cases.")
    return warnings


def _apply_prefix_space(source: Source, parts: _Parts) -> list[str]:
    wanted, family = config.switches_of(source).add_prefix_space, config.family_of(source)
    cutting = [*steps(parts.normalizer), *steps(parts.pre_tokenizer)]
    if wanted is None or wanted == any(map(_adds_space, cutting)) or family == config.BERT:
        return []
    applies = True
    if family == config.BYTE_LEVEL and parts.pre_tokenizer and parts.pre_tokenizer["type"] == "ByteLevel":
        parts.pre_tokenizer["add_prefix_space"] = wanted
    elif family == "llama" and not wanted and not any(step["type"] == "ByteLevel" for step in cutting):
        if parts.normalizer:
            kept = [step for step in steps(parts.normalizer) if step["type"] != "Prepend"]
            parts.normalizer = {"type": "Sequence", "normalizers": kept}
        for step in [*cutting, *steps(parts.decoder)]:
            if step["type"] == "Metaspace":
                step.pop("add_prefix_space", None)
                step["prepend_scheme"] = "never"
            elif step["type"] == "Strip" and "start" in step:
                step["start"] = 0
    else:
        applies = False
    return [_conflict(source, "add_prefix_space", config_wins=applies)]


def _adds_space(step: Step) -> bool:
    if step["type"] == "Metaspace":
        return bool(step.get("prepend_scheme") != "never" and step.get("add_prefix_space", True))
    return bool(step["type"] == "Prepend" or step.get("add_prefix_space"))


def _departures(source: Source, parts: _Parts) -> list[str]:
    what = class_departure(source, list(steps(parts.normalizer)), list(steps(parts.pre_tokenizer)))
    return [f"These are the ids of {source.main}. transformers 5 {what}."] if what and config.class_of(source) else []


def class_departure(source: Source, normalizer: list[Step], cutting: list[Step]) -> str | None:
    """transformers 5 gives some classes a fixed pipeline, whatever the file holds. Says what it does otherwise."""
    family = config.family_of(source)
    kinds = [step["type"] for step in cutting]
    if family == config.BYTE_LEVEL and kinds != ["ByteLevel"]:
        what = f"leaves out its {' and '.join(sorted(set(kinds) - {'ByteLevel'})) or 'own'} step"
    elif family == "llama" and "ByteLevel" not in kinds and any(map(_adds_space, [*normalizer, *cutting])):
        scheme = "always" if source.config.get("legacy") else "first"
        if [step.get("prepend_scheme") for step in cutting] == [scheme]:
            return None
        what = "puts word marks otherwise at a leading space or after an added token"
    elif family in ("t5", "xlmroberta") and kinds == ["Metaspace"]:
        what = "and SentencePiece give no token for whitespace at the end of a text or before an added token"
    else:
        return None
    return what


def _framing_conflicts(source: Source, tokenizer: HuggingFaceTokenizer) -> list[str]:
    """The file's post-processor decides what is added. Where it adds nothing, the config may."""
    switches, warnings = config.switches_of(source), []
    before, after = tokenizer.post_processor_ids
    for key, wanted, own, added in (
        ("add_bos_token", switches.add_bos_token, before, tokenizer.added_before),
        ("add_eos_token", switches.add_eos_token, after, tokenizer.added_after),
    ):
        if wanted is False and own:
            warnings.append(_conflict(source, key, config_wins=False))
        elif wanted and added and not own:
            warnings.append(f"`{key}` in {config.CONFIG} applies. transformers 5 ignores it beside {source.main}.")
    return warnings
