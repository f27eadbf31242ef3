"""Which tokens of a conversation are trained on, under any chat template.

The template is run on an *outline* of the conversation, in which a placeholder stands for each text (outline.py). All
that is left is the template's own writing, so no message can mislead the search for headers and ends of turns
(markers.py, replies.py). The result is a *frame*, which serves every conversation of that shape, and which is used
only if filling it in gives exactly the real prompt (frames.py). masker.py goes from bytes to tokens.
"""

from tokenloupe.conversations.masks.masker import MaskedChat, Masker

__all__ = ["MaskedChat", "Masker"]
