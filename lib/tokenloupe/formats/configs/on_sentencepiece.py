"""A SentencePiece model as its configs shape it."""

from functools import cache
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import Source
from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer, read_model
from tokenloupe.formats.configs import switches as config
from tokenloupe.formats.configs.languages import LANGUAGE_CODES, around_text
from tokenloupe.formats.configs.tokens import Additions, Base

_PIECE = ModelProto.SentencePiece
# fairseq has control tokens of its own, which stand in place of the model's first pieces: `<unk>`, `<s>` and `</s>`.
_FAIRSEQ_START = ("<s>", "<pad>", "</s>", "<unk>")
_FIRST_PIECES = {
    **dict.fromkeys(["xlmroberta", *LANGUAGE_CODES], _FAIRSEQ_START),
    "camembert": ("<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED", "<s>", "</s>"),
}
_KNOWN_FAMILIES = {config.GENERIC, "llama", "gemma", "t5", *_FIRST_PIECES}
_USUAL_SENTINELS = 100


def build(source: Source) -> SentencePieceTokenizer:
    family, switches, model = config.family_of(source), config.switches_of(source), read_model(source)
    if family in _FIRST_PIECES:
        _shift_ids(source, model, _FIRST_PIECES[family])
    if switches.add_prefix_space is False:
        model.normalizer_spec.add_dummy_prefix = False
    tokenizer = SentencePieceTokenizer(source, model)

    additions = Additions(source, _base(tokenizer), {}, _implied_tokens(source, len(model.pieces)))
    tokenizer.add_tokens(additions.tokens, marks_each_stretch=switches.legacy is not False)
    additions.give_roles(tokenizer)
    tokenizer.added_before = source.added_ids("bos", tokenizer.bos_id, default=family != "t5")
    tokenizer.added_after = source.added_ids("eos", tokenizer.eos_id, default=family not in ("llama", "gemma"))
    if family in LANGUAGE_CODES:
        tokenizer.added_before, tokenizer.added_after = around_text(source, tokenizer.special_tokens)
    tokenizer.warnings += [*additions.warnings, *_warnings(source, model)]
    return tokenizer


def _shift_ids(source: Source, model: Any, first_pieces: tuple[str, ...]) -> None:
    """The engine numbers pieces by their places, so with these in front it gives the model's ids itself."""
    if [entry.piece for entry in model.pieces[:3]] != ["<unk>", "<s>", "</s>"]:
        raise InputError(
            f"{source.name}: `tokenizer_class` in {config.CONFIG}, or `model_type` in config.json, names a fairseq "
            f"model, but {source.main} does not start with <unk>, <s> and </s>. Correct the config."
        )
    del model.pieces[:3]
    for place, text in enumerate(first_pieces):
        model.pieces.insert(place, _PIECE(piece=text, type=_PIECE.UNKNOWN if text == "<unk>" else _PIECE.CONTROL))


def _base(tokenizer: SentencePieceTokenizer) -> Base:
    pieces = tokenizer.model.pieces

    @cache
    def id_of(text: str) -> int | None:
        token_id: int = tokenizer.processor.piece_to_id(text)
        return token_id if pieces[token_id].piece == text else None

    return Base(
        id_of,
        lambda token_id: pieces[token_id].piece if token_id < len(pieces) else None,
        lambda: len(pieces),
        lambda token_id: pieces[token_id].type not in (_PIECE.NORMAL, _PIECE.BYTE),
    )


def _implied_tokens(source: Source, size: int) -> dict[str, AddedToken]:
    """Those that a family's own code puts after the pieces."""
    family, sentinels = config.family_of(source), config.switches_of(source).extra_ids
    texts = []
    if family in _FIRST_PIECES:
        texts = [*LANGUAGE_CODES.get(family, []), "<mask>"]
    elif family == "t5" or sentinels:
        count = _USUAL_SENTINELS if sentinels is None else sentinels
        texts = [f"<extra_id_{number}>" for number in reversed(range(count))]
    return {text: AddedToken(token_id, special=True) for token_id, text in enumerate(texts, size)}


def _warnings(source: Source, model: Any) -> list[str]:
    family, switches = config.family_of(source), config.switches_of(source)
    warnings = config.switches_left_out(source, "do_lower_case", "strip_accents")
    if family not in _KNOWN_FAMILIES:
        warnings.append(config.unknown_family(source))
    if switches.add_prefix_space and not model.normalizer_spec.add_dummy_prefix:
        warnings.append(config.not_applied("add_prefix_space"))
    departures = []
    if family == "llama" and model.normalizer_spec.add_dummy_prefix:
        departures.append("adds no word mark before a leading space")
        if switches.legacy is None:
            departures.append("adds none after an added token")
    if family == "llama":  # its conversion ranks merges by id, where SentencePiece goes by score
        departures.append("can split a run of spaces otherwise")
    if family in ("llama", "gemma") and switches.add_bos_token is None:
        departures.append("adds no BOS")
    if family == "t5" or family in _FIRST_PIECES:
        stated = {"legacy": switches.legacy, "add_prefix_space": switches.add_prefix_space}
        departures += [f"reads `{key}` otherwise" for key, value in stated.items() if value is False]
    if family == "nllb" and "added_tokens_decoder" not in source.config:
        departures.append("loses the ids of the language codes")
    if departures:
        warnings.append(f"These are the ids that the model was trained on. transformers 5 {', and '.join(departures)}.")
    return warnings
