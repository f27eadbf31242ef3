"""Writing a tokenizer in another format, and proving that its ids stay."""
