"""Documents in, shards out: plan the tasks, run them anywhere, then publish their shards together."""
