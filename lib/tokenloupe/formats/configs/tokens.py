"""The tokens that the configs list or name, and the id that each has beside a vocabulary."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import ROLES, Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import MAX_ID
from tokenloupe.core.wording import quoted
from tokenloupe.formats.configs.switches import CONFIG, checked

ADDED_FILE, MAP_FILE, DECODER = "added_tokens.json", "special_tokens_map.json", "added_tokens_decoder"
_LISTS = ("additional_special_tokens", "extra_special_tokens")
_Id = Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]
_BRACKETED = re.compile(r"<.+>.*|\[.+\]|[a-z]{2,3}_[A-Z][A-Za-z]+")  # or a language code


class WrittenToken(msgspec.Struct, frozen=True):
    """A token as transformers writes it."""

    content: str
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    normalized: bool | None = None
    special: bool = False

    def token(self, token_id: int) -> AddedToken:
        normalized = not self.special if self.normalized is None else self.normalized
        return AddedToken(token_id, self.lstrip, self.rstrip, self.single_word, normalized, self.special)


class Base(NamedTuple):
    """The vocabulary that tokens are added to."""

    id_of: Callable[[str], int | None]
    text_of: Callable[[int], str | None]
    next_id: Callable[[], int]
    is_control: Callable[[int], bool]  # no plain text needs it, so it may be given another name
    allows_gaps: bool = False


class Mention(NamedTuple):
    """A token in a config, with its id if that is given."""

    entry: WrittenToken
    id: int | None
    place: str  # the key and the file


def _named(source: Source) -> Iterator[Mention]:
    """The special tokens that have a role or are in a list, in the order in which transformers numbers them."""
    config, in_map = source.config, source.json(MAP_FILE)
    others = [key for key, value in config.items() if key.endswith("_token") and isinstance(value, str | dict)]
    for key in dict.fromkeys([*(f"{role}_token" for role in ROLES), *others, *_LISTS]):
        if (value := config.get(key)) is None:
            continue
        place = f"`{key}` in {MAP_FILE if in_map.get(key) == value else CONFIG}"
        values = [value]
        if key in _LISTS:
            values = list(value.values()) if isinstance(value, dict) else checked(source, place, value, list)
        for each in values:
            entry = checked(source, place, {"content": each} if isinstance(each, str) else each, WrittenToken)
            if entry.content:
                yield Mention(msgspec.structs.replace(entry, special=True), None, place)


def _listed(source: Source, special: set[str]) -> list[Mention]:
    """The tokens that come with ids, in their order. The older file counts only without the newer key."""
    mentions = []
    if (decoder := source.config.get(DECODER)) is not None:
        for key, value in checked(source, f"`{DECODER}` in {CONFIG}", decoder, dict).items():
            place = f"{quoted(key)} of `{DECODER}` in {CONFIG}"
            mentions.append(
                Mention(checked(source, place, value, WrittenToken), _checked_id(source, place, key), place)
            )
    else:
        for text, value in _added_file(source).items():
            place = f"{quoted(text)} in {ADDED_FILE}"
            mentions.append(
                Mention(WrittenToken(text, special=text in special), _checked_id(source, place, value), place)
            )
    seen: dict[int | None, str] = {}
    for entry, token_id, place in mentions:
        if not entry.content:
            raise InputError(f"{source.name}: {place} has no text. Correct it there.")
        if seen.setdefault(token_id, entry.content) != entry.content:
            raise InputError(f"{source.name}: {place} has id {token_id}, and so has {quoted(seen[token_id])}.")
    return sorted(mentions, key=lambda mention: mention.id or 0)


def _checked_id(source: Source, place: str, value: object) -> int:
    token_id: int = checked(source, f"the id for {place}", value, _Id)
    return token_id


class Additions:
    """The added tokens of a model: `own`, from its main file, with those of its configs.

    `implied` are those that its family has without saying so. `own_is_guessed` says that the file has no such list.
    """

    def __init__(
        self,
        source: Source,
        base: Base,
        own: Mapping[str, AddedToken],
        implied: Mapping[str, AddedToken] | None = None,
        *,
        own_is_guessed: bool = False,
    ) -> None:
        self._source, self._base = source, base
        self._fixed = {} if own_is_guessed else own
        self.tokens = dict(own)
        self._texts = {token.id: text for text, token in own.items()}
        self._first_free = 0
        self._problems: dict[str, list[str]] = {}  # each kind is told once, with its first case

        named = list(_named(source))
        listed = _listed(source, {mention.entry.content for mention in named})
        listed_texts, listed_ids = {each.entry.content for each in listed}, {each.id for each in listed}
        for text, token in (implied or {}).items():
            if text not in listed_texts and token.id not in listed_ids and base.id_of(text) is None:
                self._put(text, token)
        for mention in listed:
            self._add_listed(mention)
        with_flags = {*self._fixed, *(each.entry.content for each in listed if DECODER in each.place)}
        for mention in named:
            self._add_named(mention, keeps_flags=mention.entry.content in with_flags)
        self._compare_files()

    @property
    def warnings(self) -> list[str]:
        return [
            cases[0] + (f" The same holds for {len(cases) - 1:,} more." if cases[1:] else "")
            for cases in self._problems.values()
        ]

    def role_id(self, role: str) -> int | None:
        """The id of the token that the configs name as `bos` or `eos`."""
        token = self.tokens.get(self._source.configured_token(role) or "")
        return token.id if token else None

    def give_roles(self, tokenizer: Tokenizer) -> None:
        """Its BOS and EOS become those that the configs name."""
        if (bos_id := self.role_id("bos")) is not None:
            tokenizer.bos_id = bos_id
        if (eos_id := self.role_id("eos")) is not None:
            tokenizer.eos_id = eos_id

    def _warn(self, kind: str, message: str) -> None:
        self._problems.setdefault(kind, []).append(message)

    def _put(self, text: str, token: AddedToken) -> None:
        if (former := self._texts.get(token.id, text)) != text:
            del self.tokens[former]
        self.tokens[text], self._texts[token.id] = token, text

    def _id_of(self, text: str) -> int | None:
        return self.tokens[text].id if text in self.tokens else self._base.id_of(text)

    def _free_id(self) -> int:
        token_id = self._base.next_id()
        if self._base.allows_gaps:
            return max(token_id, max(self._texts, default=-1) + 1)
        self._first_free = max(token_id, self._first_free)
        while self._first_free in self._texts:
            self._first_free += 1
        return self._first_free

    def _add_listed(self, mention: Mention) -> None:
        entry, place, main = mention.entry, mention.place, self._source.main
        text, wanted = entry.content, mention.id or 0
        found = self._id_of(text)
        holder = text if found == wanted else self._texts.get(wanted) or self._base.text_of(wanted)
        if holder not in (None, text) and wanted not in self._texts and not self._base.is_control(wanted):
            raise InputError(
                f"{self._source.name}: {place} gives id {wanted} to {quoted(text)}, but in {main} that id is "
                f"{quoted(holder or '')}. Correct the config, or remove it if it is another model's."
            )
        if found is not None:
            if found != wanted:
                self._warn("moved", f"{place} gives {quoted(text)} id {wanted}; it keeps id {found}, as in {main}.")
            self._set_flags(mention, found)
        elif holder is not None and holder in self._fixed:
            self._warn("taken", f"{place} is {quoted(text)}, and is left out: {main} has {quoted(holder)} there.")
        elif holder is not None:
            self._warn("renamed", f"{place} renames {quoted(holder)} of {main} to {quoted(text)}.")
            self._put(text, entry.token(wanted))
        else:
            token_id = wanted if self._base.allows_gaps else self._free_id()
            if token_id != wanted:
                self._warn("gap", f"{place} leaves a gap in the ids. As in transformers, it gets id {token_id}.")
            self._put(text, self._plain_if_needed(text, entry.token(token_id)))

    def _set_flags(self, mention: Mention, token_id: int) -> None:
        text, token = mention.entry.content, mention.entry.token(token_id)
        if (own := self._fixed.get(text)) is None:
            self._put(text, self._plain_if_needed(text, token))
        elif DECODER in mention.place and own != token:  # the older file has no flags
            self._put(text, token)
            self._warn("flags", f"{mention.place} and {self._source.main} give it different flags. The config's apply.")

    def _add_named(self, mention: Mention, *, keeps_flags: bool) -> None:
        text = mention.entry.content
        if (token_id := self._id_of(text)) is None:
            token_id = self._free_id()
            self._warn(
                "new",
                f"{mention.place} names {quoted(text)}, which has no id. As in transformers, it gets id {token_id}; "
                "the model may not know it.",
            )
        token = mention.entry.token(token_id)
        if (known := self.tokens.get(text)) and (keeps_flags or mention.entry == WrittenToken(text, special=True)):
            if known.special or any(key in mention.place for key in _LISTS):
                return
            token = known._replace(special=True)
        self._put(text, self._plain_if_needed(text, token))

    def _plain_if_needed(self, text: str, token: AddedToken) -> AddedToken:
        """A word of the vocabulary is no control token, whatever it is called: `!` as padding must still encode."""
        if not token.special or _BRACKETED.fullmatch(text) or self._base.id_of(text) is None:
            return token
        return token._replace(special=self._base.is_control(token.id))

    def _compare_files(self) -> None:
        source = self._source
        for text in _added_file(source) if source.config.get(DECODER) is not None else ():
            if self._id_of(text) is None:
                self._warn("stale", f"{quoted(text)} in {ADDED_FILE} is left out, since `{DECODER}` does not list it.")
        for key in ("bos_token", "eos_token"):
            values = [source.json(file).get(key) for file in (CONFIG, MAP_FILE)]
            first, second = (value.get("content") if isinstance(value, dict) else value for value in values)
            if first and second and first != second:
                used = quoted(source.configured_token(key.removesuffix("_token")) or "")
                self._warn(key, f"{CONFIG} and {MAP_FILE} differ on `{key}`. As in transformers, it is {used}.")


def _added_file(source: Source) -> dict[str, Any]:
    """Some tools write an empty file, or an empty list, when nothing was added."""
    return {} if source.files.get(ADDED_FILE, b"").strip() in (b"", b"[]") else source.json(ADDED_FILE)
