"""Everything needed to build a tokenizer again, with no disk and no network."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.vocabulary import MAX_ID

CONFIG_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "config.json",
    "sentence_bert_config.json",
    "chat_template.jinja",
    "chat_template.json",
)
TEMPLATE_FOLDER = "additional_chat_templates"  # each NAME.jinja in it is a key of `Source.files`, with the folder
# For files that come without a config. Earlier names win.
USUAL_NAMES = {
    "bos": ("<|begin_of_text|>", "<s>", "<bos>", "<|startoftext|>", "[CLS]", "[BOS]"),
    "eos": ("<|end_of_text|>", "</s>", "<eos>", "<|endoftext|>", "[SEP]", "[EOS]"),
}
OTHER_ROLES = {
    "unk": ("[UNK]", "<unk>"),
    "pad": ("[PAD]", "<pad>", "<|pad|>"),
    "cls": ("[CLS]",),
    "sep": ("[SEP]",),
    "mask": ("[MASK]", "<mask>"),
}
ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
STATED_KEY = "tokenloupe"
STRIPS_KEY = "strips_whitespace"  # in the embedded config of a GGUF model with tokens that do
_Id = Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Stated(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a live object knew and its file cannot hold. It is kept in tokenizer_config.json, under `STATED_KEY`."""

    pattern: str | None = None  # for a rank file, as a regex
    special_tokens: dict[_Text, _Id] | None = None  # for a rank file or a SentencePiece model
    added_tokens: dict[_Text, _Id] | None = None  # ordinary ones, for the same two
    exact_scores: bool = False  # for a unigram tokenizer.json: read its scores to the last bit
    bos_id: _Id | None = None
    eos_id: _Id | None = None
    added_around: tuple[tuple[_Id, ...], tuple[_Id, ...]] | None = None  # before and after a text


@dataclass(frozen=True)
class Source:
    """A tokenizer's files, in memory, with the settings that go on top of them."""

    name: str
    main: str  # the key in `files` of the file that holds the vocabulary
    files: Mapping[str, bytes] = field(repr=False)
    # What the SPEC or the catalog says on top of the files, in the keys of tokenizer_config.json,
    # and also `pattern` and `encoding`.
    settings: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None  # where the main file was read from, if it was
    # What the main file itself says, in the keys of tokenizer_config.json. Its format fills this in.
    embedded_config: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # Off for what the first release stored. It read only a few keys, and its ids must stay as they were.
    applies_configs: bool = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"applies_configs": False} | state)

    @property
    def is_configured(self) -> bool:
        """Whether there are configs to apply on top of the main file. A live object's copy has them applied already."""
        has_configs = any(name in self.files for name in CONFIG_FILES if name.endswith(".json"))
        return self.applies_configs and has_configs and self.stated == Stated()

    @property
    def data(self) -> bytes:
        return self.files[self.main]

    def json(self, file: str) -> dict[str, Any]:
        """The object in one of the files, or an empty one if there is no such file."""
        data = self.files.get(file, b"{}").removeprefix(b"\xef\xbb\xbf")
        try:
            # Python wrote the configs, and only its own parser takes these numbers. Mamba 2's config.json has one.
            if file in CONFIG_FILES and (b"Infinity" in data or b"NaN" in data):
                return msgspec.convert(json.loads(data), dict[str, Any])
            return msgspec.json.decode(data, type=dict[str, Any])
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.name}: {file} is not a valid JSON object ({error}).") from None

    @cached_property
    def config(self) -> dict[str, Any]:
        roles, main = self.json("special_tokens_map.json"), self.json("tokenizer_config.json")
        # As in transformers, the map has the last word only in the older layout.
        beside = main | roles if self.applies_configs and "added_tokens_decoder" not in main else roles | main
        return {**self.embedded_config, **beside, **self.settings}

    @cached_property
    def stated(self) -> Stated:
        # Most sources have none, and some formats never need their config parsed.
        if f'"{STATED_KEY}"'.encode() not in self.files.get("tokenizer_config.json", b""):
            return Stated()
        try:
            return msgspec.convert(self.config.get(STATED_KEY, {}), Stated)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.name}: `{STATED_KEY}` in tokenizer_config.json is damaged ({error}).") from None

    @cached_property
    def model_config(self) -> dict[str, Any]:
        """The model's config.json. The name is so common that anything else under it is ignored."""
        return self.json("config.json") if b'"model_type"' in self.files.get("config.json", b"") else {}

    def configured_token(self, role: str) -> str | None:
        """The text of the config's `bos`, `eos`, `unk`, `pad`… token."""
        token = self.config.get(f"{role}_token")
        token = token.get("content") if isinstance(token, dict) else token
        return token if isinstance(token, str) else None

    def role_id(self, role: str, special_tokens: Mapping[str, int]) -> int | None:
        """The id of the `bos` or `eos` token: from the configs, else by its usual name."""
        if (configured := self.configured_token(role) or "") in special_tokens:
            return special_tokens[configured]
        if isinstance(number := self.model_config.get(f"{role}_token_id"), int) and number in special_tokens.values():
            return number
        return next((special_tokens[text] for text in USUAL_NAMES[role] if text in special_tokens), None)

    def added_ids(self, role: str, token_id: int | None, *, default: bool) -> tuple[int, ...]:
        """The `bos` or `eos` id, if the model has one and adds it."""
        return (token_id,) if token_id is not None and self.config.get(f"add_{role}_token", default) else ()
