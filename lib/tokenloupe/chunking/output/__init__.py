"""Chunks as rows, with their records' fields, and the files that hold them."""
