"""Training tokenizers, reproducibly: sample the corpus, mark its boundaries, and hand it to a real trainer."""
