"""The parts of the Shards page."""
