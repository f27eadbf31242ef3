"""SentencePiece models: unigram, BPE, word and char."""

from collections.abc import Mapping
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import sentencepiece
from google.protobuf.message import DecodeError
from sentencepiece import sentencepiece_model_pb2

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import (
    AddedToken,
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
from tokenloupe.engines import long_texts
from tokenloupe.engines.alignment import align_in_blocks
from tokenloupe.engines.base import EngineTokenizer
from tokenloupe.engines.cuts import ANYWHERE, CutRules, Cutter, unjoined_pairs
from tokenloupe.engines.fast.piece_spans import PieceSpans
from tokenloupe.engines.fast.pieces import from_model

ModelProto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]
_PIECE = ModelProto.SentencePiece
_OWN_SPANS_CHARACTERS = 5000  # a shorter text does not repay building the tables
_SPECIAL_TYPES = (_PIECE.CONTROL, _PIECE.UNKNOWN)
_ALGORITHMS = {1: "unigram", 2: "BPE", 3: "word-level", 4: "character-level"}


def read_model(source: Source) -> Any:
    """The protocol buffer in its main file."""
    try:
        model = ModelProto.FromString(source.data)
    except DecodeError:
        raise InputError(f"{source.name} starts like a SentencePiece model, but is damaged or cut short.") from None
    if not model.HasField("normalizer_spec"):  # written last, so its absence shows a clean cut
        raise InputError(f"{source.name} is a SentencePiece model without its settings; it may be cut short.")
    return model


