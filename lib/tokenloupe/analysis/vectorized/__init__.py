"""A BPE encoder of our own, in NumPy: an independent second opinion on byte-level tokenizers."""
