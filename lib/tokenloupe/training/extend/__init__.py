"""Adding tokens to a tokenizer, so that every old id keeps its meaning."""
