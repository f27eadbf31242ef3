"""Documents to chunks, in any mode."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import partial
from typing import Self

from tokenloupe.chunking.context import ChunkContext
from tokenloupe.chunking.fit import load_with_fitted, model_length
from tokenloupe.chunking.losses import ChunkLosses
from tokenloupe.chunking.options import TEXT_MODES, ChunkOptions, Mode
from tokenloupe.chunking.outline import Outline
from tokenloupe.chunking.seams import has_seams
from tokenloupe.chunking.text import Limit, TextCutter, check_room
from tokenloupe.chunking.windows import check_size, margins, windows
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.spans import CharacterCounter, Offsets
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.loading.several import Tokenizers


@dataclass(slots=True)
class Chunk:
    """`text` is `document.text[char_start:char_end]`; `start` and `end` count UTF-8 bytes.

    Where a window cuts inside a character, the bytes are exact and the text holds the whole character.
    """

    id: str  # the document's
    source: str
    index: int
    start: int
    end: int
    char_start: int
    char_end: int
    text: str
    ids: list[int]  # on the first tokenizer, with the prefix and added tokens
    boundary: str  # the kind of place at which it ends, such as heading, sentence or statement
    page: int | None  # of a PDF, from 1
    headings: tuple[str, ...]
    trimmed: int = 0  # tokens that `trim` threw away after this chunk, a lost EOS among them
    # These three are set only with `with_headings`.
    context: str = ""  # the heading path and a cut table's header row, as they stand in front of `text`
    context_shortened: bool = False  # some of that was left out, to leave room for the text
    embed_text: str | None = None  # prefix + context + text: what `ids` encode

    def __setstate__(self, state: tuple[None, dict[str, object]]) -> None:
        # A pickle from an earlier release lacks the newer fields.
        defaults = {each.name: each.default for each in fields(self) if each.default is not MISSING}
        for name, value in (defaults | state[1]).items():
            setattr(self, name, value)


class Chunker:
    """Cuts documents into chunks of at most `size` tokens. For one thread at a time.

    `text` cuts at the best boundary and honours every tokenizer given. `structure` does too, and keeps functions,
    code blocks, tables and list items whole when they fit. `window` and `trim` cut one tokenizer's ids as MaxText
    does. `fit=True` takes each model's size from its config and counts its added tokens. `prefix`, such as
    "passage: ", counts towards the size and is in the ids, but not in the text. So do the heading path and the table
    header that `with_headings` adds; a chunk's `embed_text` then holds it all.

        for chunk in Chunker("gpt2", 256, overlap=32).chunks(text):
            print(chunk.start, chunk.end, len(chunk.ids))
    """

    _with_headings = False  # for pickles from before the option

    def __init__(
        self,
        tokenizers: Tokenizers,
        size: int | None = None,
        *,
        mode: Mode = "text",
        overlap: int = 0,
        fit: bool | Tokenizers = False,
        prefix: str = "",
        with_headings: bool = False,
        parse_special: bool = False,
        add_special: bool = False,
        add_bos: bool = False,
        add_eos: bool = False,
    ) -> None:
        with keywords_in_errors():
            options = ChunkOptions.of(
                size=size,
                mode=mode,
                overlap=overlap,
                prefix=prefix,
                with_headings=with_headings,
                add_bos=add_bos,
                add_eos=add_eos,
                parse_special=parse_special,
                add_special=add_special,
            )
            self._set_up(*load_with_fitted(tokenizers, fit), options)

    @classmethod
    def of(cls, tokenizers: Sequence[Tokenizer], fitted: Sequence[Tokenizer], options: ChunkOptions) -> Self:
        """For the commands and pages. `fitted` are the models that `options.fit` names."""
        chunker = cls.__new__(cls)
        chunker._set_up(tokenizers, fitted, options)
        return chunker

    def _set_up(self, given: Sequence[Tokenizer], fitted: Sequence[Tokenizer], options: ChunkOptions) -> None:
        self._mode, self._overlap, self._parse_special = options.mode, options.overlap, options.parse_special
        self._with_headings = options.with_headings
        if options.size is None and not fitted:
            raise InputError("Give --size, or name a model with --fit.")
        self._limits = [_limit(each, fitted, options) for each in dict.fromkeys([*given, *fitted])]
        self._new_losses = partial(ChunkLosses, self._limits, options)
        if not self._limits or (options.mode not in TEXT_MODES and (len(self._limits) > 1 or options.prefix)):
            raise InputError("Give a tokenizer. Only the text and structure modes take more than one, or a prefix.")
        if options.with_headings and options.mode not in TEXT_MODES:
            raise InputError(
                f"{options.mode} cuts ids, so it takes no --with-headings. Use the text or structure mode."
            )
        if options.mode == "trim" and options.overlap:
            raise InputError("trim gives one chunk for each document, so it takes no --overlap.")
        if options.mode in TEXT_MODES:
            check_room(self._limits, options.overlap)

    def chunks(self, document: Document | str) -> Iterator[Chunk]:
        """The chunks of one document or text, in order."""
        if not isinstance(document, Document | str):
            raise InputError(f"The document is a {type(document).__name__}. Give one str or one Document.")
        if isinstance(document, str):
            document = Document(id="", text=replace_surrogates(document)[0], source="", line=1)
        outline = Outline(document, with_blocks=self._mode == "structure" or self._with_headings)
        cut = self._text_chunks(document.text, outline) if self._mode in TEXT_MODES else self._id_chunks(document.text)
        try:
            for index, (start, end, char_start, char_end, ids, boundary, trimmed, context) in enumerate(cut):
                text = document.text[char_start:char_end]
                opening = char_start + (len(text) - len(text.lstrip()) if text.strip() else 0)
                page = bisect_right(document.page_starts, opening) or None
                where = (start, end, char_start, char_end)
                yield Chunk(
                    document.id,
                    document.source,
                    index,
                    *where,
                    text,
                    ids,
                    boundary,
                    page,
                    outline.path_at(opening),
                    trimmed,
                    context.text,
                    context.shortened,
                    self._limits[0].prefix + context.text + text if self._with_headings else None,
                )
        except InputError as error:
            raise InputError(
                f"{document.source}, line {document.line}: {error}" if document.source else error
            ) from None

    def _text_chunks(self, text: str, outline: Outline) -> Iterator["_Cut"]:
        start = char_start = 0
        by_structure = self._mode == "structure"
        cutter = TextCutter(text, self._limits, outline, by_structure=by_structure, with_headings=self._with_headings)
        for piece in cutter.pieces(self._overlap):
            start, char_start = start + len(text[char_start : piece.start].encode()), piece.start
            end = start + len(text[piece.start : piece.end].encode())
            yield start, end, piece.start, piece.end, piece.ids, piece.boundary, 0, piece.context

    def _id_chunks(self, text: str) -> Iterator["_Cut"]:
        [limit] = self._limits
        split = limit.encoder.tokenizer.split(text, parse_special=self._parse_special)
        lead, characters = len(limit.before), CharacterCounter(split.data)
        count = lead + len(split) + len(limit.after)

        def edge(offsets: Offsets, token: int) -> int:
            """The added tokens lie at the ends of the text."""
            return 0 if token < lead else int(offsets[token - lead]) if token < lead + len(split) else len(split.data)

        trims = self._mode == "trim"
        for first, last in [(0, min(count, limit.size))] if trims else windows(count, limit.size, self._overlap):
            start, end = (edge(split.starts, first), edge(split.ends, last - 1)) if count else (0, 0)
            char_start, char_end = characters.before(start) - (not characters.starts_one(start)), characters.before(end)
            boundary = "end" if last == count else "token" if characters.starts_one(end) else "byte"
            own = split.ids[max(first - lead, 0) : max(last - lead, 0)].tolist()
            after = limit.after[max(first - lead - len(split), 0) : max(last - lead - len(split), 0)]
            ids = [*limit.before[first:last], *own, *after]
            yield start, end, char_start, char_end, ids, boundary, count - last if trims else 0, ChunkContext()


def _limit(tokenizer: Tokenizer, fitted: Sequence[Tokenizer], options: ChunkOptions) -> Limit:
    sizes = [] if options.size is None else [options.size]
    if tokenizer in fitted:
        sizes.append(model_length(tokenizer))
    size = min(sizes or map(model_length, fitted))
    check_size(size, options.overlap)
    add_special = options.add_special or tokenizer in fitted
    added = margins(tokenizer, add_special=add_special, add_bos=options.add_bos, add_eos=options.add_eos)
    encoder = BulkEncoder(tokenizer, parse_special=options.parse_special)
    return Limit(encoder, size, *added, options.prefix, has_seams(tokenizer) and not options.parse_special)


# Bytes, characters, ids, boundary, tokens trimmed, and what stands in front.
_Cut = tuple[int, int, int, int, list[int], str, int, ChunkContext]
