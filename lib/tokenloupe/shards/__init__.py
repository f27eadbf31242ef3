"""Token shards: their formats, exporting to them, and looking inside them."""
