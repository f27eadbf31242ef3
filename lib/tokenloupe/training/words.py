"""WordPiece and word-level models."""

import unicodedata
from collections import Counter
from itertools import chain, pairwise
from typing import Any

import numpy as np
import regex
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from tokenloupe.formats import tokenizer_json
from tokenloupe.training import huggingface
from tokenloupe.training.corpus import Trained, TrainingText
from tokenloupe.training.options import TrainOptions, too_small

BERT_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_MARKERS = range(0x1D000, 0x1D0F6)  # musical symbols: BERT's normalizer would remove private-use characters
_INSIDE_A_WORD = regex.compile(r"[^\s\p{P}\p{Han}!-/:-@\[-`{-~]{2}")


def train_word_level(text: TrainingText, options: TrainOptions) -> Trained:
    special, unknown = huggingface.with_unknown(options.special_tokens or ())
    if options.vocab_size <= len(special):
        raise too_small(options, len(special) + 1, "the special tokens and one word")
    library: Any = Tokenizer(models.WordLevel())
    library.normalizer = huggingface.normalizer(options)
    library.pre_tokenizer = _with_digits(pre_tokenizers.Whitespace(), options)
    # It orders by count, then by UTF-8 bytes. We add the special tokens: it leaves a hole for one that is also a word.
    trainer = trainers.WordLevelTrainer(vocab_size=2**31, min_frequency=options.min_frequency or 0, show_progress=False)
    learned = huggingface.train_on(library, chain.from_iterable(text.pieces(special)), trainer)["vocab"]
    words = [word for word in sorted(learned, key=learned.get) if len(word) <= (options.max_token_length or len(word))]
    library.model = models.WordLevel(_numbered([*special, *words], options), unk_token=unknown)
    return Trained(tokenizer_json.standard_files(library, special))


def train_wordpiece(text: TrainingText, options: TrainOptions) -> Trained:
    given = BERT_SPECIAL_TOKENS if options.special_tokens is None else options.special_tokens
    special, unknown = huggingface.with_unknown(given)
    library: Any = Tokenizer(models.BPE())
    library.normalizer = huggingface.normalizer(
        options, normalizers.BertNormalizer(lowercase=False, strip_accents=False)
    )
    words = _with_digits(pre_tokenizers.BertPreTokenizer(), options)

    # The trainer skips a character that is not in its alphabet, and takes the next one as continuing a word.
    marker = text.unused_character(_MARKERS)
    texts = [_joined(pieces, marker) for pieces in text.pieces(special)]
    library.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.Split(marker, "merged_with_next")])
    alphabet = _alphabet(texts, library.normalizer, marker, options.character_coverage or 1)
    # Left to itself it numbers the ## forms in hash order, and so breaks ties differently on every run.
    alone = {char for char in alphabet if len(words.pre_tokenize_str(library.normalizer.normalize_str(f"a{char}"))) > 1}
    seeded = [*alphabet, *(f"##{char}" for char in alphabet if char not in alone)]
    if options.vocab_size < len(special) + len(seeded):
        why = "the special tokens and the corpus's characters (a lower character coverage keeps fewer)"
        raise too_small(options, len(special) + len(seeded), why)
    # WordPieceTrainer is this same trainer with this prefix, but without a longest token.
    trainer = trainers.BpeTrainer(
        vocab_size=options.vocab_size - len(special),
        special_tokens=seeded,
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        continuing_subword_prefix="##",
        min_frequency=options.min_frequency or 0,
        max_token_length=options.max_token_length and options.max_token_length + 1,
        show_progress=False,
    )
    learned = huggingface.train_on(library, texts, trainer)["vocab"]

    vocab = _numbered([*special, *sorted(learned, key=learned.get)], options)
    result: Any = Tokenizer(models.WordPiece(vocab, unk_token=unknown))
    result.normalizer, result.pre_tokenizer, result.decoder = library.normalizer, words, decoders.WordPiece()
    if "[CLS]" in special and "[SEP]" in special:
        result.post_processor = processors.BertProcessing(("[SEP]", vocab["[SEP]"]), ("[CLS]", vocab["[CLS]"]))
    return Trained(tokenizer_json.standard_files(result, special))


def _numbered(tokens: list[str], options: TrainOptions) -> dict[str, int]:
    return {token: token_id for token_id, token in enumerate(list(dict.fromkeys(tokens))[: options.vocab_size])}


def _with_digits(words: Any, options: TrainOptions) -> Any:
    digits = pre_tokenizers.Digits(individual_digits=True)
    return pre_tokenizers.Sequence([words, digits]) if options.split_digits else words


def _joined(pieces: list[str], marker: str) -> str:
    glued = (
        (marker if _INSIDE_A_WORD.match(before[-1] + piece[0]) else " ") + piece for before, piece in pairwise(pieces)
    )
    return "".join([*pieces[:1], *glued])


def _alphabet(texts: list[str], normalizer: Any, marker: str, coverage: float) -> list[str]:
    """The commonest normalized characters that cover this share of the text, sorted."""
    raw = np.zeros(0x110000, np.int64)
    for text in texts:
        # Normalizing single characters is much quicker, and the same unless neighbours compose.
        plain = text if text.isascii() or unicodedata.is_normalized("NFKC", text) else normalizer.normalize_str(text)
        np.add.at(raw, np.frombuffer(plain.encode("utf-32-le"), np.uint32), 1)
    counts: Counter[str] = Counter()
    for code in np.flatnonzero(raw).tolist():
        for char in "".join(normalizer.normalize_str(chr(code)).split()).replace(marker, ""):
            counts[char] += int(raw[code])
    kept, left = [], coverage * counts.total()
    for char in sorted(counts, key=lambda char: (-counts[char], char)):
        if left > 0:
            kept.append(char)
        left -= counts[char]
    return sorted(kept)
