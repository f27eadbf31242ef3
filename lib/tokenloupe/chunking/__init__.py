"""From documents to sequences that fit: trim, window, text-aware chunks and packing."""
