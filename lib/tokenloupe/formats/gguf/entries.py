"""What a GGUF file says about its tokens, whichever algorithm uses them."""

import re
from typing import Any

from tokenloupe.formats.gguf.metadata import Metadata
from tokenloupe.formats.gguf.pre_tokenizers import BY_NAME, PreTokenizer, pre_tokenizer_name

# The same numbers as SentencePiece's piece types.
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)

# "seperator" is the format's spelling.
ROLE_KEYS = {"unk": "unknown", "sep": "seperator", "pad": "padding"} | {r: r for r in ("bos", "eos", "cls", "mask")}
_DEFAULT_ROLES = {
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
    "bert": {"unk": 100, "cls": 101, "sep": 102},
}
_BRACKETED = re.compile(r"<.+>|\[.+\]")
TEMPLATE_KEY = "tokenizer.chat_template"


class Entries:
    """A GGUF file's tokens: their texts, their types, and which have roles such as EOS."""

    def __init__(self, metadata: Metadata, model: str) -> None:
        self.metadata, self._model = metadata, model
        self.warnings: list[str] = []
        self.texts = metadata.array("tokenizer.ggml.tokens", str)
        if not self.texts:
            raise metadata.damaged("tokenizer.ggml.tokens is missing or empty")
        self.types = self.column("token_type", NORMAL)
        if strange := set(self.types) - set(range(BYTE + 1)):
            raise metadata.damaged(f"there is no token type {min(strange)}")
        self.roles = self._read_roles()
        for token_id in self.roles.values():
            # Older converters left tokens such as the EOS unmarked.
            if self.types[token_id] != UNKNOWN and _BRACKETED.fullmatch(self.texts[token_id]):
                self.types[token_id] = CONTROL
        self._adds = self._read_adds()

    @property
    def pre_tokenizer(self) -> PreTokenizer:
        """For a BPE with merges."""
        return BY_NAME[pre_tokenizer_name(self.metadata)]

    @property
    def unknown_id(self) -> int:
        """For an algorithm that cannot do without one."""
        if "unk" not in self.roles:
            raise self.metadata.damaged("it names no unknown token")
        return self.roles["unk"]

    def scores(self) -> list[float]:
        stated = self.metadata.get("tokenizer.ggml.scores", list)
        return self.column("scores", 0 if stated and type(stated[0]) is int else 0.0)

    def column(self, key: str, default: Any) -> list[Any]:
        """A value for each token."""
        values = self.metadata.array(f"tokenizer.ggml.{key}", type(default)) or [default] * len(self.texts)
        if len(values) != len(self.texts):
            raise self.metadata.damaged(f"it has {len(self.texts):,} tokens but {len(values):,} values of {key}")
        return values

    def flag(self, key: str, *, default: bool) -> bool:
        value = self.metadata.get(f"tokenizer.ggml.{key}", bool)
        return default if value is None else value

    def added(self, role: str) -> tuple[int, ...]:
        return (self.roles[role],) if self._adds[role] and role in self.roles else ()

    def found_whole(self) -> dict[int, int]:
        """The type, by id, of each token that can be taken out of a text as it is spelled."""
        return {i: kind for i, kind in enumerate(self.types) if kind in (CONTROL, UNKNOWN, USER_DEFINED)}

    def ids_by_text(self, texts: list[str]) -> dict[str, int]:
        """The engines need distinct texts. As in llama.cpp the last twin wins; the others get a placeholder."""
        ids = dict(zip(texts, range(len(texts)), strict=True))
        ids.pop("", None)
        if len(ids) < len(texts):
            for token_id in set(range(len(texts))) - set(ids.values()):
                texts[token_id], self.types[token_id] = f"[unused id {token_id}]", UNUSED
                ids[texts[token_id]] = token_id
        return ids

    def config(self) -> dict[str, Any]:
        """The same facts under the keys of tokenizer_config.json."""
        metadata = self.metadata
        config: dict[str, Any] = {f"{role}_token": self.texts[token_id] for role, token_id in self.roles.items()}
        config |= {f"add_{role}_token": adds for role, adds in self._adds.items()}
        if length := metadata.get(f"{metadata.get('general.architecture', str)}.context_length", int):
            config["model_max_length"] = length
        templates = [
            {"name": key[len(TEMPLATE_KEY) + 1 :] or "default", "template": metadata.get(key, str)}
            for key in metadata.values
            if f"{key}.".startswith(f"{TEMPLATE_KEY}.")
        ]
        if templates:
            only_default = [template["name"] for template in templates] == ["default"]
            config["chat_template"] = templates[0]["template"] if only_default else templates
        return config

    def _read_roles(self) -> dict[str, int]:
        stated = {role: self.metadata.get(f"tokenizer.ggml.{key}_token_id", int) for role, key in ROLE_KEYS.items()}
        # Converters write -1, in either signedness, for a token that the model lacks.
        present = range(len(self.texts))
        roles = {role: token_id for role, token_id in stated.items() if token_id is not None and token_id in present}
        if UNKNOWN in self.types:
            roles.setdefault("unk", self.types.index(UNKNOWN))
        if self._model == "bert" and "bos" in roles:
            roles.setdefault("cls", roles["bos"])
        roles = {role: i for role, i in _DEFAULT_ROLES.get(self._model, {}).items() if i in present} | roles
        if self._model == "bert":
            roles |= {role: roles[own] for role, own in (("bos", "cls"), ("eos", "sep")) if own in roles}
        return roles

    def _read_adds(self) -> dict[str, bool]:
        if self._model == "bert":  # [CLS] and [SEP] are added whatever the flags say
            return {"bos": True, "eos": True}
        if self._model in ("llama", "t5"):
            adds_bos = self.flag("add_bos_token", default=self._model == "llama")
        else:
            family = self.pre_tokenizer
            adds_bos = family.insists_on_bos or self.flag("add_bos_token", default=family.adds_bos)
        return {"bos": adds_bos, "eos": self.flag("add_eos_token", default=self._model == "t5")}
