"""Finding the prompt of a preference pair that gives it only as the start of both sides."""

import re
from os.path import commonprefix

from tokenloupe.conversations.conversation import Message
from tokenloupe.core.errors import InputError

_SPEAKER = re.compile(r"\n\n(Human|Assistant): ?")  # of Anthropic's HH-RLHF transcripts
_NO_PROMPT = "The pair has no prompt: `chosen` and `rejected` do not start alike. Add a field `prompt`."


def shared_messages(chosen: list[Message], rejected: list[Message]) -> int:
    """How many messages start both sides. Each side keeps at least its last one."""
    most = min(len(chosen), len(rejected)) - 1
    shared = next((place for place in range(most) if _filled(chosen[place]) != _filled(rejected[place])), most)
    if not shared:
        raise InputError(_NO_PROMPT)
    return shared


def _filled(message: Message) -> Message:
    """Arrow gives each side's column its own set of null fields."""
    return {name: value for name, value in message.items() if value is not None}


def split_texts(chosen: str, rejected: str) -> tuple[list[Message], list[Message], list[Message]]:
    """The prompt and the two replies. A word that differs goes whole to the replies, with the space before it."""
    if _SPEAKER.match(chosen) and _SPEAKER.match(rejected):
        first, second = _transcript(chosen), _transcript(rejected)
        shared = shared_messages(first, second)
        return first[:shared], first[shared:], second[shared:]
    end = len(commonprefix([chosen, rejected]))  # noqa: RUF071 - these are texts
    is_between_words = all(text[end : end + 1].isspace() or not text[end:] for text in (chosen, rejected))
    if chosen == rejected:
        raise InputError("The pair has no prompt, and its two sides are the same. Add a field `prompt`.")
    if not is_between_words:
        # Scripts without spaces are cut at the first character that differs.
        while end and chosen[end - 1].isalnum() and ord(chosen[end - 1]) < 0xE00:
            end -= 1
    prompt = chosen[:end].removesuffix(" ")
    if not prompt.strip():
        raise InputError(_NO_PROMPT)
    replies = ([{"role": "assistant", "content": text[len(prompt) :]}] for text in (chosen, rejected))
    return [{"role": "user", "content": prompt}], next(replies), next(replies)


def _transcript(text: str) -> list[Message]:
    pieces = _SPEAKER.split(text)[1:]
    return [
        {"role": "user" if speaker == "Human" else "assistant", "content": said}
        for speaker, said in zip(pieces[::2], pieces[1::2], strict=True)
    ]
