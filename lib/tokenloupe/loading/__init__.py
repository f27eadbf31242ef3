"""From a SPEC to a tokenizer's files: the catalog, the Hub and folders."""
