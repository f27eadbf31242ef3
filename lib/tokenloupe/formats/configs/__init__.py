"""What a model's configs say on top of its vocabulary file, applied to each engine."""
