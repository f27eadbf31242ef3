"""GPT-2's pair of files: vocab.json (or encoder.json) with merges.txt (or vocab.bpe)."""

import re
from typing import Annotated, Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.spelling import from_byte_level_each
from tokenloupe.core.tokenizer import Tokenizer, engine_errors
from tokenloupe.core.wording import quoted
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats.sniff import text_lines, without_mark

_IDS = msgspec.json.Decoder(dict[str, Annotated[int, msgspec.Meta(ge=0)]])
_MERGE_LINES = re.compile(rb"#version|(?:\S+ \S+\r?\n){3}")
_BRACKETED = re.compile(r"<.+>|\[.+\]")
# The files do not say how text is split. These families use GPT-2's way.
_GPT2_FAMILIES = ("gpt", "roberta", "bart", "opt", "codegen", "longformer", "deberta", "whisper", "pretrained")


def recognises(data: bytes) -> bool:
    try:
        return len(_IDS.decode(without_mark(data))) > 100
    except (ValueError, RecursionError):
        return False


def is_merges(data: bytes) -> bool:
    return bool(_MERGE_LINES.match(without_mark(data[:1000])))


def build(source: Source) -> Tokenizer:
    vocab: dict[str, int] = source.json(source.main)
    if known := ENCODINGS.get(source.settings.get("encoding", "")):
        for text in known.special_tokens:
            vocab.pop(text, None)
        ranks = dict(zip(from_byte_level_each(vocab), vocab.values(), strict=True))
        return TiktokenTokenizer(source, ranks, PATTERNS[known.pattern], known.special_tokens)

    from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors

    from tokenloupe.formats.configs import on_tokenizers

    merges = _read_merges(source)
    family = str(source.config.get("tokenizer_class") or "gpt")
    if (
        "Ġ" not in vocab
        or any(text.endswith("</w>") for text in vocab)
        or not family.lower().startswith(_GPT2_FAMILIES)
    ):
        raise InputError(
            f"{source.name} does not split text as GPT-2 does, and vocab.json with merges.txt does not say how it "
            "does. Use the model's tokenizer.json."
        )
    with engine_errors(f"{source.name}: the vocabulary and the merges do not belong together"):
        built: Any = Tokenizer(models.BPE(vocab, merges))
    built.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=bool(source.config.get("add_prefix_space")))
    built.decoder = decoders.ByteLevel()
    merged = {left + right for left, right in merges}
    special = [text for text in vocab if text not in merged and _BRACKETED.fullmatch(text)]
    built.add_special_tokens([AddedToken(text, lstrip=text == "<mask>", normalized=False) for text in special])
    if {"<s>", "</s>", "<mask>"} <= set(special):
        built.post_processor = processors.RobertaProcessing(("</s>", vocab["</s>"]), ("<s>", vocab["<s>"]))
    return on_tokenizers.build(source, built.to_str().encode(), is_made=True)


def _read_merges(source: Source) -> list[tuple[str, str]]:
    file = next((name for name, data in source.files.items() if name != source.main and is_merges(data)), None)
    if file is None:
        raise InputError(f"{source.name} is a BPE vocabulary without its merges. Give merges.txt with it.")
    merges = []
    for number, line in enumerate(text_lines(source.files[file]), 1):
        if line and not (number == 1 and line.startswith("#version")):
            if len(pair := line.split(" ")) != 2:
                raise InputError(f"{source.name}: {file}, line {number}: expected two tokens, found {quoted(line)}.")
            merges.append((pair[0], pair[1]))
    return merges
