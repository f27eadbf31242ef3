"""Making a vocabulary smaller, at the least cost on a corpus."""
