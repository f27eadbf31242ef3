"""Extending a SentencePiece model: BPE or unigram."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import sentencepiece

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken
from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer
from tokenloupe.formats import sentencepiece_model
from tokenloupe.formats.configs.languages import LANGUAGE_CODES
from tokenloupe.formats.configs.switches import CONFIG, family_of
from tokenloupe.formats.configs.writing import as_json, listed_settings, whole_tokens
from tokenloupe.loading.choices import USUAL_FILES
from tokenloupe.training.extend.files.configs import kept_configs
from tokenloupe.training.extend.files.scores import bpe_scores, unigram_scores
from tokenloupe.training.extend.learning import LearnedPiece
from tokenloupe.training.extend.model import BaseModel, OwnToken, marked_words

_PIECE = ModelProto.SentencePiece


class ProtoModel(BaseModel):
    tokenizer: SentencePieceTokenizer
    marks_words = True

    def __init__(self, tokenizer: SentencePieceTokenizer) -> None:
        super().__init__(tokenizer)
        self._whole = whole_tokens(tokenizer)
        self.ids = {entry.piece: token_id for token_id, entry in enumerate(tokenizer.model.pieces)}
        self.ids |= {text: token.id for text, token in self._whole.items()}
        self.has_byte_fallback = tokenizer.model.trainer_spec.byte_fallback
        self._user_defined = {entry.piece for entry in tokenizer.model.pieces if entry.type == _PIECE.USER_DEFINED}
        if family_of(tokenizer.source) in ("xlmroberta", "camembert", *LANGUAGE_CODES):
            raise InputError(
                f"{tokenizer.name} cannot be extended as a SentencePiece model: transformers numbers <mask> and any "
                "language codes on from the last piece, so their ids would change. Give --base the model's "
                "tokenizer.json, or one that `tokenloupe convert` writes."
            )
        bare = ModelProto.FromString(tokenizer.model.SerializeToString())
        spec = bare.normalizer_spec
        spec.precompiled_charsmap, spec.add_dummy_prefix, spec.remove_extra_whitespaces = b"", False, False
        self._bare: Any = sentencepiece.SentencePieceProcessor(model_proto=bare.SerializeToString())

    def count_words(self, texts: Iterable[str]) -> Counter[str]:
        return Counter(word for text in texts for word in marked_words(self.tokenizer.normalize(text)))

    def tokenize(self, word: str) -> list[str]:
        pieces: list[str] = self._bare.encode_as_pieces(word)
        return pieces

    def join(self, left: str, right: str) -> str | None:
        return super().join(left, right) if self._user_defined.isdisjoint((left, right)) else None

    def files(self, pieces: Sequence[LearnedPiece], own: Sequence[OwnToken], total_uses: int) -> dict[str, bytes]:
        base, source = self.tokenizer, self.tokenizer.source
        # From the file itself, since its configs will shift or rename its pieces once more.
        is_own_file = sentencepiece_model.recognises(source.data)
        model = ModelProto.FromString(source.data if is_own_file else base.model.SerializeToString())
        # A piece's id is its place, so the tokens that configs put after the pieces become pieces first.
        above = {token.id: (text, token.special) for text, token in self._whole.items()}
        for token_id in range(len(base.model.pieces), len(base)):
            _append_whole(model, *above.get(token_id, (f"<unused_id_{token_id}>", True)))
        if base.algorithm == "BPE":
            scores = bpe_scores(min(base.piece_scores.values(), default=0), len(pieces))
        else:
            scores = unigram_scores(base.piece_scores, pieces, total_uses)
        for piece, score in zip(pieces, scores, strict=True):
            model.pieces.add(piece=piece.spelling, score=score)
        for text, special in own:
            _append_whole(model, text, special)
        model.trainer_spec.vocab_size = len(model.pieces)
        numbered = enumerate(own, len(base) + len(pieces))
        added = {text: AddedToken(token_id, special=True) for token_id, (text, special) in numbered if special}
        name = source.main if is_own_file and source.main in USUAL_FILES else "tokenizer.model"
        configs = kept_configs(base, added, listed_settings(base))
        if family_of(source) == "t5":  # or transformers would put the sentinels after the pieces a second time
            config = json.loads(configs.get(CONFIG, b"{}"))
            listed = [
                text for token_id, (text, special) in above.items() if special and token_id >= len(base.model.pieces)
            ]
            listed = config.get("additional_special_tokens") or listed
            configs[CONFIG] = as_json(config | {"extra_ids": 0, "additional_special_tokens": [*listed, *added]})
        return {name: model.SerializeToString(), **configs}


def _append_whole(model: Any, text: str, special: bool) -> None:
    model.pieces.add(piece=text, score=0, type=_PIECE.CONTROL if special else _PIECE.USER_DEFINED)
