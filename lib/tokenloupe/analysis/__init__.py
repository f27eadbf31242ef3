"""Measurements of tokenizers and corpora."""