class SentencePieceTokenizer(EngineTokenizer):
    engine = "sentencepiece"

    def __init__(self, source: Source, model: Any = None) -> None:
        """`model` stands in for the one in the main file."""
        super().__init__(source)
        self.model = read_model(source) if model is None else model
        self.processor = self._processor_for(source.data if model is None else model.SerializeToString())
        special: dict[str, int] = {}
        for token_id, entry in enumerate(self.model.pieces):
            if not isinstance(piece := entry.piece, str):
                raise InputError(f"{self.name} is damaged: one of its pieces is not UTF-8.")
            if entry.type in _SPECIAL_TYPES:
                special[piece] = token_id
        self.special_tokens = special
        self.algorithm = _ALGORITHMS[self.model.trainer_spec.model_type]
        self.unknown_id = self.processor.unk_id()
        self.bos_id, self.eos_id = (i if i >= 0 else None for i in (self.processor.bos_id(), self.processor.eos_id()))
        self.added_before = source.added_ids("bos", self.bos_id, default=True)
        self.added_after = source.added_ids("eos", self.eos_id, default=True)
        spec = self.model.normalizer_spec
        if self.model.trainer_spec.byte_fallback and not (spec.precompiled_charsmap or spec.remove_extra_whitespaces):
            self.bytes_before_text = int(spec.add_dummy_prefix)
        self.marks_each_stretch = True
        self._piece_spans: dict[Any, PieceSpans] = {}  # by processor
        if source.stated.special_tokens is not None:
            self._take_stated_tokens(source.stated.special_tokens, source.stated.added_tokens or {})

    def _processor_for(self, model: bytes) -> Any:
        with engine_errors(f"{self.name} is not a usable SentencePiece model"):
            return sentencepiece.SentencePieceProcessor(model_proto=model)

    def _take_stated_tokens(self, special: dict[str, int], ordinary: dict[str, int]) -> None:
        pieces, tokens = self.model.pieces, {}
        for text, token_id in (special | ordinary).items():
            if token_id < len(pieces) and pieces[token_id].piece != text:
                raise InputError(f"{self.name}: the added token {quoted(text)} has id {token_id}, which is taken.")
            tokens[text] = AddedToken(token_id, special=text in special and token_id >= len(pieces))
        self.add_tokens(tokens)

    def add_tokens(self, tokens: Mapping[str, AddedToken], *, marks_each_stretch: bool = True) -> None:
        """Lay tokens over the model, before first use. One that has the id of a piece gives it its name.

        Without `marks_each_stretch`, only the start of a text gets a word mark that stands for no space.
        """
        pieces, spec = self.model.pieces, self.model.normalizer_spec
        special = {token_id: text for text, token_id in self.special_tokens.items()}
        found, is_edited = {}, False
        for text, token in tokens.items():
            if token.id < len(pieces):
                entry = pieces[token.id]
                kind = _PIECE.CONTROL if token.special and entry.type == _PIECE.USER_DEFINED else entry.type
                if (entry.piece, entry.type) != (text, kind):
                    entry.piece, entry.type, is_edited = text, kind, True
                is_plain = not (token.takes_space_before or token.takes_space_after or token.is_whole_word)
                if kind == _PIECE.USER_DEFINED and is_plain and self.bytes_before_text == 0:
                    continue  # the model finds it just the same, and sooner
                # A piece that the model itself can give is no control token, whatever it is called.
                found[text] = token._replace(special=kind in _SPECIAL_TYPES)
            else:
                found[text] = token
        if is_edited:
            self.processor = self._processor_for(self.model.SerializeToString())
        special |= {token.id: text for text, token in found.items() if token.special}
        self.added_tokens = found
        self.special_tokens = {text: token_id for token_id, text in special.items()}
        self.ordinary_added = {text: token.id for text, token in found.items() if not token.special}
        self.marks_each_stretch = marks_each_stretch or not spec.add_dummy_prefix
        if self.ordinary_added or any(token.takes_space_before or token.takes_space_after for token in found.values()):
            self.bytes_before_text = None

    def _new_finder(self, parse_special: bool) -> TokenFinder:
        tokens = self._tokens_to_find(parse_special)
        if self.source.stated.special_tokens is not None:  # a live object finds only those that it lists
            tokens = {text: token for text, token in tokens.items() if text in self.added_tokens}
        if not (self.model.normalizer_spec.precompiled_charsmap and any(each.normalized for each in tokens.values())):
            return TokenFinder(tokens)
        rules = ModelProto(normalizer_spec=self.model.normalizer_spec)
        spec = rules.normalizer_spec
        spec.add_dummy_prefix = spec.escape_whitespaces = spec.remove_extra_whitespaces = False
        normalizer: Any = sentencepiece.SentencePieceNormalizer(model_proto=rules.SerializeToString())
        return TokenFinder(tokens, lambda text: normalizer.normalize(text, with_offsets=True) if text else ("", [0]))

    @cached_property
    def _unmarking_processor(self) -> Any:
        model = ModelProto()
        model.CopyFrom(self.model)
        model.normalizer_spec.add_dummy_prefix = False
        return self._processor_for(model.SerializeToString())

    def _processor_at(self, stretch: str, *, is_first: bool) -> Any:
        """Where the model trims a leading space, its own word mark has to stand for that."""
        if is_first or self.marks_each_stretch:
            return self.processor
        is_trimmed = self.model.normalizer_spec.remove_extra_whitespaces and stretch[:1].isspace()
        return self.processor if is_trimmed else self._unmarking_processor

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

    def _merge_ranks(self) -> Mapping[bytes, float]:
        return {piece.replace(WORD_MARK, " ").encode(): rank for piece, rank in self._ranks.items() if len(piece) > 1}

    def _fast_backend(self, parse_special: bool) -> Any:
        # A unigram sums its scores in 32 bits along the whole text, so it breaks ties as no other library does.
        if self.algorithm != "BPE":
            raise ValueError(f"it is {self.algorithm}")
        return from_model(self.model, self.processor)

    def _tokens_off_the_fast_path(self, parse_special: bool) -> dict[str, int]:
        return {**self.special_tokens, **self.ordinary_added}  # gigatoken always parses a model's control tokens

    def _read_vocabulary(self) -> Vocabulary:
        ids = list(range(len(self.model.pieces)))
        spellings = self.processor.id_to_piece(ids)
        pieces = [spelling.replace(WORD_MARK, " ").encode() for spelling in spellings]
        for token_id in ids if self.model.trainer_spec.byte_fallback else ():
            if spellings[token_id].startswith("<0x") and self.processor.is_byte(token_id):
                pieces[token_id] = from_byte_piece(spellings[token_id]) or pieces[token_id]
        for text, token_id in self.ordinary_added.items():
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
        for place, (stretch, token_id) in enumerate(self.stretches(text, parse_special)):
            ids += self._processor_at(stretch, is_first=not place).encode(stretch) if token_id is None else [token_id]
        return ids

    def _encode_to_array(self, text: str, parse_special: bool) -> Ids:
        rows = [
            self._processor_at(stretch, is_first=not place).encode(stretch, return_type="numpy")
            if token_id is None
            else [token_id]
            for place, (stretch, token_id) in enumerate(self.stretches(text, parse_special))
        ]
        return np.concatenate([np.empty(0, np.int32), *rows], dtype=np.int32)

    def _cut_rules(self) -> CutRules:
        # A unigram sums scores along the whole text in 32 bits, so earlier text decides how later ties are rounded.
        if self.algorithm != "BPE":
            return CutRules()
        spellings = [each.piece for each in self.model.pieces if each.type not in (*_SPECIAL_TYPES, _PIECE.BYTE)]
        mark = WORD_MARK if self.model.normalizer_spec.escape_whitespaces else " "
        return CutRules((unjoined_pairs(spellings, mark, has_byte_fallback=self.model.trainer_spec.byte_fallback),))

    def _locate(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        ids, spans = [], []
        pieces: list[bytes] = []
        surfaces, position = self._surfaces, 0
        for stretch, special_id in self.stretches(text, parse_special):
            size = len(stretch.encode())
            if special_id is None:
                own_ids, own_spans = self._library_spans(stretch, self._processor_at(stretch, is_first=not position))
                pieces += map(surfaces.__getitem__, own_ids.data)
            else:
                own_ids, own_spans = np.array([special_id], np.int32), as_spans([(0, size)])
                pieces.append(self.vocabulary.token_bytes[special_id])
            ids.append(own_ids)
            spans.append(own_spans + position if position else own_spans)
            position += size
        joined = spans[0] if len(spans) == 1 else np.concatenate(spans)
        return np.concatenate(ids), align_in_blocks(data, pieces, joined, self.processor.normalize)

    def _library_spans(self, text: str, processor: Any) -> tuple[Ids, Offsets]:
        if self.algorithm in ("unigram", "BPE") and len(text) > _OWN_SPANS_CHARACTERS:
            if processor not in self._piece_spans:
                self._piece_spans[processor] = PieceSpans(processor)
            pieces = Cutter(self, ANYWHERE, [], parse_special=False).pieces(text, long_texts.PIECE_CHARACTERS)
            if located := self._piece_spans[processor].locate(text, pieces):
                return located
        found = processor.encode(text.encode(), return_type="offset_mapping", return_bytes=True)
        return np.array(found["ids"], np.int32), as_spans(found["offsets"])

    def _decode(self, ids: list[int]) -> str:
        # The library decodes a control token to nothing.
        spelled = {token_id: text for text, token_id in self.special_tokens.items()}
        size = len(self.model.pieces)
        spelled |= {token_id: text for text, token_id in self.ordinary_added.items() if token_id >= size}
        parts: list[str] = []
        for is_spelled, group in groupby(ids, spelled.__contains__):
            run = list(group)
            if is_spelled:
                parts += map(spelled.__getitem__, run)
                continue
            if parts and self._mark_is_a_space(parts[-1]) and self.processor.id_to_piece(run[0])[0] == WORD_MARK:
                parts.append(" ")  # which the library takes off
            parts.append(self.processor.decode(run))
        return "".join(parts)

    def _mark_is_a_space(self, token: str) -> bool:
        """Whether a word mark after this added token is taken to be a space of the text."""
        spec = self.model.normalizer_spec
        trims = spec.remove_extra_whitespaces
        # Without byte fallback the unknown token comes from within a stretch, so no mark was put after it.
        if self.special_tokens.get(token) == self.unknown_id and not self.model.trainer_spec.byte_fallback:
            return bool(trims or spec.add_dummy_prefix)
        return not self.marks_each_stretch or bool(trims and token in self.ordinary_added)
