"""Which tokenizer suits a corpus: metrics, and reports of them."""
