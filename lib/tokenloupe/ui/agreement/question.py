"""What is checked against what, and on which documents."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec
import streamlit as st

from tokenloupe.analysis.agreement import blanks, sides
from tokenloupe.analysis.agreement.check import Agreement, Checker
from tokenloupe.analysis.agreement.checklist import compare_parts, compare_with_side
from tokenloupe.analysis.agreement.inputs import hard_cases
from tokenloupe.analysis.agreement.parts import PartCheck
from tokenloupe.analysis.options import AgreeOptions
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import no_progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.documents.encoding import decode_text
from tokenloupe.ui.inputs import corpus, shared_text
from tokenloupe.ui.inputs.editor import editor
from tokenloupe.ui.inputs.kept_draft import kept_draft
from tokenloupe.ui.parts import messages, page, saved
from tokenloupe.ui.parts.controls import special_switches
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import shortener

IDS_FILE = "ids.txt"
_VECTORIZED, _LISTED = "The vectorized encoder", "Ids, pasted or uploaded"
_ABOUT_OTHERS = (
    "Another tokenizer from the sidebar, ids that your own code made, or, for byte-level BPE, the vectorized encoder: "
    "the same merges, done with array operations."
)


@dataclass(frozen=True)
class Question:
    """The other side is `second`, or else `listing`, or else the vectorized encoder."""

    first: Chosen
    second: Chosen | None
    listing: str | None
    parse_special: bool
    add_special: bool

    @property
    def switches(self) -> dict[str, bool]:
        """The special-token options, as keywords for either side."""
        return {"parse_special": self.parse_special, "add_special": self.add_special}

    @property
    def strict(self) -> bool:
        """The page shows the checklist, so its command fails on it. Saved ids have nothing to put there."""
        return self.listing is None

    @property
    def specs(self) -> list[str]:
        return [each.spec for each in (self.first, self.second) if each]

    @property
    def other_name(self) -> str:
        if self.second:
            return self.second.spec
        return sides.VectorizedSide.name if self.listing is None else "the list"

    @property
    def arguments(self) -> list[str]:
        """The command that asks the same, without its inputs."""
        specs = [word for spec in self.specs for word in ("-t", spec)]
        ids = None if self.second or self.listing is None else IDS_FILE
        options = AgreeOptions.of(vectorized=not self.second and not ids, ids=ids, strict=self.strict, **self.switches)
        return ["agree", *specs, *options.arguments()]

    def check(self, documents: Iterable[Document]) -> Agreement:
        """Encodes the documents on both sides, and compares the ids."""
        tokenizer = self.first.tokenizer
        other: sides.Side
        warnings: list[str] = []
        if self.listing is not None:
            documents, other = blanks.paired(
                list(documents), self.listing, "The other side", warnings, strict=False, add_special=self.add_special
            )
        else:
            documents = blanks.cases(documents, warnings, strict=True)
            if self.second:
                other = sides.TokenizerSide(self.second.tokenizer, **self.switches)
            else:
                other = sides.VectorizedSide(tokenizer, **self.switches)
        result = Checker(tokenizer, other, **self.switches).check(documents)
        if self.second:
            checklist = _compared(tokenizer, self.second.tokenizer)
        else:
            checklist = compare_with_side(tokenizer, other, no_progress, strict=self.strict, **self.switches)
        return replace(result, warnings=(*result.warnings, *warnings), checklist=tuple(checklist), strict=self.strict)

    def answer(self, documents: corpus.Corpus | None) -> Agreement | None:
        """On the hard cases if there are no `documents`. None after an error, which is shown."""
        with st.spinner("Checking every part, and shrinking what differs…"):
            if documents:
                with_blanks = msgspec.structs.replace(documents.options, keep_blank=True)
                return replace(documents, options=with_blanks).compute("agreement", self, self.check)
            try:
                return _on_hard_cases(self)
            except InputError as error:
                messages.error(str(error))
                return None


@lru_cache(maxsize=4)  # it takes seconds, and does not depend on the documents
def _compared(a: Tokenizer, b: Tokenizer) -> list[PartCheck]:
    return compare_parts(a, b)


@lru_cache(maxsize=4)
def _on_hard_cases(question: Question) -> Agreement:
    return question.check(hard_cases())


def form(chosen: list[Chosen]) -> tuple[Question, corpus.Corpus | None]:
    """Draw the choices. No corpus means the hard cases. The page stops here while something is missing."""
    by_spec = {each.spec: each for each in chosen}
    # A new key starts a choice afresh: after a real case is taken, or when its options change.
    saved.keep("agreement_cases", int)
    fresh = (st.session_state.get("agreement_cases"), list(by_spec))
    with page.toolbar():
        kept = page.kept("agreement-first", 220, among=by_spec, scope=fresh)
        first = by_spec[st.selectbox("Check", list(by_spec), format_func=shortener(), **kept)]
        others = [spec for spec in by_spec if spec != first.spec]
        if first.tokenizer.algorithm == "byte-level BPE":
            others.append(_VECTORIZED)
        others.append(_LISTED)
        other = st.selectbox(
            "Against",
            others,
            format_func=shortener(),
            help=_ABOUT_OTHERS,
            **page.kept("agreement-other", 240, among=others, scope=(fresh, first.spec)),
        )
        texts = ["Hard cases", "Other documents"]
        own_documents = other == _LISTED or texts[1] == st.segmented_control(
            "On",
            texts,
            help="The hard cases are built-in texts on which encoders tend to differ.",
            default=texts[0],
            required=True,
            **page.kept("agreement-texts", among=texts),
        )
        with st.popover("Special tokens"):
            parse_special, add_special = special_switches("agreement")
    documents = None
    if own_documents and not (documents := corpus.choose(default="text" if other == _LISTED else "samples")):
        st.stop()
    listing = None
    if documents and other == _LISTED:
        left, right = st.columns(2) if documents.origin == "text" else (None, st.container())
        if left:
            with left:
                shared_text.edit()
        with right:
            listing = _listing(first)
    return Question(first, by_spec.get(other), listing, parse_special, add_special), documents


def _listing(first: Chosen) -> str:
    state = st.session_state

    def example() -> str:
        state.agreement_example = ids = str(first.tokenizer.encode(" ".join(shared_text.draft().text[:2_000].split())))
        return ids

    draft = kept_draft("agreement_ids", example)
    saved.keep("agreement_example", str)
    hint = "Paste ids: a list, an array or a tensor. For several documents, a line for each."
    editor(draft, key="agreement-ids", label="Ids", placeholder=hint)

    def take(files: page.Files) -> None:
        [(name, data)] = files
        draft.replace(decode_text(data, name).text, file_name=name)

    with page.toolbar(vertical_alignment="center"):
        problem = page.upload_button("agreement-file", take)
        if not draft.text.strip():
            messages.note("Paste or upload the ids to check.")
        elif draft.text == state.get("agreement_example"):
            messages.note("An example, from an encoder that squeezes whitespace.")
    if problem:
        messages.error(problem)
    if not draft.text.strip():
        st.stop()
    return draft.text
