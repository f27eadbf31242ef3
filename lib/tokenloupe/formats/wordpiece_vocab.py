"""BERT's vocab.txt: one token a line, with `##` before those that continue a word."""

import re
from typing import Any

from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.sniff import text_lines, without_mark

_UNKNOWN_LINE = re.compile(rb"^\[UNK\]\r?$", re.MULTILINE)
_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_ROLES = ("pad", "unk", "cls", "sep", "mask")


def recognises(data: bytes) -> bool:
    return bool(_UNKNOWN_LINE.search(without_mark(data)))


def build(source: Source) -> Tokenizer:
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

    from tokenloupe.formats.configs import on_tokenizers

    vocab = {line: token_id for token_id, line in enumerate(text_lines(source.data))}
    named = {role: source.configured_token(role) or usual for role, usual in zip(_ROLES, _SPECIAL_TOKENS, strict=True)}
    has_capitals = any(text != text.lower() and text.isascii() and not text.startswith(("[", "<")) for text in vocab)
    built: Any = Tokenizer(models.WordPiece(vocab, unk_token=named["unk"]))
    built.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=source.config.get("tokenize_chinese_chars", True),
        strip_accents=source.config.get("strip_accents"),
        lowercase=source.config.get("do_lower_case", not has_capitals),
    )
    built.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    built.decoder = decoders.WordPiece()
    built.add_special_tokens([text for text in named.values() if text in vocab])
    if (first := named["cls"]) in vocab and (last := named["sep"]) in vocab:
        built.post_processor = processors.BertProcessing((last, vocab[last]), (first, vocab[first]))
    return on_tokenizers.build(source, built.to_str().encode(), is_made=True)
