"""The switches of tokenizer_config.json that bear on ids, and the family of models that it names."""

from typing import Annotated, Any, TypeVar

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source

CONFIG = "tokenizer_config.json"
_Shape = TypeVar("_Shape")

BYTE_LEVEL, BERT, GENERIC = "gpt2", "bert", ""
# A tokenizer class without its "Tokenizer", or a model type without punctuation, and the family that it acts as.
_FAMILIES = {
    **dict.fromkeys(["pretrained", "tokenizersbackend", "sentencepiecebackend"], GENERIC),
    **dict.fromkeys(["gptneo", "gptneox", "gptj", "roberta", "bart", "longformer", "codegen", "opt"], BYTE_LEVEL),
    **dict.fromkeys(["distilbert", "electra", "mobilebert", "mpnet", "convbert", "squeezebert"], BERT),
    **dict.fromkeys(["mistral", "mixtral", "phi3"], "llama"),
    **dict.fromkeys(["gemma2", "gemma3", "gemma3text"], "gemma"),
    **dict.fromkeys(["mt5", "longt5", "umt5"], "t5"),
    "xlmrobertaxl": "xlmroberta",
    "nllbmoe": "nllb",
}


class Switches(msgspec.Struct, frozen=True):
    """None where the config does not say."""

    tokenizer_class: str | None = None
    add_prefix_space: bool | None = None
    add_bos_token: bool | None = None
    add_eos_token: bool | None = None
    legacy: bool | None = None
    do_lower_case: bool | None = None
    strip_accents: bool | None = None
    tokenize_chinese_chars: bool | None = None
    do_basic_tokenize: bool | None = None
    never_split: list[str] | None = None
    extra_ids: Annotated[int, msgspec.Meta(ge=0, le=100_000)] | None = None
    src_lang: str | None = None
    legacy_behaviour: bool | None = None


def checked(source: Source, place: str, value: object, shape: type[_Shape]) -> _Shape:
    """`value` in the shape that it must have. `place` names its file and key."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source.name}: {place} is malformed ({error}). Correct it there.") from None


def switches_of(source: Source) -> Switches:
    return checked(source, CONFIG, source.config, Switches)


def class_of(source: Source) -> str:
    """The tokenizer class that the configs name, if they do."""
    return str(source.config.get("tokenizer_class") or source.model_config.get("tokenizer_class") or "")


def family_of(source: Source) -> str:
    """Such as `llama` or `xlmroberta`. As in transformers, the model's type decides where no class is named."""
    named = class_of(source) or str(source.model_config.get("model_type") or "")
    name = named.lower().removesuffix("fast").removesuffix("tokenizer").replace("-", "").replace("_", "")
    return _FAMILIES.get(name, name)


def not_applied(key: str, file: str = CONFIG) -> str:
    return f"`{key}` in {file} is not applied, so the ids may differ from the model's."


def unknown_family(source: Source) -> str:
    return (
        f"What {class_of(source) or family_of(source)} does on top of {source.main} is not applied, so the ids may "
        "differ from the model's. Use its tokenizer.json, if it has one."
    )


def switches_left_out(source: Source, *keys: str) -> list[str]:
    """A warning for each of these that is on, and for each switch that no engine applies."""
    config: dict[str, Any] = source.config
    never_applied = ("never_split", "fix_mistral_regex", "sp_model_kwargs", "normalize", "split_by_punct")
    warnings = [not_applied(key) for key in (*keys, *never_applied) if config.get(key)]
    if config.get("do_basic_tokenize") is False:
        warnings.append(not_applied("do_basic_tokenize"))
    if source.json("sentence_bert_config.json").get("do_lower_case") and not config.get("do_lower_case"):
        warnings.append(not_applied("do_lower_case", "sentence_bert_config.json"))
    return warnings
