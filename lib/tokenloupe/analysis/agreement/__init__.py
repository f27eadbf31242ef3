"""Where two encoders differ, why, and the smallest text that shows it."""
