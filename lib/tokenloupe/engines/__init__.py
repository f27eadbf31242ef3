"""One Tokenizer interface over tiktoken, SentencePiece and Hugging Face tokenizers."""
