"""SentencePiece models: unigram, BPE, word and char."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import sentencepiece
from google.protobuf.message import DecodeError
from sentencepiece import sentencepiece_model_pb2

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import (
    Merging,
    PipelineSummary,
    digest,
)
from tokenloupe.core.source import Source
from tokenloupe.core.spans import Alignment, Ids, Offsets, as_spans
from tokenloupe.core.spelling import WORD_MARK, from_byte_piece
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.tokenizer import engine_errors
from tokenloupe.core.vocabulary import Vocabulary
from tokenloupe.core.wording import quoted
from tokenloupe.engines.alignment import align
from tokenloupe.engines.base import EngineTokenizer
from tokenloupe.engines.fast.unigram_spans import UnigramSpans

ModelProto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]
_PIECE = ModelProto.SentencePiece
_OWN_SPANS_BYTES = 5000  # a shorter text does not repay building the tables
_SPECIAL_TYPES = (_PIECE.CONTROL, _PIECE.UNKNOWN)
_ALGORITHMS = {1: "unigram", 2: "BPE", 3: "word-level", 4: "character-level"}


class SentencePieceTokenizer(EngineTokenizer):
    engine = "sentencepiece"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        try:
            self.model = ModelProto.FromString(source.data)
        except DecodeError:
            raise InputError(f"{self.name} starts like a SentencePiece model, but is damaged or cut short.") from None
        if not self.model.HasField("normalizer_spec"):  # written last, so its absence shows a clean cut
            raise InputError(f"{self.name} is a SentencePiece model without its settings; it may be cut short.")
        with engine_errors(f"{self.name} is not a usable SentencePiece model"):
            self.processor: Any = sentencepiece.SentencePieceProcessor(model_proto=source.data)
        special: dict[str, int] = {}
        for token_id, entry in enumerate(self.model.pieces):
            if not isinstance(piece := entry.piece, str):
                raise InputError(f"{self.name} is damaged: one of its pieces is not UTF-8.")
            if entry.type in _SPECIAL_TYPES:
                special[piece] = token_id
        self.special_tokens = special
        self.algorithm = _ALGORITHMS[self.model.trainer_spec.model_type]
        self._added: dict[str, int] = {}  # ordinary tokens that are found in a text before the model sees it
        self._finders: dict[bool, TokenFinder] = {}  # by `parse_special`
        if source.stated.special_tokens is not None:
            self._take_added_tokens(source.stated.special_tokens, source.stated.added_tokens or {})
        self.unknown_id = self.processor.unk_id()
        self.bos_id, self.eos_id = (i if i >= 0 else None for i in (self.processor.bos_id(), self.processor.eos_id()))
        self.added_before = source.added_ids("bos", self.bos_id, default=True)
        self.added_after = source.added_ids("eos", self.eos_id, default=True)
        spec = self.model.normalizer_spec
        changes_text = spec.precompiled_charsmap or spec.remove_extra_whitespaces or self._finders
        if self.model.trainer_spec.byte_fallback and not changes_text:
            self.bytes_before_text = int(spec.add_dummy_prefix)

    def _take_added_tokens(self, special: dict[str, int], ordinary: dict[str, int]) -> None:
        """As transformers lays them over a model. Only these are found in a text."""
        size = len(self.model.pieces)
        for text, token_id in (special | ordinary).items():
            if token_id < size and self.model.pieces[token_id].piece != text:
                raise InputError(f"{self.name}: the added token {quoted(text)} has id {token_id}, which is taken.")
        new = {text: token_id for text, token_id in special.items() if token_id >= size}
        self.special_tokens = {**self.special_tokens, **new}
        # A piece that the model itself can give is no control token, whatever it is called.
        self._added = {text: i for text, i in (special | ordinary).items() if text not in self.special_tokens}
        self._finders = {False: TokenFinder(self._added), True: TokenFinder(special | ordinary)}

    def stretches(self, text: str, parse_special: bool) -> Iterable[tuple[str, int | None]]:
        if self._finders:
            return self._finders[parse_special].stretches(text)
        return super().stretches(text, parse_special)

    def normalize(self, text: str) -> str:
        return str(self.processor.normalize(text))

    def word_ends(self, text: str) -> None:
        return None

    def word_numbers(self, text: str, *, parse_special: bool = False) -> None:
        return None

    def summary(self) -> PipelineSummary:
        spec, pieces = self.model.normalizer_spec, self.model.pieces
        normalizer = {
            spec.name: spec.precompiled_charsmap,
            "adds a leading space": spec.add_dummy_prefix,
            "collapses whitespace": spec.remove_extra_whitespaces,
        }
        scores = f"{len(pieces):,} scores, digest {digest([piece.score for piece in pieces])}"
        if self.model.trainer_spec.byte_fallback:
            scores += ", byte fallback"
        return PipelineSummary(", ".join(name for name, is_on in normalizer.items() if is_on), "", scores)

    def merging(self, token_id: int) -> Merging:
        symbols = list(self.vocabulary.spelling(token_id))
        return Merging(symbols, lambda left, right: (self._ranks.get(left + right), left + right), str)

    @cached_property
    def piece_scores(self) -> dict[str, float]:
        return {each.piece: each.score for each in self.model.pieces if each.type == _PIECE.NORMAL}

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """Its BPE joins the two neighbours that make the piece with the highest score."""
        order = {score: rank for rank, score in enumerate(sorted(set(self.piece_scores.values()), reverse=True))}
        return {piece: order[score] for piece, score in self.piece_scores.items()}

    def _fast_backend(self) -> Any:
        if self.algorithm != "BPE":
            raise ValueError(f"it is {self.algorithm}")
        if self.model.normalizer_spec.precompiled_charsmap or self._added:
            raise ValueError("it has a normalizer or added tokens")
        import gigatoken

        return gigatoken.Tokenizer.from_sentencepiece(self.model.SerializeToString())

    def _read_vocabulary(self) -> Vocabulary:
        ids = list(range(len(self.model.pieces)))
        spellings = self.processor.id_to_piece(ids)
        pieces = [spelling.replace(WORD_MARK, " ").encode() for spelling in spellings]
        for token_id in ids if self.model.trainer_spec.byte_fallback else ():
            if spellings[token_id].startswith("<0x") and self.processor.is_byte(token_id):
                pieces[token_id] = from_byte_piece(spellings[token_id]) or pieces[token_id]
        for text, token_id in self._added.items():
            ids.append(token_id)
            spellings.append(text)
            pieces.append(text.replace(WORD_MARK, " ").encode())
        return Vocabulary(ids, pieces, self.special_tokens, unknown_id=self.unknown_id, spellings=spellings)

    @cached_property
    def _surfaces(self) -> list[bytes]:
        """What each token covers in a text; nothing is known of the unknown token."""
        surfaces = list(self.vocabulary.token_bytes)
        surfaces[self.processor.unk_id()] = b""
        return surfaces

    def _encode(self, text: str, parse_special: bool) -> list[int]:
        ids: list[int] = []
        for stretch, special_id in self.stretches(text, parse_special):
            ids += self.processor.encode(stretch) if special_id is None else [special_id]
        return ids

    def _locate(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        ids, spans = [np.empty(0, np.int32)], [as_spans([])]
        pieces: list[bytes] = []
        surfaces, position = self._surfaces, 0
        for stretch, special_id in self.stretches(text, parse_special):
            raw = stretch.encode()
            if special_id is None:
                own_ids, own_spans = self._library_spans(raw)
                pieces += [surfaces[token_id] for token_id in own_ids.data]
            else:
                own_ids, own_spans = np.array([special_id], np.int32), as_spans([(0, len(raw))])
                pieces.append(raw)
            ids.append(own_ids)
            spans.append(own_spans + position)
            position += len(raw)
        return np.concatenate(ids), align(data, pieces, np.concatenate(spans), self.processor.normalize)

    def _library_spans(self, data: bytes) -> tuple[Ids, Offsets]:
        is_plain_unigram = self.algorithm == "unigram" and not self.model.trainer_spec.byte_fallback
        if is_plain_unigram and len(data) > _OWN_SPANS_BYTES and (located := self._unigram_spans.locate(data)):
            return located
        found = self.processor.encode(data, return_type="offset_mapping", return_bytes=True)
        return np.array(found["ids"], np.int32), as_spans(found["offsets"])

    @cached_property
    def _unigram_spans(self) -> UnigramSpans:
        return UnigramSpans(self.processor)

    def _decode(self, ids: list[int]) -> str:
        # The library decodes a control token to nothing.
        spelled = {token_id: text for text, token_id in self.special_tokens.items()}
        spelled |= {token_id: text for text, token_id in self._added.items() if token_id >= len(self.model.pieces)}
        return "".join(
            "".join(map(spelled.__getitem__, run)) if is_special else self.processor.decode(list(run))
            for is_special, run in groupby(ids, spelled.__contains__)
        )
