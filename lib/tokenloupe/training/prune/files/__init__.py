"""For each kind of tokenizer file: its `Pieces`, and the file again with fewer tokens."""
