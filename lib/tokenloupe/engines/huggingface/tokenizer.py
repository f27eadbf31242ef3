"""Anything that Hugging Face's tokenizers library describes in a tokenizer.json."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import tokenizers

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import MergeRules, Merging, PipelineSummary, WordStep
from tokenloupe.core.source import Source
from tokenloupe.core.spans import Alignment, Ids, as_spans, character_offsets, tile
from tokenloupe.core.spelling import WORD_MARK, from_byte_level, from_byte_level_each, from_byte_piece
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.tokenizer import engine_errors
from tokenloupe.core.vocabulary import MAX_ID, Vocabulary, show_bytes
from tokenloupe.engines import cuts, long_texts
from tokenloupe.engines.alignment import align
from tokenloupe.engines.base import EngineTokenizer
from tokenloupe.engines.digits import only_cuts_digits
from tokenloupe.engines.fast.backends import Backend
from tokenloupe.engines.fast.bert_words import Located, WordLocator
from tokenloupe.engines.huggingface import fast_path, stages, word_edges
from tokenloupe.engines.huggingface.layout import DISGUISE, disguise, drop_merges, read_layout, restore_scores, steps
from tokenloupe.engines.panics import backtracking_panics_hidden, may_backtrack_without_end

_BY_WORD_BYTES = 500  # a shorter text is as quickly done whole
_SPACE = {"String": " "}
_ALGORITHMS = {"BPE": "BPE", "Unigram": "unigram", "WordPiece": "WordPiece", "WordLevel": "word-level"}


class HuggingFaceTokenizer(EngineTokenizer):
    engine = "tokenizers"
    memory_per_byte = 200
    most_uncut_bytes = 5_000_000

    def __init__(self, source: Source, definition: bytes) -> None:
        """`definition` is the content of a tokenizer.json."""
        super().__init__(source)
        self.definition = definition
        try:
            layout = read_layout(definition)
            self._read_settings(layout)
            in_model = disguise(layout, set(self._special_texts))
        except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
            self._build(definition)  # the library's own complaint names the place
            raise InputError(f"{self.name} is not a valid tokenizer.json ({error!r}).") from None
        try:
            self._plain = self._build(msgspec.json.encode(layout))
        except InputError:
            self._build(definition)
            drop_merges(layout["model"], in_model)  # the file is sound, so a merge must name a renamed token
            self._plain = self._build(msgspec.json.encode(layout))
        algorithm = _ALGORITHMS[type(self._plain.model).__name__]
        self.algorithm = f"byte-level {algorithm}" if self.byte_level else algorithm
        if self.algorithm == "byte-level BPE" and all(step["type"] == "NFC" for step in self.stages["normalizer"]):
            self.bytes_before_text = 0

        found = {text: self._plain.token_to_id(DISGUISE + text) for text in self._special_texts}
        self.special_tokens = {text: token_id for text, token_id in found.items() if token_id is not None}
        self.unknown_id = self.special_tokens.get(self._unknown_text or "")
        self.bos_id, self.eos_id = (source.role_id(role, self.special_tokens) for role in ("bos", "eos"))
        before, after = self.post_processor_ids = self._run_post_processor()
        self.added_before = before or source.added_ids("bos", self.bos_id, default=False)
        self.added_after = after or source.added_ids("eos", self.eos_id, default=False)
        self._plain.post_processor = None  # it trims the spaces from offsets

    def _read_settings(self, layout: dict[str, Any]) -> None:
        model = layout["model"]
        unigram = isinstance(model["vocab"], list)
        if not model["vocab"] or (not unigram and max(model["vocab"].values()) > MAX_ID):
            raise ValueError(f"the vocabulary is empty, or has an id above {MAX_ID}")
        has_unknown_id = unigram and model.get("unk_id") is not None
        self._unknown_text: str | None = (
            model["vocab"][model["unk_id"]][0] if has_unknown_id else model.get("unk_token")
        )
        self._special_texts = [token["content"] for token in layout.get("added_tokens") or [] if token["special"]]
        self._special_texts += [self._unknown_text] if self._unknown_text else []

        self.stages = {name: list(steps(layout.get(name))) for name in ("normalizer", "pre_tokenizer", "decoder")}
        every_step = [step for stage in self.stages.values() for step in stage]
        self.byte_level = any(step.get("type") == "ByteLevel" for step in every_step)
        self._may_panic = may_backtrack_without_end(layout)
        marks = [step["replacement"] for step in every_step if step.get("type") == "Metaspace"]
        marks += [WORD_MARK for step in every_step if step.get("type") == "Replace" and step["content"] == WORD_MARK]
        self.word_mark: str | None = next((mark for mark in marks if mark != " "), None)
        self._byte_fallback = bool(model.get("byte_fallback"))
        self.continuing_prefix = model.get("continuing_subword_prefix") or ""
        self._word_suffix: str = model.get("end_of_word_suffix") or ""
        self.marks_word_parts = bool(self.continuing_prefix or self._word_suffix)
        whole_words = not unigram and "merges" not in model and not (self.byte_level or marks)
        # Here a space in a token's bytes says where in a word it stands, and is not part of the text.
        self._implies_word_start = bool(self.continuing_prefix) or whole_words
        self.has_prefix_space_step = any(
            step.get("type") == "Prepend" or (step.get("type") == "ByteLevel" and step.get("add_prefix_space"))
            for step in self.stages["normalizer"] + self.stages["pre_tokenizer"]
        )
        cutting = [step.get("type") for step in self.stages["normalizer"] + self.stages["pre_tokenizer"]]
        self.sees_words_alone = cutting == ["BertNormalizer", "BertPreTokenizer"] and all(
            token["special"] for token in layout.get("added_tokens") or []
        )

    def _engine_errors(self, action: str = "encode this text") -> AbstractContextManager[None]:
        errors = super()._engine_errors(action)
        return _without_panics(errors) if self._may_panic else errors

    def normalize(self, text: str) -> str:
        if not (normalizer := self._plain.normalizer):
            return text
        with self._engine_errors("normalize this text"):
            return str(normalizer.normalize_str(text))

    def word_ends(self, text: str) -> list[int]:
        with self._engine_errors():
            encoding = self._plain.encode(text)
        return list({word: end for word, (_, end) in zip(encoding.word_ids, encoding.offsets, strict=True)}.values())

    def _word_numbers(self, text: str, parse_special: bool) -> list[int]:
        numbers: list[int] = self.library(parse_special).encode(text).word_ids
        return numbers

    def summary(self) -> PipelineSummary:
        return stages.summarize(self.stages, msgspec.json.decode(self.definition)["model"])

    def merging(self, token_id: int) -> Merging:
        spelling, prefix, suffix = self.vocabulary.spelling(token_id), self.continuing_prefix, self._word_suffix
        letters = spelling.removeprefix(prefix).removesuffix(suffix) or spelling
        symbols = [
            prefix + char if place or spelling.startswith(prefix) else char for place, char in enumerate(letters)
        ]
        if spelling.endswith(suffix):
            symbols[-1] += suffix
        return Merging(
            symbols,
            lambda left, right: (self._ranks.get((left, right)), left + right.removeprefix(prefix)),
            (lambda symbol: show_bytes(from_byte_level(symbol))) if self.byte_level else str,
        )

    def merge_rules(self) -> MergeRules:
        model = self._model()
        if "merges" not in model:
            return super().merge_rules()
        ids = model["vocab"]
        merges = {
            (ids[left], ids[right]): (rank, ids[left + right.removeprefix(self.continuing_prefix)])
            for rank, (left, right) in enumerate(model["merges"])
        }
        return MergeRules(merges, model["ignore_merges"])

    def _merge_ranks(self) -> dict[bytes, float]:
        model, pieces = self._model(), self.vocabulary.token_bytes
        made = [model["vocab"][left + right.removeprefix(self.continuing_prefix)] for left, right in model["merges"]]
        return {pieces[made[rank]]: rank for rank in reversed(range(len(made)))}  # a token's earliest merge wins

    def word_steps(self, *, parse_special: bool = False) -> list[WordStep]:
        library = self.library(parse_special)
        return stages.word_steps(self.name, library, self.stages["pre_tokenizer"], parse_special=parse_special)

    @cached_property
    def piece_scores(self) -> dict[str, float]:
        vocab = self._model()["vocab"]
        return dict(vocab) if isinstance(vocab, list) else dict.fromkeys(vocab, 0.0)

    @cached_property
    def _ranks(self) -> dict[tuple[str, str], int]:
        return {(left, right): rank for rank, (left, right) in enumerate(self._model().get("merges", []))}

    def _model(self) -> dict[str, Any]:
        """As the library writes it, which is one form for every age of file."""
        model: dict[str, Any] = msgspec.json.decode(self.plain_definition())["model"]
        return model

    def _fast_backend(self, parse_special: bool) -> Backend:
        if self.algorithm.endswith("BPE"):
            return fast_path.on_gigatoken(self)
        return fast_path.on_tokie(self, parse_special)

    def _tokens_off_the_fast_path(self, parse_special: bool) -> dict[str, int]:
        if self.algorithm.endswith("BPE"):  # gigatoken finds the ordinary added tokens itself
            return super()._tokens_off_the_fast_path(parse_special)
        added = self.library(parse_special).get_added_tokens_decoder()
        return {token.content: token_id for token_id, token in added.items() if DISGUISE not in token.content}

    @cached_property
    def _cuts_off_digits(self) -> bool:
        if not any(step["type"] == "Digits" for step in self.stages["pre_tokenizer"]):
            return False
        vocabulary = self.vocabulary
        tokens = map(vocabulary.token_bytes.__getitem__, vocabulary.ordinary_ids.tolist())
        if self.stages["normalizer"] or not all(
            each.special for each in self._plain.get_added_tokens_decoder().values()
        ):
            return False
        return only_cuts_digits(self.stages["pre_tokenizer"], tokens)

    def _special_finder(self) -> TokenFinder | None:
        marks_first_only = any(step.get("prepend_scheme") == "first" for step in self.stages["pre_tokenizer"])
        return None if marks_first_only else fast_path.added_token_finder(self._parsing)

    def _build(self, definition: bytes) -> Any:
        with engine_errors(f"{self.name} is not a valid tokenizer.json"):
            built = tokenizers.Tokenizer.from_buffer(definition)
            if self.source.stated.exact_scores:
                restore_scores(built, definition)
        built.no_padding()
        built.no_truncation()
        if getattr(built.model, "dropout", None):
            built.model.dropout = None
        return built

    def plain_definition(self) -> str:
        """A tokenizer.json with the same ids, that adds no control token and finds none in a text."""
        definition: str = self._plain.to_str()
        return definition

    @cached_property
    def _parsing(self) -> Any:
        built = self._build(self.definition)
        built.post_processor = None
        return built

    def _run_post_processor(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """What the post-processor puts before and after a text, seen by running it on one token."""
        probe = tokenizers.Tokenizer(tokenizers.models.WordLevel({"x": MAX_ID + 1}, unk_token="x"))
        probe.post_processor = self._plain.post_processor
        with engine_errors(f"{self.name} has a post-processor that cannot run"):
            ids = probe.encode("x").ids
            place = ids.index(MAX_ID + 1)
        if strays := [token_id for token_id in ids[:place] + ids[place + 1 :] if not self._plain.id_to_token(token_id)]:
            raise InputError(f"{self.name}: the post-processor adds id {strays[0]}, which is not in the vocabulary.")
        return tuple(ids[:place]), tuple(ids[place + 1 :])

    def _read_vocabulary(self) -> Vocabulary:
        entries = self._plain.get_vocab(with_added_tokens=False)
        ids, spellings = list(entries.values()), list(entries)
        prefix = self.continuing_prefix
        if prefix and not (self._byte_fallback or self._word_suffix or self.byte_level or self.word_mark):
            pieces = [  # what `_bytes_of` comes to for a plain WordPiece, in a third of the time
                (text[len(prefix) :] if text.startswith(prefix) and text != prefix else " " + text).encode()
                for text in spellings
            ]
        elif self._byte_fallback or self._implies_word_start or self._word_suffix:
            pieces = list(map(self._bytes_of, spellings))
        elif self.byte_level:
            pieces = from_byte_level_each(spellings)
        else:
            pieces = [spelling.replace(self.word_mark or " ", " ").encode() for spelling in spellings]
        for token_id, token in self._plain.get_added_tokens_decoder().items():
            ids.append(token_id)
            spellings.append(token.content)
            pieces.append(token.content.replace(self.word_mark or " ", " ").encode())
        return Vocabulary(ids, pieces, self.special_tokens, unknown_id=self.unknown_id, spellings=spellings)

    def _bytes_of(self, spelling: str) -> bytes:
        if self._byte_fallback and (byte := from_byte_piece(spelling)):
            return byte
        before = after = b""
        if (
            self.continuing_prefix
            and spelling.startswith(self.continuing_prefix)
            and spelling != self.continuing_prefix
        ):
            spelling = spelling.removeprefix(self.continuing_prefix)
        elif self._implies_word_start:
            before = b" "
        if self._word_suffix and spelling.endswith(self._word_suffix):
            spelling, after = spelling.removesuffix(self._word_suffix), b" "
        return before + self._spelled(spelling) + after

    def _spelled(self, text: str) -> bytes:
        return from_byte_level(text) if self.byte_level else text.replace(self.word_mark or " ", " ").encode()

    @cached_property
    def _surfaces(self) -> list[bytes]:
        """What each token covers in a text; nothing is known of the unknown token."""
        surfaces = list(self.vocabulary.token_bytes)
        if self._implies_word_start or self._word_suffix:
            surfaces = [piece.strip(b" ") or piece for piece in surfaces]
        if self.unknown_id is not None:
            surfaces[self.unknown_id] = b""
        return surfaces

    @cached_property
    def _known_bytes(self) -> np.typing.NDArray[np.bool_]:
        return np.array([bytes([byte]) in self.vocabulary.id_by_bytes for byte in range(256)])

    def library(self, parse_special: bool) -> Any:
        return self._parsing if parse_special else self._plain

    def _encode(self, text: str, parse_special: bool) -> list[int]:
        # The batch call skips the offsets and releases the GIL.
        ids: list[int] = self.library(parse_special).encode_batch_fast([text])[0].ids
        return ids

    def _encode_long(self, text: str, parse_special: bool, *, takes_shortcuts: bool = False) -> Ids:
        if takes_shortcuts and self.sees_words_alone and not parse_special:
            return long_texts.encode(self, text, False, lambda piece: self._word_locator.locate(piece.encode())[0])
        return super()._encode_long(text, parse_special)

    def _added_texts(self, parse_special: bool) -> list[str]:
        added = self.library(parse_special).get_added_tokens_decoder().values()
        return [token.content for token in added if not token.content.startswith(DISGUISE)]

    def _cut_rules(self) -> cuts.CutRules:
        normalizer, pre_tokenizer = self.stages["normalizer"], self.stages["pre_tokenizer"]
        rules, model = cuts.rules_of_steps(normalizer, pre_tokenizer), self._plain.model
        merges_plainly = self.algorithm.endswith("BPE") and not (self.continuing_prefix or self._word_suffix)
        has_runs = merges_plainly and self.bytes_before_text == 0 and rules.runs
        if not has_runs and all(map(cuts.is_local, normalizer)):
            ends_in_bytes = bool(pre_tokenizer) and pre_tokenizer[-1]["type"] == "ByteLevel"
            joins = self._joins_bytes if merges_plainly and ends_in_bytes and not model.ignore_merges else None
            rules = cuts.CutRules((*rules.pairs, *word_edges.rules_of(pre_tokenizer, joins)))
        if has_runs:
            return rules
        cuts_at_spaces = all(step["type"] == "Metaspace" or step.get("pattern") == _SPACE for step in pre_tokenizer)
        is_local = cuts_at_spaces and all(map(cuts.is_local, normalizer))
        if merges_plainly and is_local and not (self.byte_level or model.ignore_merges):
            entries = [text for text in self._plain.get_vocab(with_added_tokens=False) if DISGUISE not in text]
            spellings = [text for text in entries if not from_byte_piece(text)]
            falls_back = self._byte_fallback and len(entries) - len(spellings) == 256
            mark = next((step["replacement"] for step in pre_tokenizer if step["type"] == "Metaspace"), " ")
            return cuts.CutRules((*rules.pairs, cuts.unjoined_pairs(spellings, mark, has_byte_fallback=falls_back)))
        return cuts.CutRules(rules.pairs)

    def _joins_bytes(self, pair: str) -> bool:
        """Whether a token may lie across two characters. A byte that is no token is skipped, so its neighbours meet."""
        last, first = pair[0].encode()[-1], pair[1].encode()[0]
        return (last, first) in self._byte_pairs or not (self._known_bytes[last] and self._known_bytes[first])

    @cached_property
    def _byte_pairs(self) -> set[tuple[int, int]]:
        return {pair for token in self.vocabulary.token_bytes for pair in pairwise(token)}

    @cached_property
    def _word_locator(self) -> WordLocator:
        return WordLocator(partial(_library_spans, self._plain))

    def _locate(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        if self.byte_level and not (self._implies_word_start or self._word_suffix):
            listed = self._encode(text, parse_special)
            ids, output = np.fromiter(listed, np.int32, len(listed)), self.vocabulary.bytes_of(listed)
            if output == data:
                return ids, tile(self.vocabulary.lengths[ids])
            # Bytes that the vocabulary lacks are skipped, and the library's offsets slip after each one.
            raw = np.frombuffer(data, np.uint8)
            if raw[kept := self._known_bytes[raw]].tobytes() == output:
                return ids, tile(self.vocabulary.lengths[ids], kept)

        library = self.library(parse_special)
        by_word = self.sees_words_alone and not parse_special and len(data) > _BY_WORD_BYTES
        ids, spans = self._word_locator.locate(data) if by_word else _library_spans(library, data)
        surfaces = self._surfaces
        pieces = [surfaces[token_id] for token_id in ids.data]
        if parse_special:
            for place in self._spelled_unknowns(data, ids, *spans.T):
                pieces[place] = self.vocabulary.token_bytes[ids[place]]
        normalize: Callable[[str], str] = library.normalizer.normalize_str if library.normalizer else str
        return ids, align(data, pieces, spans, normalize)

    def _decode(self, ids: list[int]) -> str:
        text: str = self._plain.decode(ids, skip_special_tokens=False)
        return text.replace(DISGUISE, "")


@contextmanager
def _without_panics(errors: AbstractContextManager[None]) -> Iterator[None]:
    with errors, backtracking_panics_hidden():
        yield


def _library_spans(library: Any, data: bytes) -> Located:
    encoding = library.encode_batch([data.decode()])[0]
    return np.array(encoding.ids, np.int32), character_offsets(data)[as_spans(encoding.offsets)]
