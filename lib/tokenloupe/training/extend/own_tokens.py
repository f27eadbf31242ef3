"""The user's own words and special tokens, and the way that each enters the vocabulary."""

from dataclasses import dataclass, field

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.training.extend.model import BaseModel, OwnToken
from tokenloupe.training.options import TrainOptions


@dataclass
class OwnTokens:
    whole: list[OwnToken] = field(default_factory=list)  # matched before the text is cut into words
    merged: list[str] = field(default_factory=list)  # built by merges
    present: list[str] = field(default_factory=list)  # the base has them


def sort_own_tokens(model: BaseModel, options: TrainOptions) -> OwnTokens:
    base, own = model.tokenizer, OwnTokens()
    for word in options.words:
        ids = base.encode(word)
        if word in base.special_tokens:
            raise InputError(f"{quoted(word)} is a special token of {base.name}. Leave it out of --word.")
        if len(ids) == 1 and ids != [base.unknown_id]:
            own.present.append(word)
        elif model.needs_merges(word):
            if model.count_words([word]).total() != 1:
                raise InputError(
                    f"{base.name} can only take {quoted(word)} through merges, and its split pattern cuts it in "
                    "parts. Give --word each part."
                )
            own.merged.append(word)
        elif word in model.ids:
            own.present.append(word)
        elif model.marks_words and " " in word and base.engine == "sentencepiece":
            own.whole.append(OwnToken(word.replace(" ", "▁"), special=False))
        else:
            own.whole.append(OwnToken(word, special=False))
    for text in options.special_tokens or ():
        if text in base.special_tokens:
            own.present.append(text)
        elif text in model.ids:
            raise InputError(
                f"{quoted(text)} is an ordinary token of {base.name}, and must keep that meaning. Give --special "
                "another spelling."
            )
        else:
            own.whole.append(OwnToken(text, special=True))
    return own
