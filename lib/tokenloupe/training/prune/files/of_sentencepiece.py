"""A SentencePiece model."""

from typing import Any

from tokenloupe.core.source import Stated
from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer, read_model
from tokenloupe.formats import sentencepiece_model
from tokenloupe.formats.configs.tokens import DECODER
from tokenloupe.formats.configs.writing import listed_settings
from tokenloupe.loading.choices import USUAL_FILES
from tokenloupe.training.prune import models
from tokenloupe.training.prune.files.base import NewIds
from tokenloupe.training.prune.files.configs import (
    SENTENCEPIECE_CLASS,
    model_class,
    renumbered_configs,
    stated_settings,
)
from tokenloupe.training.prune.pieces import Pieces

_PIECE = ModelProto.SentencePiece


class PrunableModel:
    def __init__(self, tokenizer: SentencePieceTokenizer) -> None:
        self._tokenizer, source = tokenizer, tokenizer.source
        # Its own file is pruned, and not the model that the configs have shaped, since they will do that again.
        self._model = read_model(source) if sentencepiece_model.recognises(source.data) else tokenizer.model
        self._shift = len(tokenizer.model.pieces) - len(self._model.pieces)  # fairseq puts tokens in front

    def pieces(self) -> Pieces:
        is_bpe = self._tokenizer.algorithm == "BPE"
        ids, scores, byte_ids, fixed = {}, {}, {}, set()
        for token_id, entry in enumerate(self._tokenizer.model.pieces):
            text, kind = entry.piece, entry.type
            if kind == _PIECE.BYTE:
                byte_ids[int(text[3:5], 16)] = token_id
            elif kind in (_PIECE.NORMAL, _PIECE.USER_DEFINED) or (kind == _PIECE.UNUSED and is_bpe):
                ids[text], scores[text] = token_id, entry.score
            if kind != _PIECE.NORMAL:
                fixed.add(token_id)
        found = (models.scored_merges if is_bpe else models.unigram)(ids, scores, byte_ids)
        found.removable -= fixed
        found.stranded = {each: found.stranded[each] for each in found.stranded.keys() - fixed}
        return found

    def files(self, new_ids: NewIds) -> dict[str, bytes]:
        tokenizer, source = self._tokenizer, self._tokenizer.source
        named = model_class(tokenizer)
        name = source.main if named and source.main in USUAL_FILES else "tokenizer.model"
        settings: dict[str, Any] = {"tokenizer_class": named}
        if not named:
            settings = listed_settings(tokenizer) | {"tokenizer_class": SENTENCEPIECE_CLASS}
            added = [role for role in ("bos", "eos") if settings[f"add_{role}_token"]]
            settings["special_tokens_pattern"] = "_".join(added) or "none"
            del settings[DECODER]
        if source.stated != Stated():
            settings |= stated_settings(tokenizer, new_ids, source.stated)
        return {name: self._smaller_model(new_ids), **renumbered_configs(tokenizer, new_ids, settings)}

    def _smaller_model(self, new_ids: NewIds) -> bytes:
        kept = [place for place in range(len(self._model.pieces)) if place + self._shift in new_ids]
        # Its self-test is left behind: the library would refuse a model that now splits those texts otherwise.
        model = ModelProto(
            **{each.name: value for each, value in self._model.ListFields() if each.name.endswith("_spec")}
        )
        model.pieces.extend(self._model.pieces[place] for place in kept)
        settings, places = model.trainer_spec, {old: new for new, old in enumerate(kept)}
        settings.vocab_size = len(kept)
        for key in ("unk_id", "bos_id", "eos_id", "pad_id"):
            if (place := places.get(getattr(settings, key), -1)) != getattr(settings, key):
                setattr(settings, key, place)
        data: bytes = model.SerializeToString(deterministic=True)
        return data
