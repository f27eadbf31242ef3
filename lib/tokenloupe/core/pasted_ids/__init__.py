"""Finds the rows of ids in what people paste: printed tensors, batches, log lines and tables. Start at `reader`."""
