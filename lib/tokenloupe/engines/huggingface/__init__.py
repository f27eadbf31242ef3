"""The engine on Hugging Face's tokenizers library."""
