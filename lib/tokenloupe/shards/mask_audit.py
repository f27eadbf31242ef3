"""Checking the masks of a set of shards, and putting what is found into words."""

from dataclasses import dataclass, field

import numpy as np

from tokenloupe.conversations.examples import as_example
from tokenloupe.conversations.masks import Masker
from tokenloupe.conversations.template_args import parse_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.shards.masks.checks import Expectations, Fault, MaskCheck
from tokenloupe.shards.masks.endings import Endings
from tokenloupe.shards.places import Places
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.shard_set import ShardSet

_ROWS_NAMED = 5
_PROBE = [{"role": "user", "content": "Ready?"}, {"role": "assistant", "content": "yes"}]
_WORDS = {
    Fault.ALL_MASKED: ("all masked", "Nothing in such a row is trained on"),
    Fault.WRONG_LENGTH: ("wrong mask length", "For a causal model, a mask has one value for each id"),
    Fault.WRONG_LABELS: ("labels differ from their ids", "For a causal model, each label is its id or -100"),
    Fault.SHIFTED_LABELS: (
        "labels are shifted by one",
        "transformers and TRL shift them again, so store them unshifted",
    ),
    Fault.TRAINED_PADDING: ("trained padding", "The model would learn to write padding"),
    Fault.NO_TRAINED_END: ("a reply has no trained end-of-turn token", "The model would not learn to stop"),
    Fault.CUT_REPLY: (
        "the last reply has no trained end-of-turn token",
        "It was cut off, or the template writes none",
    ),
}


@dataclass(frozen=True)
class MaskFinding:
    """One kind of fault in one file. The lists hold its first places, and count from 0."""

    fault: Fault
    shard: str
    side: str | None  # "chosen" or "rejected", in preference pairs
    count: int
    rows: list[int]  # in the file. Empty if it has no index
    documents: list[int]  # the same rows across all the shards, as `--document` takes them
    offsets: list[int]  # in the file, if it has no index
    sequences: list[int] = field(default_factory=list)  # for `--sequence`, if documents were cut or packed

    @property
    def title(self) -> str:
        return _WORDS[self.fault][0] + (f" ({self.side})" if self.side else "")

    def __str__(self) -> str:
        places, noun = (self.rows, "row") if self.rows else (self.offsets, "offset")
        named = ", ".join(map(str, places[:_ROWS_NAMED])) + (", …" if self.count > _ROWS_NAMED else "")
        where = f"{noun} {named}" if self.count == 1 else f"{counted(self.count, noun)}: {named}"
        if self.sequences:
            where += f" (--sequence {self.sequences[0]})" if self.sequences[:1] != self.rows[:1] else ""
        elif self.documents[:1] not in ([], self.rows[:1]):
            where += f" (--document {self.documents[0]})"
        return f"{self.shard}: {self.title}, {'in' if self.rows else 'at'} {where}. {_WORDS[self.fault][1]}."


@dataclass
class MaskAudit:
    """Takes each shard of a set in turn."""

    dataset: ShardSet
    tokenizer: Tokenizer | None
    trained_tokens: int = 0  # of pairs, on both sides
    findings: list[MaskFinding] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        options = self.dataset.manifest.options if self.dataset.manifest else {}
        self._places = Places(self.dataset)
        self._expected = Expectations(
            Endings(self.tokenizer, self.dataset.eos_id, self._own_marker) if self.tokenizer else None,
            has_replies=options.get("train_on") != "all",
            rows_continue=options.get("pack") == "concatenate" or options.get("oversize") == "split",
        )
        if not self.tokenizer:
            self._skip("Whether replies end in a trained end-of-turn token, because no tokenizer was given.")

    def check(self, shard: Shard) -> bool:
        """Says whether any of its tokens is masked."""
        sides = {"chosen": shard, "rejected": shard.rejected} if shard.rejected else {"": shard}
        masked = [self._check_side(each, side or None, shard) for side, each in sides.items()]
        return any(masked)

    def _check_side(self, shard: Shard, side: str | None, owner: Shard) -> bool:
        check = MaskCheck(self._expected)
        for rows in shard.masked_rows():
            check.add(rows, by_offset=not shard.has_index)
        check.finish()
        self.trained_tokens += check.trained
        name = self.dataset.name_of(shard.path)
        if not shard.has_index:
            self._skip("All-masked rows and trained padding, in files that have no index to tell the rows.")
            if check.tokens and not check.trained:
                self.findings.append(MaskFinding(Fault.ALL_MASKED, name, side, 1, [], [], [0]))
        if self._expected.rows_continue and check.trained and check.counts.pop(Fault.ALL_MASKED, 0):
            self._skip("All-masked rows. There are some, as is usual where a long prompt is cut across rows.")
        for fault, count in (+check.counts).items():
            rows_found, offsets = (check.rows[fault], []) if shard.has_index else ([], check.rows[fault])
            first = self.dataset.first_entry(owner) if rows_found else None
            documents = [] if first is None else [first + row for row in rows_found]
            sequences: list[int] = []
            if documents and self.dataset.is_cut:
                documents, sequences = self._documents_and_sequences(owner, rows_found)
            self.findings.append(MaskFinding(fault, name, side, count, rows_found, documents, offsets, sequences))
        return check.trained < check.tokens

    def _documents_and_sequences(self, shard: Shard, rows: list[int]) -> tuple[list[int], list[int]]:
        """Those in which these entries of a shard's index start."""
        shards = self.dataset.shards
        start = sum(each.tokens for each in shards[: shards.index(shard)])
        starts = start + np.append(0, [] if shard.ends is None else shard.ends).astype(np.int64)[rows]
        documents = [number for offset in starts.tolist() if (number := self._places.document_at(offset)) is not None]
        sequences = self._places.sequence_ends.searchsorted(starts, "right").tolist()
        return documents if len(documents) == len(rows) else [], sequences

    def _own_marker(self) -> str:
        """What the template of one of our exports writes after a reply, which may be plain words such as [END]."""
        manifest = self.dataset.manifest
        if not (manifest and manifest.options.get("chat") and self.tokenizer):
            return ""
        options = manifest.options
        try:
            arguments = parse_template_args(options.get("template_args", ()))
            masker = Masker(self.tokenizer, options.get("template"), arguments)
            chat = masker.mask(as_example(_PROBE, "a trial conversation").conversation)
        except InputError:
            return ""
        return self.tokenizer.decode(chat.ids[chat.trained]).partition(_PROBE[-1]["content"])[2].strip()

    def _skip(self, what: str) -> None:
        if what not in self.not_checked:
            self.not_checked.append(what)
