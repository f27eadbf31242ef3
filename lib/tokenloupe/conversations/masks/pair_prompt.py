"""Where the prompt of a preference pair ends, in tokens. An export stores it once, and a count must agree."""

import numpy as np

from tokenloupe.conversations.masks import MaskedChat


def prompt_length(chosen: MaskedChat, rejected: MaskedChat) -> int:
    """The prompt is what the two have in common before either is trained on."""
    shared = min(len(chosen.ids), len(rejected.ids))
    differs = chosen.ids[:shared] != rejected.ids[:shared]
    return int(np.append(differs | chosen.trained[:shared] | rejected.trained[:shared], True).argmax())
