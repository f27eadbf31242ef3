"""Why this token: how a tokenizer came to it."""
