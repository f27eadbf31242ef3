"""Loss masks in shards, ours or another tool's: finding, reading and checking them."""
