"""For each kind of tokenizer file: its `BaseModel`, which writes the file again with more tokens."""
