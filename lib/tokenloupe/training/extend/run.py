"""An extension from start to finish."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import Document
from tokenloupe.documents.options import ReadOptions
from tokenloupe.training.boundaries import cutter
from tokenloupe.training.extend import report
from tokenloupe.training.extend.files.bases import check_can_learn, model_of
from tokenloupe.training.extend.files.on_tiktoken import RANK_FILE, with_tokenizer_json
from tokenloupe.training.extend.growing import Grown, grow
from tokenloupe.training.extend.model import BaseModel
from tokenloupe.training.extend.own_tokens import OwnTokens, sort_own_tokens
from tokenloupe.training.extend.report import Extension, NewToken
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.record import BaseRecord, TrainingRecord
from tokenloupe.training.run import TrainingRun, describe_run, same_run_in, save_once
from tokenloupe.training.sample import TrainingSample, take_sample
from tokenloupe.workspace.paths import usable

ADDED = "added.json"
_NO_TEXT = TrainingSample([], [], "0" * 64, 0, 0)


def run_extension(
    base: Tokenizer,
    documents: Iterable[Document],
    out: Path,
    options: TrainOptions,
    inputs: Sequence[str],
    reading: ReadOptions,
    *,
    repeated: TrainingRecord | None = None,
    on_stage: Callable[[str], object] = lambda stage: None,
) -> tuple[TrainingRun, Extension]:
    """As `run_training`, on top of `base`. Without `inputs` it adds only the user's own tokens."""
    options.check()
    out = usable(out.expanduser())
    earlier = same_run_in(out, options)
    if options.add:
        check_can_learn(base)
        if not inputs:
            raise InputError("--add learns tokens from text. Give a file, a folder or a glob.")
    base_digest = _digest_of(base)
    if repeated and repeated.base and repeated.base.sha256 != base_digest:
        raise InputError(f"The files of {base.name} are not those of the recorded run: their hash differs.")
    model = model_of(base)
    own = sort_own_tokens(model, options)

    sample = take_sample(documents, options) if inputs else _NO_TEXT
    if repeated and repeated.corpus_sha256 != sample.corpus_sha256:
        raise InputError("These documents are not those of the recorded run: the corpus hash differs.")
    on_stage(f"Extending {base.name} on {show_size(sample.bytes)}")
    grown = grow(model, sample.texts, own, options, os.fspath(out))
    tokens = _new_tokens(model, grown, own)
    on_stage("Measuring the gain")
    extension = report.measure(base, model, grown, tokens, sample)
    rows = [msgspec.json.encode({"id": token.id, "base_ids": token.base_ids}) for token in tokens]
    notes = [*_notes(model, grown, own, sample, options), *report.pattern_limits(model, grown.tokenizer, sample)]
    files = with_tokenizer_json(grown.tokenizer, sample.texts) if RANK_FILE in grown.files else grown.files
    if files is None:
        notes.append("No tokenizer.json was written beside the rank file, because it would give other ids.")
    files = (files or grown.files) | {ADDED: b"[\n%s\n]\n" % b",\n".join(rows)}
    pattern = base.split_pattern
    described = describe_run(grown.tokenizer, files, sample, options, inputs, reading, pattern=pattern, notes=notes)
    described.base = BaseRecord(base_digest, base.algorithm, len(tokens))
    save_once(out, files, described, earlier)
    return TrainingRun(described, grown.tokenizer, sample, cutter(options, None)), extension


def _digest_of(base: Tokenizer) -> str:
    digests = sorted(hashlib.sha256(data).digest() for data in base.source.files.values())
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _new_tokens(model: BaseModel, grown: Grown, own: OwnTokens) -> list[NewToken]:
    base, token_bytes = model.tokenizer, grown.tokenizer.vocabulary.token_bytes
    base_ids = [model.base_ids(piece.spelling) for piece in grown.pieces]
    base_ids += [base.encode(token.text) for token in own.whole]
    return [NewToken(i, show_bytes(token_bytes[i]), ids) for i, ids in enumerate(base_ids, len(base))]


def _notes(
    model: BaseModel, grown: Grown, own: OwnTokens, sample: TrainingSample, options: TrainOptions
) -> Iterator[str]:
    name = model.tokenizer.name
    if options.add and grown.learned < options.add:
        limits = options.min_frequency or options.max_token_length
        within = " within --min-frequency and --max-token-length" if limits else ""
        yield f"Added {grown.learned:,} of the {options.add:,} tokens asked for: the pairs to join ran out{within}."
    base, extended = model.tokenizer, grown.tokenizer
    for role, was, now in (("BOS", base.bos_id, extended.bos_id), ("EOS", base.eos_id, extended.eos_id)):
        if was is None and now is not None:
            yield f"{name} has no {role}, so {quoted(extended.vocabulary.spelling(now))} takes that role by its name."
    if own.present:
        shown = ", ".join(map(quoted, own.present[:5])) + (" and others" if own.present[5:] else "")
        yield f"Left out {counted(len(own.present), 'token')} that {name} has already: {shown}."
    if own.merged:
        yield (
            f"{counted(len(own.merged), 'word')} of yours took {counted(len(grown.pieces) - grown.learned, 'token')}, "
            f"since {name} can only build such words by merges. A word with a space before it is another word."
        )
    if not model.has_byte_fallback and (characters := sum(not piece.parts for piece in grown.pieces)):
        yield (
            f"Added {counted(characters, 'character')} that {name} loses as unknown. Its counts leave that text out, "
            "so they can be lower than the new ones."
        )
    if options.held_out and not sample.held_out:
        yield "The corpus is too small to hold any of it out."
